package leak

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
	"github.com/aftermath-e2e/aftermath/internal/poll"
)

// stop ends a launcher that is up: with its stop command, or else with the signal.
// It gives remote.ErrEnded if there was nothing left to signal.
func (s *Scenario) stop(ctx context.Context, run *remote.Process, signal remote.Signal) ([]residue.Item, error) {
	limit := s.Interval("wait-exit").Timeout
	if !s.launcher.Detaches() {
		s.Fault("sending %s to the launcher alone", signal)
		if err := run.Signal(ctx, signal); err != nil {
			return nil, err
		}
		return awaitStop(ctx, run, string(signal), limit)
	}

	s.Fault("running the stop command")
	stopped, err := s.Trace(ctx, s.Request("wait-exit", s.launcher.Stop...))
	if err != nil {
		return nil, err
	}
	s.stopLog += fmt.Sprintf("=== the stop command %s\n%s\n", stopped.Ending(), stopped.Output)
	if !stopped.Succeeded() {
		text := fmt.Sprintf("the stop command %s: %.300s", stopped.Ending(), remote.ErrorLine(stopped.Output))
		return []residue.Item{{Kind: residue.Outcome, Description: strings.TrimSuffix(text, ": ")}}, nil
	}
	return awaitStop(ctx, run, "the stop command", limit)
}

func awaitStop(ctx context.Context, run *remote.Process, after string, limit time.Duration) ([]residue.Item, error) {
	_, err := awaitExit(ctx, run, limit)
	if errors.Is(err, poll.ErrTimeUp) {
		return []residue.Item{outcome("was still running %s after %s", limit, after)}, nil
	}
	return nil, err
}

// detached reports whether the launcher has returned, leaving its programs for the stop command.
func (s *Scenario) detached(ctx context.Context, run *remote.Process) (bool, error) {
	exit, ended, err := run.Exited(ctx)
	return s.launcher.Detaches() && ended && exit.Success(), err
}

// crash says how a run has crashed, if it has.
func crash(ctx context.Context, run *remote.Process) ([]residue.Item, error) {
	exit, ended, statusErr := run.Exited(ctx)
	panics, panicsErr := run.Lines(ctx, panicLine)
	frames, framesErr := run.Lines(ctx, programFrame)
	err := errors.Join(statusErr, panicsErr, framesErr)
	if how := crashOf(exit, panics, len(frames) > 0); ended && how != "" {
		return []residue.Item{outcome("%s", how)}, err
	}
	return nil, err
}

// blameCrash makes a crash a failure, also where it kept the scenario from its end.
func (s *Scenario) blameCrash(ctx context.Context, ending Ending, err error) (Ending, error) {
	if len(s.runs) == 0 || err != nil && !errors.Is(err, errLauncher) {
		return ending, err
	}
	crashed, crashErr := crash(ctx, s.runs[len(s.runs)-1])
	if len(crashed) == 0 {
		return ending, errors.Join(err, crashErr)
	}
	if err != nil {
		ending.Unproven = err.Error()
	}
	ending.Violations = slices.Concat(ending.Violations, crashed)
	return ending, crashErr
}
