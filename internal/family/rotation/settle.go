package rotation

import (
	"context"
	"fmt"

	"github.com/aftermath-e2e/aftermath/internal/family/rotation/history"
	"github.com/aftermath-e2e/aftermath/internal/harness"
)

// AllRoles is every sort of pod that a machine can leave behind.
func AllRoles() []history.Role {
	return []history.Role{history.Bare, history.Failed, history.Terminating, history.Deployment, history.StatefulSet, history.DaemonSet}
}

// Settle follows a replacement under the old name until it is complete, or the
// subject's time is up. That time starts when the new machine shows itself, so a
// slow boot is never held against the subject.
func (s *Scenario) Settle(ctx context.Context) error {
	if arrived, err := s.awaitArrival(ctx); err != nil || !arrived {
		return err
	}
	return s.awaitCompletion(ctx)
}

// awaitArrival returns false with no error if it is the subject that keeps the machine out.
func (s *Scenario) awaitArrival(ctx context.Context) (bool, error) {
	s.t.Step("waiting for the new machine's kubelet")
	arrived, err := s.await(ctx, "wait-node", history.Evidence.Arrived)
	if err != nil {
		return false, err
	}
	if e := s.evidence; !arrived && (!e.Asked() || e.Approved()) {
		return false, fmt.Errorf("no new machine reported as %s within %s (wait-node)", e.NewName, s.t.Interval("wait-node").Timeout)
	}
	return arrived, nil
}

func (s *Scenario) awaitCompletion(ctx context.Context) error {
	if _, err := s.await(ctx, "wait-rotation", history.Evidence.Cleared); err != nil {
		return err
	}
	if s.evidence.OldNode().Gone() {
		if _, err := s.await(ctx, "wait-node", holds(history.NodeReplaced)); err != nil {
			return err
		}
	}
	if _, exists := s.evidence.After.LiveNode(s.evidence.NewName); exists {
		s.t.Step("waiting for the workloads to get new pods")
		if _, err := s.await(ctx, "wait-pod", holds(history.WorkloadsRestored)); err != nil {
			return err
		}
	}
	return s.catchUp(ctx)
}

// SettleRetirement is Settle for a replacement under another name. Nothing can
// inherit the old pods, so here the pod garbage collector gets time to remove them.
func (s *Scenario) SettleRetirement(ctx context.Context) error {
	s.t.Step("waiting for %s to stop being Ready", s.evidence.Name)
	if err := s.require(ctx, "wait-node", "the replacement to register as "+s.evidence.NewName, history.Evidence.Arrived); err != nil {
		return err
	}
	if err := s.require(ctx, "wait-node", "the old Node to stop being Ready", func(e history.Evidence) bool {
		return e.OldNode().Gone() || !e.OldNode().Ready
	}); err != nil {
		return err
	}
	s.t.Step("waiting for the old Node and its pods to go")
	gone, err := s.await(ctx, "wait-rotation", func(e history.Evidence) bool { return e.OldNode().Gone() })
	if err == nil && gone {
		_, err = s.await(ctx, "wait-pod-gone", history.Evidence.PodsCleared)
	}
	return err
}

// Swap is the evidence of one plain replacement, which three requirements judge.
type Swap struct {
	history.Evidence
	// WhyNotJudged says why bystanders could not be judged, or is empty.
	WhyNotJudged string
	ReaperLog    string
	// SubjectVersion is passed on because only the first trial meets the subject.
	SubjectVersion string
}

// SharedSwap replaces a machine that has pods in all roles, once in a run.
func SharedSwap(ctx context.Context, suite *harness.Suite, t *harness.Trial) Swap {
	swap, err := harness.Shared(ctx, t, "rotation-swap", func() (Swap, error) {
		scenario, err := Prepare(ctx, suite, t, Options{Roles: AllRoles(), Bystander: true})
		if err != nil {
			return Swap{}, err
		}
		return scenario.swap(ctx)
	})
	t.Must(err, "replacing a machine")
	t.SetSubjectVersion(swap.SubjectVersion)
	t.SaveJSON(evidenceFile, swap.Evidence)
	if swap.ReaperLog != "" {
		t.Save(reaperLogFile, []byte(swap.ReaperLog))
	}
	return swap
}

func (s *Scenario) swap(ctx context.Context) (Swap, error) {
	swap := Swap{SubjectVersion: s.subjectVersion}
	err := s.Replace(ctx)
	if err == nil && s.evidence.NewName == s.evidence.Name {
		swap.WhyNotJudged, err = s.settleWithNewcomer(ctx)
	}
	if s.reaper != nil {
		swap.ReaperLog = string(s.reaper.log())
	}
	swap.Evidence = s.evidence
	return swap, err
}

// settleWithNewcomer is Settle with a pod that comes as early as a pod can, when
// a subject that is still at work could take it for an old one.
func (s *Scenario) settleWithNewcomer(ctx context.Context) (whyNotJudged string, err error) {
	arrived, err := s.awaitArrival(ctx)
	if err != nil || !arrived {
		return "the new machine was never let in, so no pod could run on it", err
	}
	if err := s.create(ctx, history.Newcomer, s.evidence.NewName); err != nil {
		return "", err
	}
	if err := s.awaitCompletion(ctx); err != nil {
		return "", err
	}
	harmed := func(e history.Evidence) bool { return len(history.BystandersUntouched(e)) > 0 }
	running, err := s.await(ctx, "wait-pod", func(e history.Evidence) bool {
		return e.After.InRole(history.Newcomer, e.NewName) || harmed(e)
	})
	if err != nil || !running {
		return "a new pod did not start on the new machine", err
	}

	s.t.Step("watching the bystanders for %s", s.t.Interval("watch-quiet").Timeout)
	if _, err := s.await(ctx, "watch-quiet", harmed); err != nil {
		return "", err
	}
	if !s.hasBystander {
		return "the cluster has no other Ready, untainted Linux node for a bystander", nil
	}
	return "", nil
}
