package cgroupv2

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/internal/report"
)

// oneOfEachFamily prefers requirements that look at processes, containers or cgroups.
const oneOfEachFamily = `leak.clean-stop|rotation.node-replaced|bootstrap.helper-torn-down .reference|subpath.node-clean.*linux|` +
	`adoption.secrets-owned.*1|orphans.none|addon.uninstall-is-clean|pod.node-clean .host-port`

// emulated gives an emulated processor the time that it needs.
const emulated = `formatVersion: 1
provider: embedded
intervals:
  default/wait-residue: [2m, 1s]
  default/wait-start: [10m, 1s]
  default/wait-exit: [5m, 1s]
  default/wait-pod: [10m, 1s]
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
	g, dir := NewWithT(t), t.TempDir()
	t.Cleanup(func() { showLogsOnFailure(t, dir) })
	g.Expect(os.WriteFile(filepath.Join(dir, "emulated.yaml"), []byte(emulated), 0o644)).To(Succeed())
	run := exec.CommandContext(t.Context(), "/test/aftermath", "run", "--config", "emulated.yaml", "--procs", "2", "--focus", oneOfEachFamily)
	run.Dir, run.Stdout, run.Stderr = dir, os.Stdout, os.Stderr
	g.Expect(run.Run()).To(Succeed())

	outcome, err := report.Read(filepath.Join(dir, "artifacts", report.JSONFile))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(outcome.Families).To(HaveEach(HaveField("Subjects", Not(BeEmpty()))), "a family was only skipped")
}
