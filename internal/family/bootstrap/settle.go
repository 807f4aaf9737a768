package bootstrap

import (
	"context"
	"slices"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/harness/scratch"
	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
	"github.com/aftermath-e2e/aftermath/internal/poll"
)

// Recovery is a run of the recover command, what it left and what it destroyed.
type Recovery struct {
	Machine      string
	Run          trace.Record
	Left, Damage []residue.Item

	// collected says that the suite had containerd remove garbage that the command left.
	collected bool
}

// hurryAfter shortens the remaining waits once a finding has failed the scenario
// for certain. What they find is still listed.
func (s *scenario) hurryAfter(findings []residue.Item) {
	if anyUnexcused(s.machine.Blamed(findings), s.Expected) {
		s.machine.Trial = hurried{s.Trial}
	}
}

func anyUnexcused(findings []residue.Item, deviations []config.Deviation) bool {
	return slices.ContainsFunc(findings, func(item residue.Item) bool {
		return !slices.ContainsFunc(deviations, func(d config.Deviation) bool { return d.Match.MatchString(item.Description) })
	})
}

// hurried waits no longer than watch-quiet for anything.
type hurried struct{ scratch.Trial }

func (h hurried) Interval(name string) config.Interval {
	interval := h.Trial.Interval(name)
	interval.Timeout = min(interval.Timeout, h.Trial.Interval("watch-quiet").Timeout)
	return interval
}

// helperLeft waits for the helper to go.
func (s *scenario) helperLeft(ctx context.Context, helper *trace.Identity, run trace.Record) ([]residue.Item, error) {
	if helper == nil {
		return nil, nil
	}
	return s.machine.Settle(ctx, 0, s.machine.Finding([]residue.Kind{residue.Process, residue.Container}, func(snapshot *residue.Snapshot) []residue.Item {
		return s.helperIn(snapshot, helper, run)
	}))
}

// unready waits for the ready command to succeed, and says how it failed if it does not.
func (s *scenario) unready(ctx context.Context) (items []residue.Item, err error) {
	if len(s.Ready) == 0 {
		return nil, nil
	}
	err = poll.Settle(ctx, s.machine.Interval("wait-start"), 0, func() (bool, error) {
		run, err := s.machine.Trace(ctx, s.machine.Request("wait-exit", s.Ready...))
		items = failureOf("the ready command", run)
		return len(items) == 0, err
	})
	return items, poll.IgnoreTimeUp(err)
}

// recover runs the recover command, if there is one, and waits for the machine
// to be as before the first try.
func (s *scenario) recover(ctx context.Context, b Baseline) (*Recovery, error) {
	if len(s.Recover) == 0 {
		return nil, nil
	}
	var between *residue.Snapshot
	if len(b.Changes) > 0 {
		var err error
		if between, _, err = s.machine.LookAgain(ctx); err != nil {
			return nil, err
		}
	}
	run, err := s.machine.Trace(ctx, s.machine.Request("wait-bootstrap", s.Recover...))
	if err != nil {
		return nil, err
	}
	recovery := &Recovery{Machine: s.machine.Name(), Run: run}
	if s.CutsPower {
		return recovery, nil
	}
	if recovery.Left, recovery.collected, err = s.leftovers(ctx); err != nil {
		return nil, err
	}
	onPeer, err := s.leftOnPeer(ctx)
	if err != nil {
		return nil, err
	}
	recovery.Left = append(recovery.Left, onPeer...)
	recovery.Damage, err = s.machine.Damage(ctx, b.Changes, between)
	return recovery, err
}
