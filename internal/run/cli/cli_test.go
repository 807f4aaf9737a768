package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/internal/catalogue"
	"github.com/aftermath-e2e/aftermath/internal/report"
	"github.com/aftermath-e2e/aftermath/internal/run/driver"
	"github.com/aftermath-e2e/aftermath/internal/run/sonobuoy"
	"github.com/aftermath-e2e/aftermath/internal/run/suite"
)

func TestMain(m *testing.M) {
	driver.ServeIfChild()
	os.Exit(m.Run())
}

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
		`"first.nope" is required`:           {"run", "--require", "first.nope", "--require", "core", "--focus", "("},
		`\\x1b\[31m.yaml`:                    {"run", "--config", "\x1b[31m.yaml"},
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

func withLastReports(t *testing.T) (dir string, reports []string) {
	dir = t.TempDir()
	for _, name := range []string{report.JSONFile, report.JUnitFile, report.HTMLFile} {
		reports = append(reports, filepath.Join(dir, name))
		NewWithT(t).Expect(os.WriteFile(filepath.Join(dir, name), []byte("green"), 0o644)).To(Succeed())
	}
	return dir, reports
}

func TestARefusedRunRemovesTheLastReports(t *testing.T) {
	for variable, value := range map[string]string{"E2E_CONF_FILE": "missing.yaml", "USE_EXISTING_CLUSTER": "perhaps"} {
		t.Run(variable, func(t *testing.T) {
			t.Setenv(variable, value)
			dir, reports := withLastReports(t)
			code, _, stderr := aftermath("run", "--artifacts", dir)
			g := NewWithT(t)
			g.Expect(code).To(Equal(2))
			g.Expect(stderr).To(ContainSubstring(value))
			g.Expect(reports).To(HaveEach(Not(BeAnExistingFile())))
		})
	}
}

func TestAFailedBuildRemovesTheLastReports(t *testing.T) {
	if _, err := exec.LookPath("make"); err != nil {
		t.Skip("there is no make")
	}
	g := NewWithT(t)
	makefile, err := filepath.Abs(filepath.Join("..", "..", "..", "Makefile"))
	g.Expect(err).NotTo(HaveOccurred())
	dir, reports := withLastReports(t)
	// There is no source in that folder.
	g.Expect(exec.Command("make", "-C", t.TempDir(), "-f", makefile, "e2e", "ARTIFACTS="+dir).Run()).NotTo(Succeed())
	g.Expect(reports).To(HaveEach(Not(BeAnExistingFile())))
}

func TestASecondRunInOneFolderIsRefused(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	release, err := suite.ClaimArtifacts(dir)
	g.Expect(err).NotTo(HaveOccurred())
	defer release()
	first := filepath.Join(dir, report.JUnitFile)
	g.Expect(os.WriteFile(first, []byte("first"), 0o644)).To(Succeed())
	t.Setenv(sonobuoy.ResultsVariable, t.TempDir())

	code, _, stderr := aftermath("run", "--artifacts", dir, "--focus", "(")
	g.Expect(code).To(Equal(2))
	g.Expect(stderr).To(ContainSubstring("another run is using it"))
	g.Expect(os.ReadFile(first)).To(BeEquivalentTo("first"))
}

// withEmptyCluster points runs at a server that only knows its version, and returns a folder for them.
func withEmptyCluster(t *testing.T) string {
	g, dir := NewWithT(t), t.TempDir()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"gitVersion": "v1.36.3"}`)
	}))
	t.Cleanup(server.Close)
	kubeconfig := filepath.Join(dir, "kubeconfig")
	g.Expect(os.WriteFile(kubeconfig, fmt.Appendf(nil, `{"current-context": "a", "contexts": [{"name": "a", "context": {"cluster": "a"}}],
		"clusters": [{"name": "a", "cluster": {"server": %q}}]}`, server.URL), 0o600)).To(Succeed())
	t.Setenv("KUBECONFIG", kubeconfig)
	t.Setenv("USE_EXISTING_CLUSTER", "true")
	t.Setenv("XDG_CACHE_HOME", dir)
	return dir
}

func TestAFailedSetUpIsReportedOnce(t *testing.T) {
	g, dir := NewWithT(t), withEmptyCluster(t)
	code, stdout, stderr := aftermath("run", "--artifacts", dir, "--procs", "2", "--focus", "orphans|subpth")
	g.Expect(code).To(Equal(2), stdout+stderr)
	g.Expect(report.Read(filepath.Join(dir, report.JSONFile))).To(HaveField("Problems", ConsistOf(ContainSubstring("focus `subpth`"))))
}

func TestGinkgosOwnErrorsHaveNoEscapeCodes(t *testing.T) {
	g, dir := NewWithT(t), withEmptyCluster(t)
	code, _, stderr := aftermath("run", "--artifacts", dir, "--", "--no-such-flag")
	g.Expect(code).To(Equal(2))
	g.Expect(stderr).To(And(ContainSubstring("the run wrote no report"), Not(ContainSubstring(`\x1b`))))
	g.Expect(os.ReadFile(filepath.Join(dir, suite.GinkgoLog))).To(And(ContainSubstring("no-such-flag"), Not(ContainSubstring("\x1b"))))
}
