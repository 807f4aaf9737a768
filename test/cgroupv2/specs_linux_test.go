package cgroupv2

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/internal/catalogue"
	"github.com/aftermath-e2e/aftermath/internal/report"
)

// runs has a requirement of each family, and prefers those that look at processes, containers or cgroups.
// Emulated, even an idle cluster takes most of the processor, so what needs none runs apart.
var runs = []struct{ name, focus string }{
	{"nodes", `pod.node-clean .host-port|subpath.node-clean.*linux|orphans.none|rotation.node-replaced`},
	{"scratch", `leak.clean-stop .envtest]|bootstrap.helper-torn-down .reference`},
	{"add-on", `addon.uninstall-is-clean`},
	{"adoption", `adoption.secrets-owned.*1`},
}

// emulated gives an emulated processor the time that it needs.
const emulated = `formatVersion: 1
provider: embedded
intervals:
  default/wait-residue: [2m, 1s]
  default/wait-start: [10m, 1s]
  default/wait-exit: [5m, 1s]
  default/wait-pod: [5m, 1s]
  default/wait-node: [10m, 1s]
  default/wait-rotation: [3m, 1s]
  default/wait-bootstrap: [15m, 1s]
  default/wait-adoption: [10m, 2s]
  default/wait-delete: [10m, 2s]
  default/wait-answer: [3m, 1s]
bootstraps:
- {builtin: reference, points: [certificates/SIGTERM]}
pods:
- {builtin: host-port}
`

func TestSpecsInGuest(t *testing.T) {
	if os.Getenv("AFTERMATH_GUEST") == "" {
		t.Skip("TestUnderQEMU runs this in its guest")
	}
	passed := map[catalogue.Family]bool{}
	for _, run := range runs {
		t.Run(run.name, func(t *testing.T) {
			for _, family := range runSpecs(t, run.focus).Families {
				passed[family.Name] = passed[family.Name] || len(family.Subjects) > 0
			}
		})
	}
	NewWithT(t).Expect(passed).To(HaveEach(BeTrue()), "a family was only skipped")
}

func runSpecs(t *testing.T, focus string) *report.Report {
	g, dir := NewWithT(t), t.TempDir()
	t.Cleanup(func() { showLogsOnFailure(t, dir) })
	g.Expect(os.WriteFile(filepath.Join(dir, "emulated.yaml"), []byte(emulated), 0o644)).To(Succeed())
	run := exec.CommandContext(t.Context(), "/test/aftermath", "run", "--config", "emulated.yaml", "--procs", "2", "--focus", focus)
	run.Dir, run.Stdout, run.Stderr = dir, os.Stdout, os.Stderr
	g.Expect(run.Run()).To(Succeed())

	outcome, err := report.Read(filepath.Join(dir, "artifacts", report.JSONFile))
	g.Expect(err).NotTo(HaveOccurred())
	return outcome
}
