package leak

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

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
	// SkipReason says why the scenario does not apply to the launcher.
	SkipReason string
	// Started lists the programs that it started from $KUBEBUILDER_ASSETS.
	Started []string
}

// Premise is an error if a clean machine would show nothing.
func (e Ending) Premise() error {
	if e.Unproven == "" {
		return nil
	}
	return errors.New(e.Unproven)
}

func (s *Scenario) notSeen() string {
	return fmt.Sprintf("%s did not run; a launcher must start what its programs key lists, from $KUBEBUILDER_ASSETS", strings.Join(s.launcher.started(), " or "))
}

// StopWhenReady starts the launcher, and once it is ready runs its stop command
// or signals it alone. Afterwards Left lists the given kinds, or all.
func (s *Scenario) StopWhenReady(ctx context.Context, assets Fault, signal remote.Signal, judged ...residue.Kind) (ending Ending, err error) {
	defer func() { ending, err = s.blameCrash(ctx, ending, err) }()
	if err := s.begin(ctx, assets, judged...); err != nil {
		return ending, err
	}
	s.Step("starting the launcher, and waiting until it is ready")
	run, err := s.launch(ctx)
	if err != nil {
		return ending, err
	}
	problem := "did not exit with 0"
	if !s.launcher.ReadyLine.IsZero() {
		problem = fmt.Sprintf("printed no line that matches %s", s.launcher.ReadyLine)
	}
	switch err := s.awaitReady(ctx, run); {
	case errors.Is(err, remote.ErrEnded):
		return ending, explain(ctx, run, problem)
	case errors.Is(err, poll.ErrTimeUp):
		return ending, explain(ctx, run, problem+" within wait-start")
	case err != nil:
		return ending, err
	}
	// A launcher may call itself ready the moment that it has forked them.
	err = s.catch(ctx, "watch-quiet", func() (bool, error) {
		diff, err := s.Added(ctx, residue.Process)
		return err == nil && runsAll(diff, s.launcher.started()...), err
	})
	if errors.Is(err, poll.ErrTimeUp) {
		ending.Unproven = s.notSeen()
	} else if err != nil {
		return ending, err
	}

	if ending.Violations, err = s.stop(ctx, run, signal); errors.Is(err, remote.ErrEnded) {
		ending.Unproven = explain(ctx, run, "did not stay in the foreground, and has no stop command").Error()
	} else if err != nil {
		return ending, err
	}
	ending.Started, err = s.starts(ctx)
	return ending, err
}

// Interrupt signals the launcher alone while it waits for its last program, which
// is held back until then. Afterwards Left lists processes.
func (s *Scenario) Interrupt(ctx context.Context, signal remote.Signal) (ending Ending, err error) {
	defer func() { ending, err = s.blameCrash(ctx, ending, err) }()
	programs, held := s.launcher.started(), s.launcher.lastProgram()
	if err := s.begin(ctx, Fault{program: held, does: stalls}, residue.Process); err != nil {
		return ending, err
	}
	s.Step("starting the launcher, with %s held back", held)
	run, err := s.launch(ctx)
	if err != nil {
		return ending, err
	}
	var allStarted bool
	err = s.catch(ctx, "wait-start", func() (bool, error) {
		_, ended, statusErr := run.Exited(ctx)
		starts, err := s.starts(ctx)
		allStarted = sets.New(starts...).HasAll(programs...)
		return allStarted || ended, errors.Join(statusErr, err)
	})
	diff, lookErr := s.Added(ctx, residue.Process)
	detached, statusErr := s.detached(ctx, run)
	switch err := errors.Join(poll.IgnoreTimeUp(err), lookErr, statusErr); {
	case err != nil:
		return ending, err
	case detached:
		return Ending{SkipReason: "the launcher returns without waiting for " + held + ", so it has no start-up to interrupt"}, nil
	case !allStarted:
		return ending, explain(ctx, run, fmt.Sprintf("did not start %s from $KUBEBUILDER_ASSETS within wait-start", strings.Join(programs, " and ")))
	case !runsAll(diff, programs...):
		ending.Unproven = s.notSeen()
	}

	s.Fault("sending %s to the launcher alone, during its start-up", signal)
	if err := run.Signal(ctx, signal); errors.Is(err, remote.ErrEnded) {
		ending.Unproven = explain(ctx, run, "did not wait for "+held).Error()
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
	if ending.Violations, err = awaitStop(ctx, run, string(signal), s.Interval("wait-start").Timeout); err != nil {
		return ending, err
	}
	// It has finished starting, and says so: its user would now stop it.
	if detached, err = s.detached(ctx, run); detached {
		ending.Violations, err = s.stop(ctx, run, signal)
	}
	return ending, err
}

// FailLate runs the launcher with one of its own ways to fail once the control
// plane is up. Afterwards Left lists processes.
func (s *Scenario) FailLate(ctx context.Context, failure config.Failure) (Ending, error) {
	var ending Ending
	if err := s.begin(ctx, NoFault, residue.Process); err != nil {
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
		wasUp = err == nil && serves(diff, s.launcher)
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
		ending.Unproven = explain(ctx, run, "did not get as far as a listening "+s.launcher.lastProgram()).Error()
		// A later crash may be the very failure that was asked for.
		return s.blameCrash(ctx, ending, nil)
	case exit.Success():
		ending.Unproven = explain(ctx, run, fmt.Sprintf("did not fail with %q", failure.Args)).Error()
	}
	return ending, nil
}
