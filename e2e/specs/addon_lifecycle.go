package specs

import (
	"context"
	"os"
	"strings"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/catalogue"
	"github.com/aftermath-e2e/aftermath/internal/family/addon"
	"github.com/aftermath-e2e/aftermath/internal/harness"
	"github.com/aftermath-e2e/aftermath/internal/kube/trialcluster"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
)

// addonLifecycle asks whether a chart or an operator can be removed, installed again and crashed.
var addonLifecycle = family{declare: declareAddonLifecycle, check: addon.Check}

// waitsLong starts an add-on's specs first: they run one after another, and mostly wait.
const waitsLong = 30

func declareAddonLifecycle(s *harness.Suite) {
	for _, subject := range addon.Subjects(s.Config) {
		onSharedClusters(s, subject, func(a addonSpecs) {
			a.requirement("addon.uninstall-is-clean", func(ctx context.Context, t *harness.Trial) {
				life := a.lifecycle(ctx, t)
				a.judge(t, "After the uninstall, there is still:", addon.Result{Items: life.Leftovers, Evidence: life.Evidence})
			})
			a.requirement("addon.spares-others", func(ctx context.Context, t *harness.Trial) {
				life := a.lifecycle(ctx, t)
				a.judge(t, "The uninstall harmed what was there before:", addon.Result{Items: life.Damage, Evidence: life.Evidence})
			})
			a.sweepingRequirement("addon.reinstalls", a.reinstalls)
			if len(subject.Create) > 0 {
				a.requirement("addon.uninstall-in-use", a.uninstallInUse)
			}
		})
		if subject.Controller != nil && len(subject.Create) > 0 {
			onSharedClusters(s, subject, func(a addonSpecs) { a.sweepingRequirement("addon.survives-crash", a.survivesCrash) })
		}
	}
}

func (a addonSpecs) reinstalls(ctx context.Context, t *harness.Trial, all bool, only string) {
	if only != "" && !strings.HasPrefix(only, "install/") {
		t.Skip(otherPoint)
	}
	life := a.lifecycle(ctx, t)
	if only == "" {
		t.Variant(ctx, "after-uninstall", func(ctx context.Context, t *harness.Trial) {
			result, err := a.Reinstall(ctx, life)
			a.must(t, result.Evidence, err, "installing the add-on again")
			a.judge(t, "After an uninstall, the next install did not end as the first:", result)
		})
	}
	crashes, evidence, err := a.InterruptedInstalls(ctx, life)
	a.must(t, evidence, err, "installing the add-on undisturbed")
	a.sweep(ctx, t, crashes, all, only)
}

func (a addonSpecs) uninstallInUse(ctx context.Context, t *harness.Trial) {
	var inNamespace bool
	t.Variant(ctx, "objects-exist", func(ctx context.Context, t *harness.Trial) {
		result, deletable, err := a.UninstallInUse(ctx)
		inNamespace = deletable
		a.must(t, result.Evidence, err, "uninstalling the add-on while it is in use")
		if !inNamespace {
			t.Say("%s: create writes to no namespace that can be deleted, so there is no case namespace-deleted", a.Name)
		}
		a.judge(t, "After an uninstall while its objects existed:", result)
	})
	if inNamespace {
		t.Variant(ctx, "namespace-deleted", func(ctx context.Context, t *harness.Trial) {
			result, err := a.DeleteNamespaceFirst(ctx)
			a.must(t, result.Evidence, err, "deleting the namespace of the add-on's objects")
			a.judge(t, "After its objects' namespace was deleted, and then an uninstall:", result)
		})
	}
}

func (a addonSpecs) survivesCrash(ctx context.Context, t *harness.Trial, all bool, only string) {
	if only != "" && !strings.HasPrefix(only, "create/") && !strings.HasPrefix(only, "delete/") {
		t.Skip(otherPoint)
	}
	crashes, evidence, err := a.ControllerCrashes(ctx)
	a.must(t, evidence, err, "running the add-on undisturbed")
	a.sweep(ctx, t, crashes, all, only)
}

// addonSpecs ties one add-on's scenarios to the harness.
type addonSpecs struct {
	suite *harness.Suite
	*addon.Runner
}

// onSharedClusters declares specs that hand their clusters on to each other.
func onSharedClusters(s *harness.Suite, subject addon.Subject, declare func(addonSpecs)) {
	a := addonSpecs{s, &addon.Runner{Subject: subject}}
	s.InOrder(func() { declare(a) }, func(ctx context.Context) error {
		if !s.SkipCleanup {
			return a.Close(ctx)
		}
		for _, kubeconfig := range a.Kubeconfigs() {
			a.Trial.Say("%s: kept a cluster, whose kubeconfig is %s", a.Name, kubeconfig)
		}
		return nil
	})
}

func (a addonSpecs) requirement(id catalogue.ID, body func(context.Context, *harness.Trial)) {
	a.declare(harness.Case{ID: id, Slow: a.OnlySlow}, body)
}

// sweepingRequirement declares a spec for the default points, and a Slow one for all.
func (a addonSpecs) sweepingRequirement(id catalogue.ID, body func(ctx context.Context, t *harness.Trial, all bool, only string)) {
	only := os.Getenv(sweep.PointVariable)
	a.requirement(id, func(ctx context.Context, t *harness.Trial) { body(ctx, t, false, only) })
	if !a.OnlySlow {
		a.declare(harness.Case{ID: id, Name: "sweep", Slow: true}, func(ctx context.Context, t *harness.Trial) { body(ctx, t, true, only) })
	}
}

func (a addonSpecs) declare(c harness.Case, body func(context.Context, *harness.Trial)) {
	c.Subject, c.SubjectVersion, c.BuiltIn, c.Priority = a.Name, a.Version, a.Builtin != "", waitsLong
	c.Needs, c.Programs, c.HostPrograms = []proxy.Capability{trialcluster.Capability}, a.Programs(), []programs.Program{programs.Kubectl}
	a.suite.Requirement(c, func(ctx context.Context, t *harness.Trial) {
		maker := trialClusterMaker(t)
		if err := a.MissingProgram(); err != nil && c.BuiltIn {
			t.Skip(err.Error())
		} else {
			t.Must(err, "finding the add-on's tools")
		}
		t.Expect(a.Deviations...)
		a.Trial, a.Maker, a.Store, a.ReadData, a.Dir = t, maker, t.Programs, a.suite.ReadData, a.suite.RunDir
		body(ctx, t)
	})
}

func (a addonSpecs) lifecycle(ctx context.Context, t *harness.Trial) addon.Lifecycle {
	life, err := a.Lifecycle(ctx)
	a.must(t, life.Evidence, err, "running the add-on undisturbed")
	return life
}

func (addonSpecs) must(t *harness.Trial, evidence addon.Evidence, err error, doing string) {
	if err != nil {
		evidence.Save(t)
	}
	t.Must(err, doing)
}

func (a addonSpecs) judge(t *harness.Trial, lead string, result addon.Result) {
	result.Evidence.Save(t)
	findings := sweep.Findings{Lead: lead, Items: result.Items, SkipReason: a.CannotFail()}
	findings.Judge(t, a.Tolerated())
}

func (a addonSpecs) sweep(ctx context.Context, t *harness.Trial, s addon.Sweep, all bool, only string) {
	points, err := a.ChoosePoints(s, all, only)
	t.Must(err, "choosing where to crash the add-on")
	outcomes := a.Try(ctx, s, points)
	t.Save("not-compared.txt", []byte(s.NotCompared()))
	judgeWrites(ctx, t, outcomes, len(s.Points), only, a.Tolerated())
}
