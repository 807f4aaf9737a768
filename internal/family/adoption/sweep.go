package adoption

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/harness"
	"github.com/aftermath-e2e/aftermath/internal/kube/trialcluster"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
	"github.com/aftermath-e2e/aftermath/internal/sweep/gate"
)

const (
	// SweepStage is the one stage of a Sweep's points.
	SweepStage = "adopt"
	// clustersUnderWay are provisioned side by side, which takes longer than a crash.
	clustersUnderWay = 4
)

// Sweep kills the KCP controller after each of its writes, on a management cluster of its own.
type Sweep struct {
	Points []gate.Point

	trial      *harness.Trial
	management Management
	log        *gate.Log
	gate       *gate.Gate
	// adopting is held through an adoption, so that only its own crash disturbs it.
	adopting sync.Mutex
}

// NewSweep learns the points from two undisturbed adoptions.
func NewSweep(ctx context.Context, suite *harness.Suite, t *harness.Trial, maker trialcluster.Maker) (*Sweep, error) {
	template, err := readTemplate(suite)
	if err != nil {
		return nil, err
	}
	t.Step("making a management cluster")
	own, err := maker.NewTrialCluster(ctx, trialcluster.Options{})
	if err != nil {
		return nil, err
	}
	t.Cleanup(own.Release)
	s := &Sweep{trial: t, management: Management{Render: templateRenderer(template, suite.Config), disposable: true}}
	if s.management.Management, err = own.ClusterAPI(ctx); err != nil {
		return nil, err
	}
	if s.log, s.gate, err = gate.OpenIn(ctx, own, s.management.GetClientSet()); err != nil {
		return nil, err
	}

	runs := make([][]gate.Write, 2)
	group, groupCtx := errgroup.WithContext(ctx)
	for i := range runs {
		group.Go(func() (err error) {
			runs[i], err = s.undisturbedSteps(groupCtx)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	s.Points = gate.Points(SweepStage, 0, runs...)
	return s, nil
}

func (c *cluster) controller() gate.Client {
	return gate.Client{Users: []string{string(programs.CAPIControlPlane)}, Namespace: c.namespace}
}

func (s *Sweep) undisturbedSteps(ctx context.Context) ([]gate.Write, error) {
	c, evidence, err := adopted(ctx, s.trial, s.management, crashReplicas)
	if err != nil {
		return nil, err
	}
	if faults := slices.Concat(evidence.MachinesKept(), evidence.SecretsOwned()); len(faults) > 0 {
		return nil, fmt.Errorf("the adoption did not come about: %s", strings.Join(descriptions(faults), "; "))
	}
	writes, err := s.log.Since(ctx, 0)
	if err != nil {
		return nil, err
	}
	return c.controller().Steps(writes), c.pause(ctx)
}

// pause keeps each new controller from working through all the Clusters that came before.
func (c *cluster) pause(ctx context.Context) error {
	return c.patch(ctx, c.object(), `{"spec": {"paused": true}}`)
}

// Try gives each point a Cluster of its own.
func (s *Sweep) Try(ctx context.Context, points []gate.Point) []sweep.Outcome {
	s.trial.Say("Trying %d of the %d crash points of kubeadm-control-plane", len(points), len(s.Points))
	return gate.Try(ctx, clustersUnderWay, points, func(point gate.Point) *sweep.Outcome {
		evidence, landed, err := s.crash(ctx, point)
		outcome := &sweep.Outcome{Point: point.Point, SaveEvidence: func(t *harness.Trial) { t.SaveJSON("evidence.json", evidence) }}
		switch {
		case err != nil:
			outcome.Error = err.Error()
		case landed:
			outcome.Findings = &sweep.Findings{
				Lead: "after the controller was killed just after " + point.Step, Items: slices.Concat(evidence.MachinesKept(), evidence.SecretsOwned()),
			}
		default:
			return nil
		}
		return outcome
	})
}

func (s *Sweep) crash(ctx context.Context, point gate.Point) (evidence Evidence, landed bool, err error) {
	c, err := newCluster(ctx, s.trial, s.management, crashReplicas, true)
	if err != nil {
		return Evidence{}, false, err
	}
	s.adopting.Lock()
	defer s.adopting.Unlock()
	unharmed, struck := context.WithCancel(ctx)
	defer struck()
	landing, err := s.gate.Crash(ctx, c.controller(), point,
		func() error {
			struck()
			return s.management.KillControlPlaneController(ctx)
		},
		func() error {
			if err := c.addControlPlane(ctx); err != nil {
				return err
			}
			if _, err := c.settle(unharmed, "wait-adoption", Evidence.unsettled); unharmed.Err() == nil {
				return err
			}
			return context.Cause(ctx)
		})
	if err == nil && landing != nil {
		evidence, err = c.settle(ctx, "wait-adoption", Evidence.unsettled)
	}
	if err == nil {
		err = c.pause(ctx)
	}
	return evidence, landing != nil, err
}
