package specs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/catalogue"
	"github.com/aftermath-e2e/aftermath/internal/family/adoption"
	"github.com/aftermath-e2e/aftermath/internal/harness"
	"github.com/aftermath-e2e/aftermath/internal/kube/trialcluster"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
)

// A new cluster idles in the controllers' fixed requeues. So the specs that make
// one start early and together, and those that only share its record start last.
const (
	provisionsEarly = 20
	sharesLate      = -10
)

// adoptionFamily declares the specs for one way of reaching a management cluster.
type adoptionFamily struct {
	*harness.Suite
	template harness.Case
	open     func(ctx context.Context, t *harness.Trial) (adoption.Management, error)
}

var kcpAdoption = family{declare: declareKCPAdoption, check: adoption.CheckConfig}

func declareKCPAdoption(s *harness.Suite) {
	f := adoptionFamily{Suite: s, open: func(ctx context.Context, t *harness.Trial) (adoption.Management, error) {
		return adoption.Configured(ctx, s, t)
	}}
	if s.Config.Adoption.Kubeconfig == "" {
		f.template.BuiltIn = !s.BorrowedCluster
		f.template.Needs = []proxy.Capability{proxy.ClusterAPI}
		if s.Config.Adoption.Template == "" {
			f.template.Needs = append(f.template.Needs, proxy.InMemoryMachines)
		}
	}
	for _, replicas := range s.Config.Adoption.Replicas {
		f.declareCore(replicas)
	}
	f.declareExtended()
	if s.Config.Adoption.Kubeconfig == "" {
		f.declareSweep()
	}
}

// declareSweep needs the API server's audit log, and so a cluster of the suite's making.
func (f adoptionFamily) declareSweep() {
	c := f.spec("adoption.controller-restart", "sweep", provisionsEarly)
	c.Slow, c.Needs = true, append(slices.Clone(c.Needs), trialcluster.Capability)
	only := os.Getenv(sweep.PointVariable)
	f.Requirement(c, func(ctx context.Context, t *harness.Trial) {
		if only != "" && !strings.HasPrefix(only, adoption.SweepStage+"/") {
			t.Skip(otherPoint)
		}
		crashes, err := adoption.NewSweep(ctx, f.Suite, t, trialClusterMaker(t))
		t.Must(err, "having a cluster adopted undisturbed")
		points := crashes.Points
		if only != "" {
			points, err = sweep.Named(points, only)
			t.Must(err, "choosing where to crash the controller")
		}
		judgeWrites(ctx, t, crashes.Try(ctx, points), len(crashes.Points), only, nil)
	})
}

func (f adoptionFamily) declareCore(replicas int) {
	size := fmt.Sprintf("replicas-%d", replicas)
	live := func(ctx context.Context, t *harness.Trial, keep bool) adoption.Lifecycle {
		life, err := harness.Shared(ctx, t, fmt.Sprintf("adoption-%s-keep-%t", size, keep), func() (adoption.Lifecycle, error) {
			return adoption.RunLifecycle(ctx, t, f.management(ctx, t), replicas, keep)
		})
		t.Must(err, "having a cluster adopted")
		t.Save("resources.yaml", []byte(life.Resources))
		t.SaveJSON("evidence.json", life.Evidence)
		return life
	}

	f.Requirement(f.spec("adoption.machines-kept", size, provisionsEarly), func(ctx context.Context, t *harness.Trial) {
		t.JudgeItems(afterStep2, live(ctx, t, f.SkipCleanup).MachinesKept())
	})

	f.Requirement(f.spec("adoption.secrets-owned", size, sharesLate), func(ctx context.Context, t *harness.Trial) {
		t.JudgeItems(afterStep2, live(ctx, t, f.SkipCleanup).SecretsOwned())
	})

	f.Requirement(f.spec("adoption.delete-is-clean", size, sharesLate), func(ctx context.Context, t *harness.Trial) {
		life := live(ctx, t, false)
		if life.DeletionError != "" {
			t.Must(errors.New(life.DeletionError), "deleting the adopted Cluster")
		}
		t.SaveJSON("deletion.json", life.Deletion)
		t.JudgeItems(fmt.Sprintf("%s after the Cluster was deleted", t.Interval("wait-delete").Timeout), life.Deletion.Left)
	})
}

func (f adoptionFamily) declareExtended() {
	f.Requirement(f.spec("adoption.manages-afterwards", "", provisionsEarly), func(ctx context.Context, t *harness.Trial) {
		evidence, err := adoption.ScaleUp(ctx, t, f.management(ctx, t), 3)
		t.Must(err, "scaling an adopted control plane")
		t.SaveJSON("evidence.json", evidence)
		t.JudgeItems("after the KubeadmControlPlane was scaled from 1 to 3", evidence.MachinesKept())
	})

	f.Requirement(f.spec("adoption.refuses-version-skew", "", 0), func(ctx context.Context, t *harness.Trial) {
		evidence, silence, err := adoption.OfferSkewed(ctx, t, f.management(ctx, t))
		t.Must(err, "offering a Machine of another version")
		t.SaveJSON("evidence.json", evidence)
		t.JudgeItems(afterStep2, slices.Concat(evidence.NotTaken(), silence))
	})

	for _, foreign := range adoption.ForeignCases() {
		f.Requirement(f.spec("adoption.leaves-foreign-machines", foreign.Name, 0), func(ctx context.Context, t *harness.Trial) {
			evidence, err := adoption.OfferForeign(ctx, t, f.management(ctx, t), foreign)
			t.Must(err, "offering a foreign Machine")
			t.SaveJSON("evidence.json", evidence)
			t.JudgeItems(afterStep2, evidence.NotTaken())
		})
	}

	restarting := f.spec("adoption.controller-restart", "", provisionsEarly)
	// An installed controller may take minutes to win its lease back, and other specs would wait in vain.
	restarting.Disruptive, restarting.Serial = true, !restarting.BuiltIn
	if len(restarting.Needs) > 0 {
		restarting.Needs = append(slices.Clone(restarting.Needs), proxy.ControllerRestart)
	}
	f.Requirement(restarting, func(ctx context.Context, t *harness.Trial) {
		if len(restarting.Needs) == 0 && !t.Config.Adoption.RestartController {
			t.Skip("it kills the KubeadmControlPlane controller's pod: set adoption.restartController, or RestartController in a KCPAdoptionSpecInput")
		}
		evidence, err := adoption.Crash(ctx, t, f.management(ctx, t))
		t.Must(err, "disturbing an adoption")
		t.SaveJSON("evidence.json", evidence)
		t.JudgeItems("after the controller was killed and started again", slices.Concat(evidence.MachinesKept(), evidence.SecretsOwned()))
	})
}

const afterStep2 = "after the KubeadmControlPlane was added"

func (f adoptionFamily) spec(id catalogue.ID, name string, priority int) harness.Case {
	c := f.template
	c.ID, c.Subject, c.Name, c.Priority = id, "kubeadm-control-plane", name, priority
	return c
}

func (f adoptionFamily) management(ctx context.Context, t *harness.Trial) adoption.Management {
	management, err := f.open(ctx, t)
	t.Must(err, "opening the management cluster")
	return management
}
