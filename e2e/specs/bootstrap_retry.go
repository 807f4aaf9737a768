package specs

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/catalogue"
	"github.com/aftermath-e2e/aftermath/internal/family/bootstrap"
	"github.com/aftermath-e2e/aftermath/internal/harness"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
)

// bootstrapRetry asks whether a bootstrap that crashed can be run again.
var bootstrapRetry = family{declare: declareBootstrapRetry, check: bootstrap.Check}

func declareBootstrapRetry(s *harness.Suite) {
	for _, subject := range bootstrap.Subjects(s.Config) {
		b := bootstrapper{s, subject}

		// Early, so that the other requirements find the evidence ready.
		b.requirement(promise{id: "bootstrap.converges", priority: 20, crashed: b.Converges})
		if b.PowerCut || b.SlowPowerCut {
			b.requirement(promise{id: "bootstrap.survives-power-cut", priority: 20, cutsPower: true, crashed: b.Converges})
		}

		if b.Helper != nil {
			b.requirement(promise{
				id: "bootstrap.helper-torn-down", premise: b.HelperPremise, undisturbed: b.TornDownAfterSuccess, crashed: b.TornDown,
			})
		}
		if b.Helper != nil && b.Helper.NotAfterStage != "" {
			b.requirement(promise{
				id: "bootstrap.helper-stays-down", premise: b.HelperPremise, undisturbed: b.StaysDownAfterSuccess, crashed: b.StaysDown,
			})
		}
		if !b.ErrorLine.IsZero() {
			b.requirement(promise{id: "bootstrap.quiet-retry", crashed: b.Quiet})
		}
		b.requirement(promise{id: "bootstrap.rerun-is-harmless", undisturbed: b.Harmless})

		if len(b.Recover) > 0 {
			b.requirement(promise{id: "bootstrap.recover-is-clean", undisturbed: b.CleanAfterSuccess, crashed: b.Clean})
			b.requirement(promise{id: "bootstrap.spares-others", undisturbed: b.SparesAfterSuccess, crashed: b.Spares})
		}
	}
}

// promise says how a requirement judges the undisturbed run and each crash.
type promise struct {
	id          catalogue.ID
	priority    int
	cutsPower   bool
	premise     func(bootstrap.Baseline) error
	undisturbed func(bootstrap.Baseline) *bootstrap.Findings
	crashed     func(bootstrap.Baseline, bootstrap.Crash) *bootstrap.Findings
}

// bootstrapper ties a subject's scenarios to the harness.
type bootstrapper struct {
	suite *harness.Suite
	bootstrap.Subject
}

// requirement declares a spec for the default points, and a Slow one for all.
func (b bootstrapper) requirement(p promise) {
	c := harness.Case{
		ID: p.id, Subject: b.Name, BuiltIn: b.Builtin != "", Needs: b.Needs(), Programs: b.OnMachine().Programs(), Priority: p.priority - 1,
	}
	if p.cutsPower {
		c.Needs = append(c.Needs, proxy.PowerCut)
	}
	onlySlow := b.OnlySlow || p.cutsPower && !b.PowerCut
	if !onlySlow {
		b.suite.Requirement(c, func(ctx context.Context, t *harness.Trial) { b.judge(ctx, t, p, false) })
	}
	if onlySlow || p.crashed != nil {
		c.Name, c.Slow = "sweep", true
		b.suite.Requirement(c, func(ctx context.Context, t *harness.Trial) { b.judge(ctx, t, p, true) })
	}
}

func (b bootstrapper) judge(ctx context.Context, t *harness.Trial, p promise, all bool) {
	only := os.Getenv(sweep.PointVariable)
	if isPowerCut, err := bootstrap.IsPowerCut(only); only != "" && (isPowerCut != p.cutsPower || err != nil && only != sweep.Undisturbed) {
		t.Skip(otherPoint)
	}
	// A sweep's machines are too many to keep.
	runner := b.runner(t, p, b.suite.SkipCleanup && (only != "" || !all && len(b.Points) > 0))
	key := fmt.Sprintf("bootstrap %s power-cut=%t", b.Name, p.cutsPower)
	baseline, err := harness.Shared(ctx, t, key, func() (bootstrap.Baseline, error) { return runner.Learn(ctx) })
	t.SetSubjectVersion(baseline.Version)
	t.Expect(b.Deviations(baseline.Version)...)
	if err == nil && p.premise != nil {
		err = p.premise(baseline)
	}
	if err != nil {
		baseline.SaveEvidence(t)
	}
	t.Must(err, "running the bootstrap undisturbed")

	if p.undisturbed != nil && (only == "" || only == sweep.Undisturbed) {
		t.Variant(ctx, sweep.Undisturbed, func(_ context.Context, t *harness.Trial) {
			t.Rerun(sweep.PointVariable + "=" + sweep.Undisturbed)
			baseline.SaveEvidence(t)
			p.undisturbed(baseline).Judge(t, b.Tolerated())
		})
	} else if p.crashed == nil {
		t.Skip(otherPoint)
	}
	if p.crashed == nil {
		return
	}

	var outcomes []sweep.Outcome
	if only != sweep.Undisturbed {
		points, total, err := runner.ChoosePoints(baseline, all, only)
		t.Must(err, "choosing where to crash the bootstrap")
		crashes, err := harness.Shared(ctx, t, fmt.Sprintf("%s points=%d", key, len(points)), func() (bootstrap.Crashes, error) {
			return runner.Crash(ctx, baseline, points)
		})
		t.Must(err, "crashing the bootstrap")
		t.Save("not-compared.txt", []byte(strings.Join(crashes.Masked, "\n")+"\n"))
		outcomes = crashes.Outcomes(baseline, p.crashed)
		sweep.Judge(ctx, t, outcomes, len(crashes.Tried), total, b.Tolerated())
	}
	if skipOtherPoints(ctx, t, only); only == "" && len(outcomes) == 0 {
		t.Variant(ctx, "crashes", func(_ context.Context, t *harness.Trial) {
			t.Skip("no crash that was tried checks this requirement; for the helper's, add a point at which it runs")
		})
	}
}

func (b bootstrapper) runner(t *harness.Trial, p promise, keep bool) *bootstrap.Runner {
	return &bootstrap.Runner{
		Subject: b.Subject, Trial: t, Turns: t, Store: t.Programs, ReadData: b.suite.ReadData, Expected: t.Config.Deviations, CutsPower: p.cutsPower,
		Scratch: func(ctx context.Context, options proxy.ScratchOptions) (proxy.Machine, func() error, error) {
			machine, err := t.Cluster.Scratch(ctx, options)
			if err != nil {
				return nil, nil, err
			}
			// It goes as soon as its scenario ends, or with the trial if that is interrupted.
			var once sync.Once
			release := func(ctx context.Context) (err error) {
				if !keep && ctx.Err() == nil {
					once.Do(func() { err = machine.Release(ctx) })
				}
				return err
			}
			t.Cleanup(release)
			return machine, func() error { return release(ctx) }, nil
		},
	}
}
