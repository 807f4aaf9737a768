package residue_test

import (
	"regexp"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
)

func TestOnlyARuleThatNamesARemovalToleratesIt(t *testing.T) {
	damage := residue.Damage(&residue.Snapshot{Files: []residue.FileInfo{{Path: "/var/log/other.log"}}}, &residue.Snapshot{})
	for pattern, left := range map[string]int{`^/var/log/`: 1, `^/var/log/.*: removed$`: 0} {
		NewWithT(t).Expect(residue.Untolerated(damage, []residue.Rule{{Kind: residue.File, Match: regexp.MustCompile(pattern)}})).To(HaveLen(left), pattern)
	}
}

func TestALinkThatIsSetDownOrUnpluggedIsDamaged(t *testing.T) {
	with := func(link residue.LinkInfo) *residue.Snapshot {
		return &residue.Snapshot{Links: []residue.LinkInfo{link}}
	}
	for after, want := range map[residue.LinkInfo]string{{Name: "a", Master: 2, Down: true}: "set down", {Name: "a"}: "its bridge"} {
		NewWithT(t).Expect(residue.Damage(with(residue.LinkInfo{Name: "a", Master: 2}), with(after))).To(residue.HaveResidue(residue.Link, want))
	}
}
