package leak

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
	"github.com/aftermath-e2e/aftermath/internal/poll"
)

// FailedStarts is the evidence from starting a launcher twice under one fault.
// Two requirements judge it, so it is plain data.
type FailedStarts struct {
	Ending
	Machine string
	// Left is what stayed after either start.
	Left   []residue.Item
	Output string
	// StartedNothing means that the launcher gave up before it started a program.
	// That is sound, provided that it works when nothing is wrong.
	StartedNothing bool
}

// Of lists the violations and residue of the given kinds.
func (e FailedStarts) Of(kinds ...residue.Kind) []residue.Item {
	return slices.DeleteFunc(slices.Concat(e.Violations, e.Left), func(item residue.Item) bool {
		return !slices.Contains(kinds, item.Kind)
	})
}

// FailTwice starts the launcher twice under a fault, and lets the machine settle
// after each: a second start must not get to clear up after the first.
func (s *Scenario) FailTwice(ctx context.Context, fault Fault) (FailedStarts, error) {
	evidence := FailedStarts{Machine: s.Name()}
	s.Fault("%s", fault.About)
	if err := s.begin(ctx, fault, residue.Process, residue.Socket, residue.File); err != nil {
		return evidence, err
	}
	if fault.Lengthy() {
		s.setEnv(startTimeout(impatience))
	}
	for _, turn := range []string{"first", "second"} {
		s.Step("starting the launcher for the %s time", turn)
		violations, err := s.failOnce(ctx, fault)
		if err != nil {
			return evidence, err
		}
		for _, item := range violations {
			item.Description += " (" + turn + " start)"
			evidence.Violations = append(evidence.Violations, item)
		}
		left, err := s.Settle(ctx, 0, s.Left())
		if err != nil {
			return evidence, err
		}
		evidence.Left = merge(evidence.Left, left)
	}

	starts, err := s.starts(ctx)
	if err != nil {
		return evidence, err
	}
	if trigger := fault.trigger(); trigger != "" && !slices.Contains(starts, trigger) {
		evidence.Unproven = explain(ctx, s.runs[0], fmt.Sprintf("never met the fault: it did not start %s from $KUBEBUILDER_ASSETS", trigger)).Error()
	}
	evidence.StartedNothing = len(starts) == 0
	evidence.Output, err = s.Output(ctx)
	return evidence, err
}

func (s *Scenario) failOnce(ctx context.Context, fault Fault) ([]residue.Item, error) {
	earlier, err := s.starts(ctx)
	if err != nil {
		return nil, err
	}
	run, err := s.launch(ctx)
	if err != nil {
		return nil, err
	}
	switch err := s.awaitReady(ctx, run); {
	case errors.Is(err, poll.ErrTimeUp):
		return []residue.Item{outcome("neither ended nor became ready within %s", s.Interval("wait-start").Timeout)}, nil
	case err == nil:
		// A launcher may call itself ready before its programs have begun to run.
		err := s.catch(ctx, "watch-quiet", func() (bool, error) {
			starts, err := s.starts(ctx)
			return fault.trigger() == "" || slices.Contains(starts[min(len(earlier), len(starts)):], fault.trigger()), err
		})
		if err != nil && !errors.Is(err, poll.ErrTimeUp) {
			return nil, err
		}
		s.Step("stopping the launcher, which came up in spite of the fault")
		if err := run.Signal(ctx, remote.SIGTERM); err != nil && !errors.Is(err, remote.ErrEnded) {
			return nil, err
		}
		if hung, err := awaitStop(ctx, run, remote.SIGTERM, s.Interval("wait-exit").Timeout); hung != nil || err != nil {
			return hung, err
		}
	case !errors.Is(err, remote.ErrEnded):
		return nil, err
	}

	exit, err := run.Wait(ctx)
	if err != nil {
		return nil, err
	}
	panics, err := run.Lines(ctx, goPanic)
	if crash := crashOf(exit, panics); crash != "" {
		return []residue.Item{outcome("%s", crash)}, err
	}
	return nil, err
}
