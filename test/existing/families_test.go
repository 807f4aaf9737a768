package existing

import (
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
)

// Each family has a test of its own.

func TestFamilyProcessLeak(t *testing.T) {
	s := withoutApprover(t)
	node, cfg := s.addDisposableNode(false)
	s.addScratchImage(node, cfg)
	s.expectAll(s.run(cfg, "leak.clean-stop").Report, "passed", "leak.clean-stop")
}

func TestFamilyBootstrapRetry(t *testing.T) {
	s := withoutApprover(t)
	node, cfg := s.addDisposableNode(false)
	s.addScratchImage(node, cfg)
	s.expectAll(s.run(cfg, "bootstrap.rerun-is-harmless").Report, "passed", "bootstrap.rerun-is-harmless")
}

func TestFamilySubPathOnADisposableNode(t *testing.T) {
	s := withoutApprover(t)
	_, cfg := s.addDisposableNode(false)
	run := s.run(cfg, "subpath.busy-then-released|subpath.kubelet-down")
	s.expectAll(run.Report, "passed", "subpath.busy-then-released")
	// Deleting by force leaves mounts behind on the pinned kubelet.
	s.Expect(results(run.Report, "subpath.kubelet-down")).To(ConsistOf(HavePrefix("passed"), HavePrefix("deviation")))
}

func TestFamilyPodRestartOnADisposableNode(t *testing.T) {
	s := withoutApprover(t)
	_, cfg := s.addDisposableNode(false)
	cfg.Pods = []config.Pod{{Builtin: "local-volume"}, {Builtin: "host-port"}}
	s.expectAll(s.run(cfg, "pod.survives-restart").Report, "passed", "pod.survives-restart")
}

func TestFamilyAdoption(t *testing.T) {
	s := withoutApprover(t)
	cfg := s.settings()
	s.addClusterAPI(cfg)
	s.expectAll(s.run(cfg, "adoption.machines-kept").Report, "passed", "adoption.machines-kept")
}

func TestFamilyRotationFailsOnAPlainCluster(t *testing.T) {
	s := plain(t)
	_, cfg := s.addDisposableNode(true)
	cfg.Intervals = map[string]config.Interval{"default/wait-rotation": {Timeout: 10 * time.Second, Poll: poll}}
	run := s.run(cfg, "rotation.node-replaced|rotation.old-pods-removed")
	s.Expect(run.code).To(Equal(1))
	s.expectAll(run.Report, "failed", "rotation.node-replaced", "rotation.old-pods-removed")
}

func TestFamilyRotationPassesWithTheReaper(t *testing.T) {
	s := withoutApprover(t)
	s.startReaper()
	_, cfg := s.addDisposableNode(true)
	run := s.run(cfg, "rotation")
	s.Expect(run.code).To(BeZero())
	s.expectAll(run.Report, "passed", "rotation.node-replaced", "rotation.old-pods-removed",
		"rotation.bystanders-untouched", "rotation.node-already-gone", "rotation.name-retired")
	s.Expect(results(run.Report, "rotation.reboot-keeps-node")).To(ConsistOf(HavePrefix("passed"), MatchRegexp("^skipped.*certificate")))
}

// startReaper prepares the cluster as docs/node-reaper.md says.
func (s *userCluster) startReaper() {
	program, err := s.options.Programs.Get(s.t.Context(), programs.Reaper, programs.Host())
	s.Expect(err).NotTo(HaveOccurred())
	reaper := exec.Command(program.Path, slices.Concat([]string{
		"--kubeconfig", s.GetKubeconfigPath(), "--node-names", s.disposableName() + ".*", "--retry-interval=1s", "--stop-on-eof", "--",
	}, s.InstanceIDCommand())...)
	reaper.Stderr = os.Stderr
	lifeline, err := reaper.StdinPipe()
	s.Expect(err).NotTo(HaveOccurred())
	s.Expect(reaper.Start()).To(Succeed())
	s.t.Cleanup(func() {
		s.Expect(lifeline.Close()).To(Succeed())
		s.Expect(reaper.Wait()).To(Succeed())
	})
}
