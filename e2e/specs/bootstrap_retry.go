package specs

import (
	"context"
	"errors"
	"os"
	"sync"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/catalogue"
	"github.com/aftermath-e2e/aftermath/internal/family/bootstrap"
	"github.com/aftermath-e2e/aftermath/internal/harness"
	"github.com/aftermath-e2e/aftermath/internal/report"
)

// bootstrapRetry asks whether a bootstrap that crashed can be run again.
var bootstrapRetry = family{declare: declareBootstrapRetry, check: bootstrap.Check}

func declareBootstrapRetry(s *harness.Suite) {
	for _, subject := range bootstrap.Subjects(s.Config) {
		b := bootstrapper{s, subject}

		// Early, so that the other requirements find the evidence ready.
		b.requirement(promise{id: "bootstrap.converges", priority: 20, crashed: b.Converges})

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
	b.suite.Requirement(c, func(ctx context.Context, t *harness.Trial) { b.judge(ctx, t, p, false) })
	if p.crashed != nil {
		c.Name, c.Slow = "sweep", true
		b.suite.Requirement(c, func(ctx context.Context, t *harness.Trial) { b.judge(ctx, t, p, true) })
	}
}

func (b bootstrapper) judge(ctx context.Context, t *harness.Trial, p promise, sweep bool) {
	only := os.Getenv(bootstrap.PointVariable)
	// A sweep's machines are too many to keep.
	runner := b.runner(t, b.suite.SkipCleanup && (!sweep || only != ""))
	baseline, err := harness.Shared(ctx, t, "bootstrap "+b.Name, func() (bootstrap.Baseline, error) { return runner.Learn(ctx) })
	t.SetSubjectVersion(baseline.Version)
	t.Expect(b.Deviations(baseline.Version)...)
	if err == nil && p.premise != nil {
		err = p.premise(baseline)
	}
	if err != nil {
		saveEvidence(t, baseline)
	}
	t.Must(err, "running the bootstrap undisturbed")

	judged := p.undisturbed != nil && (only == "" || only == bootstrap.Undisturbed)
	if judged {
		t.Variant(ctx, bootstrap.Undisturbed, func(_ context.Context, t *harness.Trial) {
			t.Rerun(bootstrap.PointVariable + "=" + bootstrap.Undisturbed)
			saveEvidence(t, baseline)
			b.rule(t, p.undisturbed(baseline))
		})
	}
	if p.crashed == nil && !judged {
		t.Skip(bootstrap.PointVariable + " names a point that this requirement does not check")
	}
	if p.crashed == nil {
		return
	}
	crashJudged := false
	if only != bootstrap.Undisturbed {
		for _, crash := range b.crashes(ctx, t, runner, baseline, sweep, only) {
			crashJudged = b.judgeCrash(ctx, t, p, baseline, crash) || crashJudged
		}
	}
	// Neither one point nor the undisturbed run may stand for the requirement in the verdict.
	if only != "" {
		t.Variant(ctx, "other-points", func(_ context.Context, t *harness.Trial) { t.Skip(bootstrap.PointVariable + " is set") })
	} else if !crashJudged {
		t.Variant(ctx, "crashes", func(_ context.Context, t *harness.Trial) {
			t.Skip("this requirement is checked only at points where the helper is running; add one to the bootstrap's points")
		})
	}
}

func (b bootstrapper) crashes(ctx context.Context, t *harness.Trial, runner *bootstrap.Runner, baseline bootstrap.Baseline, sweep bool, only string) []bootstrap.Crash {
	var err error
	key, points := "sweep", b.Sweep(baseline)
	if only != "" {
		key = "point"
		points, err = bootstrap.Named(points, only)
	} else if !sweep {
		key = "crashes"
		points, err = b.DefaultPoints(baseline)
	}
	t.Must(err, "choosing where to crash the bootstrap")
	crashes, err := harness.Shared(ctx, t, "bootstrap "+b.Name+" "+key, func() ([]bootstrap.Crash, error) {
		return runner.Crash(ctx, baseline, points), nil
	})
	t.Must(err, "crashing the bootstrap")
	return crashes
}

func (b bootstrapper) judgeCrash(ctx context.Context, t *harness.Trial, p promise, baseline bootstrap.Baseline, crash bootstrap.Crash) (judged bool) {
	var findings *bootstrap.Findings
	if crash.Error == "" {
		if findings = p.crashed(baseline, crash); findings == nil {
			return false
		}
	}
	point := crash.Point
	t.Point(ctx, report.Point{Stage: point.Stage, Order: point.Order, Fault: string(point.Kind)}, point.Name(), func(_ context.Context, t *harness.Trial) {
		t.Rerun(bootstrap.PointVariable + "=" + point.Name())
		saveEvidence(t, crash)
		if crash.Error != "" {
			t.Must(errors.New(crash.Error), "crashing the bootstrap")
		}
		b.rule(t, findings)
	})
	return true
}

func (b bootstrapper) rule(t *harness.Trial, findings *bootstrap.Findings) {
	t.Step("judging")
	t.JudgeItems(findings.Lead, findings.Items, b.Tolerated()...)
	if findings.SkipReason != "" {
		t.Skip(findings.SkipReason)
	}
}

type bootstrapScenario interface {
	Log() string
	Story() harness.Story
}

func saveEvidence(t *harness.Trial, scenario bootstrapScenario) {
	t.Retell(scenario.Story())
	t.Save("output.log", []byte(scenario.Log()))
	t.SaveJSON("scenario.json", scenario)
}

func (b bootstrapper) runner(t *harness.Trial, keep bool) *bootstrap.Runner {
	return &bootstrap.Runner{
		Subject: b.Subject, Trial: t, Store: t.Programs, ReadData: b.suite.ReadData, Expected: t.Config.Deviations,
		Scratch: func(ctx context.Context, options proxy.ScratchOptions) (proxy.Machine, error) {
			machine, err := t.Cluster.Scratch(ctx, options)
			if err != nil {
				return nil, err
			}
			lent := &lentMachine{Machine: machine, keep: keep}
			t.Cleanup(lent.Release)
			return lent, nil
		},
	}
}

// lentMachine goes as soon as its scenario ends, or with the trial if that is interrupted.
type lentMachine struct {
	proxy.Machine
	keep bool
	once sync.Once
}

func (m *lentMachine) Release(ctx context.Context) (err error) {
	if !m.keep && ctx.Err() == nil {
		m.once.Do(func() { err = m.Machine.Release(ctx) })
	}
	return err
}
