package rotation

import (
	"context"
	"errors"
	"fmt"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/family/rotation/history"
	"github.com/aftermath-e2e/aftermath/internal/poll"
	"github.com/aftermath-e2e/aftermath/internal/reaper"
)

// Replace destroys the machine, and asks for another under the same name.
func (s *Scenario) Replace(ctx context.Context) error {
	return s.replace(ctx, proxy.ReplaceOptions{})
}

// ReplaceAndDeleteNode is Replace, with the Node deleted before the new machine boots.
func (s *Scenario) ReplaceAndDeleteNode(ctx context.Context) error {
	return s.replace(ctx, proxy.ReplaceOptions{Between: func(ctx context.Context) error {
		s.t.Fault("deleting Node %s", s.evidence.Name)
		return s.deleteOldNode(ctx)
	}})
}

// ReplaceUnderAnotherName is Replace, asking for a new name.
func (s *Scenario) ReplaceUnderAnotherName(ctx context.Context) error {
	return s.replace(ctx, proxy.ReplaceOptions{Name: s.evidence.Name + renamed})
}

func (s *Scenario) replace(ctx context.Context, options proxy.ReplaceOptions) error {
	s.t.Fault("destroying the machine of %s (instance %s), and booting another", s.evidence.Name, s.evidence.Instance)
	if err := s.node.Replace(ctx, options); err != nil {
		return err
	}
	s.evidence.NewName = s.node.Name()

	return poll.For(ctx, s.t.Interval("wait-node"), "the old instance to be gone", func(ctx context.Context) (string, error) {
		switch id, err := s.lookUp(ctx, s.evidence.OldNode().ProviderID); {
		case id == s.evidence.Instance:
			return "the instance ID is still " + id, nil
		case !errors.Is(err, reaper.ErrInstanceGone):
			return poll.Obstacle(err)
		}
		return "", nil
	})
}

// Reboot resets the machine, and waits until its pods run again or are harmed.
func (s *Scenario) Reboot(ctx context.Context, options proxy.RebootOptions) error {
	s.t.Fault("resetting the machine of %s (instance %s)", s.evidence.Name, s.evidence.Instance)
	if err := s.node.Reboot(ctx, options); err != nil {
		return err
	}
	err := s.require(ctx, "wait-node", "the pods to restart after the reset", func(e history.Evidence) bool {
		return e.Restarted() || len(history.Kept(e)) > 0
	})
	if err == nil && options.NewCertificate {
		err = s.require(ctx, "wait-node", "the kubelet to ask for a certificate", history.Evidence.Asked)
	}
	if err != nil {
		return err
	}
	id, err := s.lookUp(ctx, s.evidence.OldNode().ProviderID)
	if err == nil && id != s.evidence.Instance {
		return fmt.Errorf("the reset changed the instance ID from %s to %s", s.evidence.Instance, id)
	}
	return err
}

// HoldPodWrites stops the reaper at its next write to a pod.
func (s *Scenario) HoldPodWrites() { s.reaper.gate.holding.Store(true) }

// RestartReaper kills the reaper where HoldPodWrites stops it, and starts another.
func (s *Scenario) RestartReaper(ctx context.Context) error {
	gate := s.reaper.gate
	err := s.require(ctx, "wait-node", "the reaper to delete the Node and turn to the pods", func(e history.Evidence) bool {
		return gate.held.Load() && e.OldNode().Gone()
	})
	if err != nil {
		return err
	}
	s.t.Fault("killing the reaper, which has deleted the Node and touched no pod")
	s.reaper.kill()
	gate.holding.Store(false)
	if err := s.catchUp(ctx); err != nil {
		return err
	}
	if s.evidence.PodsCleared() && s.evidence.Inconclusive() == "" {
		return errors.New("the pods were gone before the kill, so the next reaper has nothing to finish")
	}
	s.t.Step("starting the reaper again")
	return s.reaper.start(ctx, s.t.Interval("wait-start"))
}
