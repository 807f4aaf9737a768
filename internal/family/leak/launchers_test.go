package leak

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
)

var leavesEtcd = residue.HaveResidue(residue.Process, `^etcd \(pid `)

// inBothForms runs a scenario on a habit of testdata/launchers/launcher.sh.
func inBothForms(t *testing.T, habit string, leak OmegaMatcher, scenario func(*testing.T, *Scenario) ([]residue.Item, error)) {
	t.Run(habit+"/clean", func(t *testing.T) {
		t.Parallel()
		NewWithT(t).Expect(scenario(t, newScenario(t, command("./launcher.sh", habit, "clean")))).To(residue.BeClean())
	})
	t.Run(habit+"/leaky", func(t *testing.T) {
		t.Parallel()
		NewWithT(t).Expect(scenario(t, newScenario(t, command("./launcher.sh", habit, "leaky"), "wait-residue"))).To(leak)
	})
}

func TestNoHabitChangesTheVerdictOnAStop(t *testing.T) {
	for habit, leak := range map[string]OmegaMatcher{
		"plain":            And(leavesEtcd, residue.HaveResidue(residue.Socket, `:2379, held by`)),
		"daemonises":       leavesEtcd,
		"respawns":         residue.HaveResidue(residue.Process, `^sh \(pid .*while`),
		"stops-a-child":    residue.HaveResidue(residue.Process, `^etcd \(pid \d+, stopped\)`),
		"beside-programs":  ConsistOf(HaveField("Path", assetsDir+"/cache.lock")),
		"odd-names":        residue.HaveResidue(residue.Process, `^a\) Z 1 \(\\n\\xff<b>`),
		"writes-anywhere":  ConsistOf(HaveField("ID", "/usr/share/.left")),
		"starts-slowly":    leavesEtcd,
		"stops-slowly":     leavesEtcd,
		"says-ready-early": leavesEtcd,
		"no-line-end":      leavesEtcd,
		"markup":           leavesEtcd,
		"invalid-utf8":     leavesEtcd,
		"gigabyte":         leavesEtcd,
	} {
		inBothForms(t, habit, leak, func(t *testing.T, s *Scenario) ([]residue.Item, error) {
			return s.blamed(s.StopWhenReady(t.Context(), NoFault, remote.SIGTERM))
		})
	}
}

func TestNoHabitChangesTheVerdictOnAFailedStart(t *testing.T) {
	for _, habit := range []string{"plain", "daemonises", "says-ready-early"} {
		inBothForms(t, habit, leavesEtcd, func(t *testing.T, s *Scenario) ([]residue.Item, error) {
			return s.blamedOf(s.FailTwice(t.Context(), faultNamed("apiserver-exits")))
		})
	}
	inBothForms(t, "forwards-sigint", leavesEtcd, func(t *testing.T, s *Scenario) ([]residue.Item, error) {
		return s.blamedOf(s.FailTwice(t.Context(), faultNamed("apiserver-never-ready")))
	})
}

func TestNoHabitChangesTheVerdictOnAnInterruption(t *testing.T) {
	for _, habit := range []string{"plain", "daemonises", "forwards-sigint"} {
		inBothForms(t, habit, leavesEtcd, func(t *testing.T, s *Scenario) ([]residue.Item, error) {
			return s.blamed(s.Interrupt(t.Context(), remote.SIGINT))
		})
	}
	leavesAPIServer := residue.HaveResidue(residue.Process, `^kube-apiserver \(pid `)
	inBothForms(t, "forgets-apiserver", leavesAPIServer, func(t *testing.T, s *Scenario) ([]residue.Item, error) {
		return s.blamed(s.Interrupt(t.Context(), remote.SIGTERM))
	})
}

func TestTheExampleIsCleanInEveryScenario(t *testing.T) {
	cfg, err := config.Load("../../../examples/launcher/aftermath.yaml")
	NewWithT(t).Expect(cfg, err).To(WithTransform(Check, Succeed()))
	scenario := func(name string, run func(*Scenario) ([]residue.Item, error)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			NewWithT(t).Expect(run(newScenario(t, cfg.Launchers[0]))).To(residue.BeClean())
		})
	}
	ctx := t.Context()
	for _, fault := range (Subject{}).Faults() {
		scenario(fault.Name, func(s *Scenario) ([]residue.Item, error) { return s.blamedOf(s.FailTwice(ctx, fault)) })
	}
	scenario("stopped", func(s *Scenario) ([]residue.Item, error) {
		return s.blamed(s.StopWhenReady(ctx, NoFault, remote.SIGTERM))
	})
	scenario("wrapped", func(s *Scenario) ([]residue.Item, error) {
		return s.blamed(s.StopWhenReady(ctx, Wrapped, remote.SIGTERM))
	})
	scenario("interrupted", func(s *Scenario) ([]residue.Item, error) { return s.blamed(s.Interrupt(ctx, remote.SIGTERM)) })
	scenario("killed", func(s *Scenario) ([]residue.Item, error) {
		return s.blamed(s.StopWhenReady(ctx, NoFault, remote.SIGKILL, residue.Process))
	})
	scenario("failing late", func(s *Scenario) ([]residue.Item, error) {
		return s.blamed(s.FailLate(ctx, config.Failure{Args: []string{"sh", "-c", "sleep 3; false"}}))
	})
}

func TestViolationsIsBlamed(t *testing.T) {
	for _, c := range []struct{ script, runsOut, want string }{
		{`kill -SEGV $$`, "", `crashed with SIGSEGV \(first start\)`},
		{`echo 'panic: nil map' >&2; exit 2`, "", `crashed: panic: nil map`},
		{`[ -e ran ] && kill -ABRT $$; touch ran`, "", `SIGABRT \(second start\)`},
		{`kill -STOP $$`, "wait-start", `neither ended nor became ready`},
		{`trap "" TERM; echo ready; exec sleep 99`, "wait-exit", `still running 1s after SIGTERM`},
	} {
		t.Run(c.script, func(t *testing.T) {
			t.Parallel()
			s := newScenario(t, command("bash", "-c", c.script), "wait-residue", c.runsOut)
			NewWithT(t).Expect(s.blamedOf(s.FailTwice(t.Context(), faultNamed("apiserver-missing")))).To(residue.HaveResidue(residue.Outcome, c.want))
		})
	}
}

func TestALauncherThatDoesNothingPassesNothing(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	idle := func(script string) *Scenario { return newScenario(t, command("sh", "-c", script), "watch-quiet") }

	s := idle("echo ready; exec sleep 99")
	g.Expect(s.blamed(s.StopWhenReady(ctx, NoFault, remote.SIGTERM))).Error().To(MatchError(ContainSubstring("did not run")))
	s = idle("echo broken; exit 1")
	g.Expect(s.blamed(s.StopWhenReady(ctx, NoFault, remote.SIGTERM))).Error().To(MatchError(ContainSubstring("exit code 1: broken")))
	s = idle("exit 1")
	g.Expect(s.blamed(s.FailLate(ctx, config.Failure{}))).Error().To(MatchError(ContainSubstring("did not get as far as")))
	s = idle("exit 1")
	g.Expect(s.blamed(s.Interrupt(ctx, remote.SIGINT))).Error().To(MatchError(ContainSubstring("did not start etcd and")))
	s = idle("exit 1")
	g.Expect(s.blamedOf(s.FailTwice(ctx, faultNamed("etcd-exits")))).Error().To(MatchError(ContainSubstring("never met the fault")))
}
