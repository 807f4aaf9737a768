//go:build linux

// Package install_test uses the suite as its users get it: as a binary with no
// checkout, and as a module. It starts embedded clusters, so it needs root and
// runs only with AFTERMATH_CONTRACT=1.
package install_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/internal/report"
)

const module = "github.com/aftermath-e2e/aftermath"

// oneOfEachFamily is a focus on a quick requirement of each family.
const oneOfEachFamily = `leak.clean-stop|rotation.node-replaced|bootstrap.rerun-is-harmless \[reference|subpath.node-clean|adoption.secrets-owned.*1|orphans.none|addon.uninstall-is-clean|pod.survives-restart.*sidecar`

// shell runs commands in a folder of its own.
type shell struct {
	*WithT
	dir string
	env []string
}

func newShell(t *testing.T) (sh *shell, checkout string) {
	if os.Getenv("AFTERMATH_CONTRACT") != "1" {
		t.Skip("this starts clusters: set AFTERMATH_CONTRACT=1")
	}
	sh = &shell{WithT: NewWithT(t), dir: t.TempDir(), env: []string{"CGO_ENABLED=0", "E2E_CONF_FILE=", "ARTIFACTS=", "GOWORK=off"}}
	checkout, err := filepath.Abs("../..")
	sh.Expect(err).NotTo(HaveOccurred())
	return sh, checkout
}

func (sh *shell) exits(want int, args ...string) string {
	sh.THelper()
	command := exec.Command(args[0], args[1:]...)
	command.Dir = sh.dir
	command.Env = append(command.Environ(), sh.env...)
	output, err := command.CombinedOutput()
	sh.Expect(command.ProcessState.ExitCode()).To(Equal(want), "%s: %v\n%s", args, err, output)
	return string(output)
}

func (sh *shell) write(name, content string) {
	sh.Expect(os.WriteFile(filepath.Join(sh.dir, name), []byte(content), 0o644)).To(Succeed())
}

func (sh *shell) report() *report.Report {
	outcome, err := report.Read(filepath.Join(sh.dir, "artifacts", report.JSONFile))
	sh.Expect(err).NotTo(HaveOccurred())
	return outcome
}

func (sh *shell) runsEachFamily(binary string) {
	sh.exits(0, binary, "run", "--focus", oneOfEachFamily)
	sh.Expect(sh.report().Families).To(HaveEach(HaveField("Subjects", Not(BeEmpty()))))
}

func TestACopiedBinary(t *testing.T) {
	sh, checkout := newShell(t)
	binary := filepath.Join(t.TempDir(), "aftermath")
	sh.exits(0, "go", "build", "-C", checkout, "-ldflags=-s -w", "-o", binary, "./cmd/aftermath")

	ambient := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		t.Errorf("the cluster in KUBECONFIG was asked for %s", request.URL)
	}))
	defer ambient.Close()
	sh.write("ambient", fmt.Sprintf(`{"current-context": "a", "contexts": [{"name": "a", "context": {"cluster": "a"}}],
		"clusters": [{"name": "a", "cluster": {"server": %q}}]}`, ambient.URL))
	sh.env = append(sh.env, "KUBECONFIG="+filepath.Join(sh.dir, "ambient"))

	sh.runsEachFamily(binary)

	sh.write("leaky.yaml", `formatVersion: 1
intervals: {default/wait-residue: [1s, 100ms]}
launchers:
- name: leaky
  command: [bash, -c, 'touch /var/left-behind; exec ./start.sh']
  readyLine: ^ready$
  files: `+filepath.Join(checkout, "examples", "launcher", "files"))
	sh.Expect(sh.exits(1, binary, "run", "--config", "leaky.yaml", "--focus", "leak.clean-stop")).To(ContainSubstring("/var/left-behind"))
	sh.Expect(sh.exits(2, binary, "run", "--focus", "no-such-spec")).To(ContainSubstring("match no spec"))
	sh.Expect(sh.exits(2, binary, "run", "--label-filter", "Feature:Windows")).To(ContainSubstring("Nothing was judged"))
}

