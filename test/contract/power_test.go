package contract

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
)

func (s subject) checkPowerCut(t *testing.T) {
	s.need(t, proxy.PowerCut)
	g := NewWithT(t)
	made, err := s.Scratch(t.Context(), proxy.ScratchOptions{PowerCut: true})
	g.Expect(err).NotTo(HaveOccurred())
	releaser(t, made)
	machine := made.(proxy.PowerCutter)

	for _, folder := range []string{"/var/lib", "/usr/local"} {
		for keepNames, want := range map[bool]string{true: "before:4 synced:4 unsynced:0", false: "before:4 synced:4"} {
			shell(t, machine, `rm -rf "$1/cut"; mkdir "$1/cut"; echo old >"$1/cut/before"`, folder)
			g.Expect(machine.Sync(t.Context())).To(Succeed())
			shell(t, machine, `cd "$1/cut"; echo new >synced; sync synced .; echo new >unsynced; : >/run/mark`, folder)
			g.Expect(machine.CutPower(t.Context(), proxy.PowerCutOptions{KeepNames: keepNames})).To(Succeed())
			g.Expect(shell(t, machine, `cd "$1/cut"; test ! -e /run/mark; echo $(stat -c %n:%s *)`, folder)).To(Equal(want), folder)
		}
	}
	g.Expect(shell(t, machine, "ctr version")).To(ContainSubstring("Server:"))
}
