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
	// OnlyInferred means that no stand-in saw the launcher meet the fault. It has
	// met it only if it works when nothing is wrong.
	OnlyInferred bool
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
		evidence.Unproven = explain(ctx, s.runs[0], neverMet(trigger)).Error()
	}
	evidence.OnlyInferred = len(starts) == 0 || fault.does == missing
	evidence.Output, err = s.Output(ctx)
	return evidence, err
}

func neverMet(program string) string {
	return fmt.Sprintf("never met the fault: it did not start %s from $KUBEBUILDER_ASSETS", program)
}

// Shows is an error unless an undisturbed run shows that the launcher meets the fault.
func (e Ending) Shows(fault Fault) error {
	if e.Unproven == "" && fault.program != "" && !slices.Contains(e.Started, fault.program) {
		return fmt.Errorf("%w %s", errLauncher, neverMet(fault.program))
	}
	return e.Premise()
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
	err = s.awaitReady(ctx, run)
	cameUp := err == nil
	if errors.Is(err, remote.ErrEnded) {
		cameUp, err = s.detached(ctx, run)
	}
	switch {
	case errors.Is(err, poll.ErrTimeUp):
		return []residue.Item{outcome("neither ended nor became ready within %s", s.Interval("wait-start").Timeout)}, nil
	case err != nil:
		return nil, err
	case !cameUp:
		return crash(ctx, run)
	}

	// A launcher may call itself ready before its programs have begun to run.
	err = s.catch(ctx, "watch-quiet", func() (bool, error) {
		starts, err := s.starts(ctx)
		return fault.trigger() == "" || slices.Contains(starts[min(len(earlier), len(starts)):], fault.trigger()), err
	})
	if err := poll.IgnoreTimeUp(err); err != nil {
		return nil, err
	}
	s.Step("the launcher came up in spite of the fault")
	violations, err := s.stop(ctx, run, remote.SIGTERM)
	if err != nil && !errors.Is(err, remote.ErrEnded) {
		return nil, err
	}
	crashed, err := crash(ctx, run)
	return append(violations, crashed...), err
}
