package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/internal/report"
)

func withStatus(status report.Status) []byte {
	return fmt.Appendf(nil, `{"formatVersion": 1, "results": [{"requirement": "leak.clean-stop", "subject": "envtest", "status": %q}]}`, status)
}

func TestDiffExitsByWhatChanged(t *testing.T) {
	t.Chdir(t.TempDir())
	g := NewWithT(t)
	for name, content := range map[string][]byte{
		"passed": withStatus(report.Passed), "failed": withStatus(report.Failed), "skipped": withStatus(report.Skipped), "odd": withStatus("fine"),
		"cut": withStatus(report.Passed)[:30], "config": []byte(`{"formatVersion": 1}`), "later": []byte(`{"formatVersion": 2}`),
	} {
		g.Expect(os.WriteFile(name, content, 0o644)).To(Succeed())
	}
	for _, c := range []struct {
		args []string
		code int
		says string
	}{
		{[]string{"failed", "failed"}, 0, "0 worse, 0 no longer judged, 1 unchanged"},
		{[]string{"failed", "passed"}, 0, `Better +leak.clean-stop \[envtest\]: failed -> passed`},
		{[]string{"passed", "failed"}, 1, `WORSE +leak.clean-stop \[envtest\]: passed -> failed`},
		{[]string{"failed", "skipped"}, 1, `(?s)NO LONGER JUDGED.*skipped judged nothing`},
		{[]string{"passed", "missing"}, 2, "missing"},
		{[]string{"cut", "passed"}, 2, "cut is no report.json"},
		{[]string{"config", "passed"}, 2, "it has no results"},
		{[]string{"passed", "later"}, 2, "formatVersion 2"},
		{[]string{"passed", "odd"}, 2, `unknown status "fine"`},
		{[]string{"passed"}, 2, "two report.json files"},
	} {
		code, stdout, stderr := aftermath(append([]string{"diff"}, c.args...)...)
		g.Expect(code).To(Equal(c.code), "%v", c.args)
		g.Expect(stdout + stderr).To(MatchRegexp(c.says))
	}
}

func TestAnUnreadableBaselineCreatesNothing(t *testing.T) {
	g, dir := NewWithT(t), filepath.Join(t.TempDir(), "artifacts")
	code, _, stderr := aftermath("run", "--artifacts", dir, "--baseline", dir+".json")
	g.Expect(code).To(Equal(2))
	g.Expect(stderr).To(ContainSubstring("reading the baseline"))
	g.Expect(dir).NotTo(BeAnExistingFile())
}

func TestAMistypedCommandLineCannotCostTheBaseline(t *testing.T) {
	g := NewWithT(t)
	dir, reports := withLastReports(t)
	for _, args := range [][]string{{"--baselin", reports[0]}, {reports[0]}, {"--baseline", reports[0] + "n"}, {"--baseline", dir}} {
		code, _, _ := aftermath(append([]string{"run", "--artifacts", dir}, args...)...)
		g.Expect(code).To(Equal(2))
		g.Expect(reports).To(HaveEach(BeAnExistingFile()), "%v", args)
	}
}

func TestABaselineInTheArtifactsFolderSurvives(t *testing.T) {
	g, dir := NewWithT(t), withEmptyCluster(t)
	last, stale := filepath.Join(dir, report.JSONFile), filepath.Join(dir, report.JUnitFile)
	g.Expect(os.WriteFile(last, withStatus(report.Passed), 0o644)).To(Succeed())
	g.Expect(os.WriteFile(stale, nil, 0o644)).To(Succeed())

	code, _, _ := aftermath("run", "--artifacts", dir, "--baseline", last, "--focus", "(")
	g.Expect(code).To(Equal(2))
	g.Expect(os.ReadFile(last)).To(Equal(withStatus(report.Passed)), "after a refused run")
	g.Expect(stale).NotTo(BeAnExistingFile())

	code, stdout, stderr := aftermath("run", "--artifacts", dir, "--baseline", last, "--procs", "1", "--focus", "subpth")
	g.Expect(code).To(Equal(1), stdout+stderr)
	g.Expect(stdout).To(MatchRegexp(`NO LONGER JUDGED +leak.clean-stop \[envtest\]: passed -> not-run .*\n\nSince .*previous-report.json`))
	g.Expect(os.ReadFile(filepath.Join(dir, "previous-report.json"))).To(Equal(withStatus(report.Passed)))
	g.Expect(report.Read(last)).To(HaveField("Baseline.Changes", ConsistOf(HaveField("Direction", report.NoLongerJudged))))
	g.Expect(os.ReadFile(filepath.Join(dir, report.HTMLFile))).To(ContainSubstring("Changes since the baseline"))
}

func TestMakeLeavesTheBaselineToTheRun(t *testing.T) {
	if _, err := exec.LookPath("make"); err != nil {
		t.Skip("there is no make")
	}
	g := NewWithT(t)
	dir, reports := withLastReports(t)
	g.Expect(exec.Command("make", "-C", filepath.Join("..", "..", ".."), "forget-reports", "ARTIFACTS="+dir, "BASELINE="+dir+"/./report.json").Run()).To(Succeed())
	g.Expect(filepath.Glob(filepath.Join(dir, "*"))).To(Equal(reports[:1]))
}
