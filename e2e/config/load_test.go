package config_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"

	"github.com/aftermath-e2e/aftermath/e2e/config"
)

const everyKey = `formatVersion: 1
provider: kind
kubernetes:
  binaries: ./files
  version: 1.37.3
kind:
  image: build
existing:
  kubeconfig: kubeconfig
  context: staging
  nodeSelector: pool=win
  disposableNodes: "!gpu"
  replace: [./files/start.sh, --zone, a/b]
  reboot: [bash, ./files/start.sh]
  instanceID: [gcloud]
rotation:
  reaper: none
adoption:
  template: ./kubeconfig
  replicas: [3]
launchers:
- &first
  name: mine
  files: ./files
  command: [./start.sh, 1.30, 010, no]
  readyLine: ^ready$
  failures:
  - {name: missing-crd, args: [--crds, /missing]}
  allow:
  - {kind: file, match: ^/var/log/mine/, reason: "kept on purpose, café"}
- <<: *first
  name: second
- builtin: envtest
bootstraps:
- name: mine
  files: ./files
  command: [./start.sh]
  stageLine: ^stage (\S+)
  errorLine: (?i)^error
  keep: [/etc/kubernetes/pki/ca.crt]
  helper: {process: signer, notAfterStage: etcd}
variables: {SIZE: 1.10, EMPTY: ""}
intervals:
  default/wait-residue: [5s, 10ms]
  process-leak/wait-residue: [7s, 20ms]
deviations:
- {requirement: leak.parent-killed, subject: envtest, match: etcd|kube-apiserver, reason: known, link: "https://example.com/1"}
`

// project makes a folder with the files that everyKey names.
func project(t testing.TB) string {
	g := NewWithT(t)
	dir := t.TempDir()
	g.Expect(os.Mkdir(filepath.Join(dir, "files"), 0o755)).To(Succeed())
	for _, name := range []string{"kubeconfig", "files/start.sh"} {
		g.Expect(os.WriteFile(filepath.Join(dir, name), nil, 0o600)).To(Succeed())
	}
	return dir
}

func TestLoadReadsEveryKey(t *testing.T) {
	g := NewWithT(t)
	dir := project(t)
	path, script := filepath.Join(dir, "a.yaml"), filepath.Join(dir, "files", "start.sh")
	g.Expect(os.WriteFile(path, []byte(everyKey), 0o600)).To(Succeed())

	got, err := config.Load(path)
	g.Expect(err).NotTo(HaveOccurred())

	g.Expect(got.Provider).To(Equal(config.ProviderKind))
	g.Expect(got.Kubernetes).To(Equal(config.Kubernetes{Binaries: filepath.Join(dir, "files"), Version: "v1.37.3"}))
	g.Expect(got.Existing).To(Equal(config.Existing{
		Kubeconfig: filepath.Join(dir, "kubeconfig"), Context: "staging", NodeSelector: "pool=win", DisposableNodes: "!gpu",
		Replace: []string{script, "--zone", "a/b"}, Reboot: []string{"bash", script}, InstanceID: []string{"gcloud"},
	}))
	g.Expect(got.Adoption.Replicas).To(Equal([]int{3}))
	g.Expect(got.Launchers).To(HaveLen(3))
	g.Expect(got.Launchers[1].Name).To(Equal("second"))
	g.Expect(got.Launchers[1].Command).To(Equal([]string{"./start.sh", "1.30", "010", "no"}))
	g.Expect(got.Bootstraps[0].Helper).To(Equal(&config.Helper{Process: config.MustPattern("signer"), NotAfterStage: "etcd"}))
	g.Expect(got.Variables).To(Equal(map[string]string{"SIZE": "1.10", "EMPTY": ""}))
	g.Expect(got.Deviations[0].Match.MatchString("etcd (pid 7)")).To(BeTrue())

	g.Expect(got.Interval("process-leak", "wait-residue")).To(Equal(config.Interval{7 * time.Second, 20 * time.Millisecond}))
	g.Expect(got.Interval("orphans", "wait-residue").Timeout).To(Equal(5 * time.Second))
	g.Expect(got.Interval("orphans", "wait-pod").Timeout).To(Equal(3 * time.Minute))
	g.Expect(func() { got.Interval("orphans", "wait-forever") }).To(Panic())
}

func TestAMinimalFileGivesTheDefaults(t *testing.T) {
	for _, content := range []string{"formatVersion: 1", "formatVersion: 1\nexisting:\n  # context: x\nvariables:\n"} {
		NewWithT(t).Expect(config.Parse("a.yaml", []byte(content), ".")).To(Equal(config.Default()))
	}
}

func TestFilesAsPeopleSaveThemReadLikeCleanOnes(t *testing.T) {
	dir := project(t)
	clean, err := config.Parse("a.yaml", []byte(everyKey), dir)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(everyKey)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())

	for name, content := range map[string]string{
		"CRLF":             strings.ReplaceAll(everyKey, "\n", "\r\n"),
		"BOM":              "\ufeff" + everyKey,
		"BOM and comment":  "\ufeff# mine\n" + everyKey,
		"UTF-16":           utf16,
		"comments":         strings.ReplaceAll(everyKey, "\n", " # why\n\n"),
		"document markers": "---\n" + everyKey + "---\n# nothing more\n",
		"no last line end": strings.TrimSpace(everyKey),
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(config.Parse("a.yaml", []byte(content), dir)).To(Equal(clean))
		})
	}
}

func TestTheEnvironmentOverridesVariables(t *testing.T) {
	g := NewWithT(t)
	got := &config.Config{Variables: map[string]string{"AFTERMATH_A": "file", "AFTERMATH_B": "file"}}
	t.Setenv("AFTERMATH_B", "")

	for name, want := range map[string]string{"AFTERMATH_A": "file", "AFTERMATH_B": ""} {
		value, ok := got.Variable(name)
		g.Expect(ok).To(BeTrue())
		g.Expect(value).To(Equal(want))
	}
	_, ok := got.Variable("AFTERMATH_C")
	g.Expect(ok).To(BeFalse())
}

func TestEveryShippedConfigLoads(t *testing.T) {
	g := NewWithT(t)
	var loaded int
	g.Expect(filepath.WalkDir("../../config", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".yaml" || strings.HasPrefix(entry.Name(), "cluster-template") {
			return err
		}
		loaded++
		if _, err := config.Load(path); err != nil {
			t.Error(err)
		}
		return nil
	})).To(Succeed())
	g.Expect(loaded).To(BeNumerically(">", 0))
}

func FuzzParse(f *testing.F) {
	dir := project(f)
	f.Add([]byte(everyKey))
	for _, mistake := range mistakes {
		f.Add([]byte(header + mistake.content))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		got, err := config.Parse("a.yaml", content, dir)
		if err != nil && !strings.HasPrefix(err.Error(), "a.yaml:") {
			t.Fatalf("the error does not name the file: %v", err)
		}
		if err == nil && (got.FormatVersion != config.FormatVersion || len(got.Adoption.Replicas) == 0) {
			t.Fatalf("accepted %+v", got)
		}
	})
}
