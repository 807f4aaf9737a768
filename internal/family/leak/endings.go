package leak

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
	"github.com/aftermath-e2e/aftermath/internal/poll"
)

// Ending is how a scenario went, apart from what it left on the machine.
type Ending struct {
	// Violations are what the launcher did that the requirement forbids.
	Violations []residue.Item
	// Unproven says why a clean machine would show nothing. Residue still counts.
	Unproven string
}

// Premise is an error if a clean machine would show nothing.
func (e Ending) Premise() error {
	if e.Unproven == "" {
		return nil
	}
	return errors.New(e.Unproven)
}

const noControlPlane = "etcd and kube-apiserver were not both seen running; a launcher must start them from $KUBEBUILDER_ASSETS"

// StopWhenReady starts the launcher, and signals it alone once it is ready.
// Afterwards Left lists the given kinds, or all.
func (s *Scenario) StopWhenReady(ctx context.Context, signal remote.Signal, judged ...residue.Kind) (Ending, error) {
	var ending Ending
	if err := s.begin(ctx, noFault, judged...); err != nil {
		return ending, err
	}
	s.Step("starting the launcher, and waiting for its ready line")
	run, err := s.launch(ctx)
	if err != nil {
		return ending, err
	}
	switch err := s.awaitReady(ctx, run); {
	case errors.Is(err, remote.ErrEnded):
		return ending, explain(ctx, run, fmt.Sprintf("printed no line that matches %s", s.launcher.ReadyLine))
	case errors.Is(err, poll.ErrTimeUp):
		return ending, explain(ctx, run, fmt.Sprintf("printed no line that matches %s within wait-start", s.launcher.ReadyLine))
	case err != nil:
		return ending, err
	}
	// A launcher may call itself ready the moment that it has forked them.
	err = s.catch(ctx, "watch-quiet", func() (bool, error) {
		diff, err := s.Added(ctx, residue.Process)
		return err == nil && runsBoth(diff), err
	})
	if errors.Is(err, poll.ErrTimeUp) {
		ending.Unproven = noControlPlane
	} else if err != nil {
		return ending, err
	}

	s.Fault("sending %s to the launcher alone", signal)
	if err := run.Signal(ctx, signal); errors.Is(err, remote.ErrEnded) {
		ending.Unproven = explain(ctx, run, "did not stay in the foreground").Error()
	} else if err != nil {
		return ending, err
	}
	ending.Violations, err = awaitStop(ctx, run, signal, s.Interval("wait-exit").Timeout)
	return ending, err
}

// Interrupt signals the launcher alone while it waits for kube-apiserver, which
// is held back until then. Afterwards Left lists processes.
func (s *Scenario) Interrupt(ctx context.Context, signal remote.Signal) (Ending, error) {
	var ending Ending
	if err := s.begin(ctx, heldStart, residue.Process); err != nil {
		return ending, err
	}
	s.Step("starting the launcher, with kube-apiserver held back")
	run, err := s.launch(ctx)
	if err != nil {
		return ending, err
	}
	const problem = "did not start both etcd and kube-apiserver from $KUBEBUILDER_ASSETS"
	err = s.catch(ctx, "wait-start", func() (bool, error) {
		starts, err := s.starts(ctx)
		if err != nil || slices.Contains(starts, etcd) && slices.Contains(starts, apiServer) {
			return true, err
		}
		_, ended, err := run.Exited(ctx)
		if ended {
			err = explain(ctx, run, problem)
		}
		return false, err
	})
	if errors.Is(err, poll.ErrTimeUp) {
		err = explain(ctx, run, problem+" within wait-start")
	}
	if err != nil {
		return ending, err
	}
	diff, err := s.Added(ctx, residue.Process)
	if err != nil {
		return ending, err
	}
	if !runsBoth(diff) {
		ending.Unproven = noControlPlane
	}

	s.Fault("sending %s to the launcher alone, during its start-up", signal)
	if err := run.Signal(ctx, signal); errors.Is(err, remote.ErrEnded) {
		ending.Unproven = explain(ctx, run, "did not wait for kube-apiserver").Error()
	} else if err != nil {
		return ending, err
	}
	// A forgotten kube-apiserver that was let go would die for want of etcd, so
	// the hold ends only for a launcher that finishes starting first, as envtest does.
	if _, err := awaitExit(ctx, run, s.Interval("watch-quiet").Timeout); !errors.Is(err, poll.ErrTimeUp) {
		return ending, err
	}
	if err := s.letGo(ctx); err != nil {
		return ending, err
	}
	ending.Violations, err = awaitStop(ctx, run, signal, s.Interval("wait-start").Timeout)
	return ending, err
}

// FailLate runs the launcher with one of its own ways to fail once the control
// plane is up. Afterwards Left lists processes.
func (s *Scenario) FailLate(ctx context.Context, failure config.Failure) (Ending, error) {
	var ending Ending
	if err := s.begin(ctx, noFault, residue.Process); err != nil {
		return ending, err
	}
	s.Fault("starting the launcher with %q", failure.Args)
	run, err := s.launch(ctx, failure.Args...)
	if err != nil {
		return ending, err
	}
	// kube-apiserver opens its port long before it serves, which leaves time for a look.
	var wasUp bool
	err = s.catch(ctx, "wait-start", func() (bool, error) {
		_, ended, statusErr := run.Exited(ctx)
		diff, err := s.Added(ctx, residue.Process, residue.Socket)
		wasUp = err == nil && serves(diff)
		return wasUp || ended, errors.Join(statusErr, err)
	})
	var exit remote.Exit
	if err == nil {
		exit, err = awaitExit(ctx, run, s.Interval("wait-start").Timeout)
	}
	switch {
	case errors.Is(err, poll.ErrTimeUp):
		return ending, explain(ctx, run, fmt.Sprintf("did not fail with %q within wait-start", failure.Args))
	case err != nil:
		return ending, err
	case !wasUp:
		ending.Unproven = explain(ctx, run, "did not get as far as a listening kube-apiserver").Error()
	case exit.Success():
		ending.Unproven = explain(ctx, run, fmt.Sprintf("did not fail with %q", failure.Args)).Error()
	}
	return ending, nil
}
