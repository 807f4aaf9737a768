package rotation

import (
	"context"
	"errors"
	"fmt"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/family/rotation/history"
	"github.com/aftermath-e2e/aftermath/internal/harness"
	"github.com/aftermath-e2e/aftermath/internal/poll"
)

const evidenceFile = "history.json"

// Evidence returns what was known at the last look.
func (s *Scenario) Evidence() history.Evidence { return s.evidence }

// Look applies a rule to all that the watches have seen since the baseline.
func (s *Scenario) Look(rule history.Rule) harness.Look {
	return func(ctx context.Context) ([]residue.Item, error) {
		if err := s.catchUp(ctx); err != nil {
			return nil, err
		}
		return rule(s.evidence), nil
	}
}

func (s *Scenario) catchUp(ctx context.Context) error {
	if err := s.recorder.CatchUp(ctx, s.t.Interval("wait-node").Timeout, s.evidence.Name, s.evidence.NewName); err != nil {
		return err
	}
	return s.refresh()
}

func (s *Scenario) refresh() (err error) {
	if s.evidence.After, err = s.recorder.Record(s.evidence.Name, s.evidence.NewName); err != nil {
		return err
	}
	s.noteMilestones()
	if s.reaper != nil {
		return s.reaper.check()
	}
	return nil
}

// noteMilestones puts the milestones after the baseline on the timeline.
func (s *Scenario) noteMilestones() {
	e := s.evidence
	if len(e.Before.Nodes) == 0 {
		return
	}
	node, replaced := e.NewNode()
	for _, milestone := range []struct {
		reached bool
		text    string
	}{
		{e.Asked(), "the kubelet asked for a certificate"},
		{e.OldNode().Gone(), "the old Node went"},
		{e.PodsCleared(), "the last old pod went"},
		{e.Approved(), "the certificate was approved"},
		{replaced, "a new Node registered"},
		{replaced && node.Ready, "the new Node is Ready"},
	} {
		if milestone.reached && !s.noted[milestone.text] {
			s.noted[milestone.text] = true
			s.t.Step("seen: %s", milestone.text)
		}
	}
}

// await reports whether the condition came true within the named interval.
func (s *Scenario) await(ctx context.Context, interval string, condition func(history.Evidence) bool) (bool, error) {
	err := poll.Until(ctx, s.t.Interval(interval), 0, func() (bool, error) {
		err := s.refresh()
		return err == nil && condition(s.evidence), err
	})
	if !errors.Is(err, poll.ErrTimeUp) {
		return err == nil, err
	}
	err = s.catchUp(ctx)
	return err == nil && condition(s.evidence), err
}

// require is await for a premise.
func (s *Scenario) require(ctx context.Context, interval, what string, condition func(history.Evidence) bool) error {
	met, err := s.await(ctx, interval, condition)
	if err != nil {
		return fmt.Errorf("waiting for %s: %w", what, err)
	}
	if !met {
		return fmt.Errorf("waited %s (%s) in vain for %s; %s has the last state seen", s.t.Interval(interval).Timeout, interval, what, evidenceFile)
	}
	return nil
}

func holds(rule history.Rule) func(history.Evidence) bool {
	return func(e history.Evidence) bool { return len(rule(e)) == 0 }
}