// publish makes Go take the module from the checkout's last commit, which it returns.
func (sh *shell) publish(checkout string) (commit string) {
	sh.env = append(sh.env, "GOPRIVATE="+module, "GIT_CONFIG_COUNT=1", "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_KEY_0=url.file://"+checkout+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)
	return strings.TrimSpace(sh.exits(0, "git", "-C", checkout, "rev-parse", "HEAD"))
}

func TestGoInstallFromGit(t *testing.T) {
	sh, checkout := newShell(t)
	commit, bin := sh.publish(checkout), t.TempDir()
	sh.env = append(sh.env, "GOBIN="+bin)
	sh.exits(0, "go", "install", module+"/cmd/aftermath@"+commit)

	binary := filepath.Join(bin, "aftermath")
	sh.Expect(sh.exits(0, binary, "version")).To(MatchRegexp(`version v\d`))
	sh.runsEachFamily(binary)
}

func TestAnotherModuleImportsTheSpecs(t *testing.T) {
	sh, checkout := newShell(t)
	commit := sh.publish(checkout)
	sh.exits(0, "go", "mod", "init", "example.com/mine")
	sh.exits(0, "go", "get", module+"@"+commit)
	sh.write("mine_test.go", `package mine

import (
	"testing"

	"`+module+`/e2e"
	"`+module+`/e2e/proxy"
)

var onCluster func(func() proxy.Cluster)

func TestMine(t *testing.T) { e2e.Run(t, e2e.Options{Specs: onCluster}) }
`)
	sh.exits(0, "go", "mod", "tidy")
	sh.Expect(sh.exits(1, "go", "test", "-vet=off", "-ldflags=-s -w", ".")).To(ContainSubstring("would skip this suite"))
	test := []string{"go", "test", "-v", "-vet=off", "-ldflags=-s -w", ".", "-ginkgo.focus=subpath.node-clean.*linux|is mine"}

	const ownSpecs = `package mine

import (
	. "github.com/onsi/ginkgo/v2"

	"` + module + `/e2e/proxy"
)

func init() {
	onCluster = func(cluster func() proxy.Cluster) { It("is mine too", func() { cluster().GetName() }) }
}

var _ = `
	sh.write("own_test.go", ownSpecs+`It("is mine", func() {})`)
	sh.Expect(sh.exits(1, test...)).To(ContainSubstring("put it in a Describe"))

	sh.write("own_test.go", ownSpecs+`Describe("my spec", func() { It("is mine", func() {}) })`)
	sh.Expect(sh.exits(0, test...)).To(ContainSubstring("Ran 3 of"))
	sh.Expect(sh.report().Results).To(ContainElement(And(HaveField("Requirement", BeEquivalentTo("subpath.node-clean")), HaveField("Status", report.Passed))))
}

func TestTheArchiveNeedsNoGoOrApt(t *testing.T) {
	sh, checkout := newShell(t)
	_, archive, _ := strings.Cut(sh.exits(0, "make", "--no-print-directory", "-C", checkout, "dist"), "Wrote ")
	archive = filepath.Join(checkout, strings.TrimSpace(archive))
	sh.Expect(os.Stat(archive)).To(HaveField("Size()", BeNumerically("<=", 250e6)))
	sh.exits(0, "tar", "-xf", archive, "--strip-components=1")
	sh.exits(0, "sha256sum", "--check", "--quiet", "SHA256SUMS")

	refusing := t.TempDir()
	for _, tool := range []string{"go", "apt-get"} {
		sh.Expect(os.Symlink("/bin/false", filepath.Join(refusing, tool))).To(Succeed())
	}
	sh.env = append(sh.env, "XDG_CACHE_HOME="+t.TempDir(), "PATH="+refusing+":"+os.Getenv("PATH"))
	sh.runsEachFamily("./aftermath")
}
