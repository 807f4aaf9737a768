package rotation

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/family/rotation/history"
	"github.com/aftermath-e2e/aftermath/internal/reaper"
)

// Replace destroys the machine, and asks for another under the same name.
func (s *Site) Replace(ctx context.Context) error {
	return s.replace(ctx, proxy.ReplaceOptions{})
}

// ReplaceAndDeleteNode is Replace, with the Node deleted before the new machine boots.
func (s *Site) ReplaceAndDeleteNode(ctx context.Context) error {
	return s.replace(ctx, proxy.ReplaceOptions{Between: func(ctx context.Context) error {
		s.t.Fault("deleting Node %s", s.evidence.Name)
		return s.deleteOldNode(ctx)
	}})
}

// ReplaceUnderAnotherName is Replace, asking for a new name.
func (s *Site) ReplaceUnderAnotherName(ctx context.Context) error {
	return s.replace(ctx, proxy.ReplaceOptions{Name: s.evidence.Name + renamed})
}

func (s *Site) replace(ctx context.Context, options proxy.ReplaceOptions) error {
	s.t.Fault("destroying the machine of %s (instance %s), and booting another", s.evidence.Name, s.evidence.Instance)
	if err := s.node.Replace(ctx, options); err != nil {
		return err
	}
	s.evidence.NewName = s.node.Name()

	var last error
	within := s.t.Interval("wait-node")
	err := wait.PollUntilContextTimeout(ctx, within.Poll, within.Timeout, true, func(ctx context.Context) (bool, error) {
		id, err := s.lookUp(ctx, s.evidence.OldNode().ProviderID)
		if last = err; id == s.evidence.Instance {
			last = fmt.Errorf("the instance ID is still %s", id)
		}
		return last == nil || errors.Is(last, reaper.ErrInstanceGone), nil
	})
	if err != nil {
		return fmt.Errorf("waiting for the old instance to be gone: %w", errors.Join(last, err))
	}
	return nil
}

// Reboot resets the machine, and waits until its pods run again or are harmed.
func (s *Site) Reboot(ctx context.Context, options proxy.RebootOptions) error {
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
func (s *Site) HoldPodWrites() { s.reaper.gate.holding.Store(true) }

// RestartReaper kills the reaper where HoldPodWrites stops it, and starts another.
func (s *Site) RestartReaper(ctx context.Context) error {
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
	if s.evidence.PodsCleared() && s.evidence.Hidden() == "" {
		return errors.New("the pods were gone before the kill, so the next reaper has nothing to finish")
	}
	s.t.Step("starting the reaper again")
	return s.reaper.start(ctx, s.t.Interval("wait-start"))
}
