package leak

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
)

// detaching starts etcd alone, and returns once that serves.
func detaching(stop string) config.Launcher {
	const start = `"$KUBEBUILDER_ASSETS/etcd" --data-dir=/tmp/data 2>$LOG & echo $! >/tmp/pid
until grep -q serving $LOG; do kill -0 $! || { rm $LOG /tmp/pid; exit 1; }; sleep 0.05; done`
	return config.Launcher{
		Programs: []string{etcd}, Env: map[string]string{"LOG": "/tmp/log"}, Setup: []string{"sh", "-c", ": >/tmp/made-by-setup"},
		Command: []string{"bash", "-c", `trap 'kill -KILL $!; exit 143' TERM; ` + start}, Stop: []string{"sh", "-c", stop},
	}
}

func TestALauncherWithAStopCommand(t *testing.T) {
	const sound = `kill $(cat /tmp/pid); rm /tmp/pid $LOG`
	for stop, want := range map[string]OmegaMatcher{
		sound:              residue.BeClean(),
		`rm /tmp/pid $LOG`: leavesEtcd,
		sound + `; echo Error: no luck; echo bye; exit 3`: residue.HaveResidue(residue.Outcome, `stop command ended with exit code 3: Error: no luck$`),
	} {
		t.Run(stop, func(t *testing.T) {
			t.Parallel()
			s := newScenario(t, detaching(stop), "wait-residue")
			NewWithT(t).Expect(s.blamed(s.StopWhenReady(t.Context(), NoFault, remote.SIGTERM))).To(want)
		})
	}
	g, ctx := NewWithT(t), t.Context()
	s := newScenario(t, detaching(sound))
	g.Expect(s.blamed(s.Interrupt(ctx, remote.SIGTERM))).To(residue.BeClean())
	s = newScenario(t, detaching(sound))
	g.Expect(s.launcher.Faults()).To(HaveEach(HaveField("Name", Not(HavePrefix("apiserver")))))
	g.Expect(s.blamedOf(s.FailTwice(ctx, faultNamed("etcd-exits")))).To(residue.BeClean())
}

func TestKillingAWrapperLeavesItsProgram(t *testing.T) {
	s := newScenario(t, command("./launcher.sh", "plain", "clean"), "wait-residue")
	NewWithT(t).Expect(s.blamed(s.StopWhenReady(t.Context(), Wrapped, remote.SIGTERM))).To(leavesEtcd)
}

func TestAPanicFailsInEveryScenario(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	panicking := func() *Scenario { return newScenario(t, command("sh", "-c", `echo 'panic: nil map' >&2; exit 1`)) }
	crashed := residue.HaveResidue(residue.Outcome, "crashed: panic: nil map")

	s := panicking()
	g.Expect(s.blamed(s.StopWhenReady(ctx, NoFault, remote.SIGTERM))).To(crashed)
	s = panicking()
	g.Expect(s.blamed(s.Interrupt(ctx, remote.SIGTERM))).To(crashed)
	s = panicking()
	g.Expect(s.blamed(s.FailLate(ctx, config.Failure{}))).To(crashed)
	s = panicking()
	g.Expect(s.blamedOf(s.FailTwice(ctx, faultNamed("etcd-exits")))).To(crashed)
}

func TestAMissingProgramMustMatterToTheLauncher(t *testing.T) {
	g, fault := NewWithT(t), faultNamed("apiserver-missing")
	s := newScenario(t, command("sh", "-c", `timeout 0.5 "$KUBEBUILDER_ASSETS/etcd" --data-dir=/tmp/data; exit 1`))
	g.Expect(s.FailTwice(t.Context(), fault)).To(HaveField("OnlyInferred", true))
	g.Expect(Ending{Started: []string{etcd}}.Shows(fault)).To(MatchError(ContainSubstring("never met the fault")))
	g.Expect(Ending{Started: allPrograms}.Shows(fault)).To(Succeed())
}

func TestALeftoverByDesignComesWithItsAllowEntry(t *testing.T) {
	items := withHints([]residue.Item{residue.FileInfo{Path: "/root/.cache/kubebuilder-envtest/port-40123"}.Item()})
	_, entry, _ := strings.Cut(items[0].Remedy, "launcher: ")
	cfg, err := config.Parse("hint", []byte("formatVersion: 1\nlaunchers:\n- name: a\n  command: [a]\n  readyLine: a\n  "+entry), ".")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	NewWithT(t).Expect(items).To(residue.BeClean().Tolerating(Subjects(cfg)[0].OnMachine().Tolerated()...))
}
