package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/internal/catalogue"
)

func aftermath(args ...string) (code int, stdout, stderr string) {
	var out, errOut strings.Builder
	return Main(args, &out, &errOut), out.String(), errOut.String()
}

func TestBadInputExitsWithTwoBeforeAnythingIsCreated(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	g := NewWithT(t)
	g.Expect(os.WriteFile("typo.yaml", []byte("formatVersion: 1\nprovidr: kind\n"), 0o644)).To(Succeed())
	g.Expect(os.WriteFile("point.yaml", []byte("formatVersion: 1\nbootstraps:\n- builtin: kubeadm\n  points: [certs]\n"), 0o644)).To(Succeed())
	for want, args := range map[string][]string{
		`point.yaml:4: bootstraps.0..points`: {"run", "--config", "point.yaml"},
		`typo.yaml:2: .*providr.*provider`:   {"run", "--config", "typo.yaml"},
		`missing.yaml`:                       {"run", "--config", "missing.yaml"},
		`"leak.nope" is required`:            {"run", "--require", "leak.nope"},
		`regular expressions`:                {"run", "--focus", "("},
		`label filter`:                       {"run", "--label-filter", "core &&"},
		`use --focus "leak"`:                 {"run", "leak"},
		`aftermath run --help`:               {"run", "--focos", "x"},
		`use text or json`:                   {"list", "--output", "xml"},
	} {
		code, _, stderr := aftermath(args...)
		g.Expect(code).To(Equal(2), want)
		g.Expect(stderr).To(MatchRegexp(want))
	}
	g.Expect(os.ReadDir(dir)).To(HaveLen(2))
}

func TestListAsJSONIsTheCatalogue(t *testing.T) {
	g := NewWithT(t)
	code, stdout, _ := aftermath("list", "--output", "json")
	var listed []catalogue.Requirement
	g.Expect(code).To(BeZero())
	g.Expect(json.Unmarshal([]byte(stdout), &listed)).To(Succeed())
	g.Expect(listed).To(Equal(catalogue.All()))
}

func TestAnOfflineConfigPullsNoImage(t *testing.T) {
	code, stdout, stderr := aftermath("images", "--output", "json", "--config", filepath.Join("..", "..", "..", "config", "embedded.yaml"))
	NewWithT(t).Expect(stdout, code, stderr).To(Equal("[]\n"))
}
