package rotation

import (
	"context"
	"fmt"
	"time"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/family/rotation/history"
	"github.com/aftermath-e2e/aftermath/internal/harness"
)

const evidenceFile = "history.json"

// Evidence returns what was known at the last look.
func (s *Site) Evidence() history.Evidence { return s.evidence }

// Look applies a rule to all that the watches have seen since the baseline.
func (s *Site) Look(rule history.Rule) harness.Look {
	return func(ctx context.Context) ([]residue.Item, error) {
		if err := s.catchUp(ctx); err != nil {
			return nil, err
		}
		return rule(s.evidence), nil
	}
}

func (s *Site) catchUp(ctx context.Context) error {
	if err := s.recorder.CatchUp(ctx, s.t.Interval("wait-node").Timeout, s.evidence.Name, s.evidence.NewName); err != nil {
		return err
	}
	return s.refresh()
}

func (s *Site) refresh() (err error) {
	if s.evidence.After, err = s.recorder.Record(s.evidence.Name, s.evidence.NewName); err != nil {
		return err
	}
	s.narrate()
	if s.reaper != nil {
		return s.reaper.check()
	}
	return nil
}

// narrate puts the milestones after the baseline on the timeline.
func (s *Site) narrate() {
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
		if milestone.reached && !s.narrated[milestone.text] {
			s.narrated[milestone.text] = true
			s.t.Step("seen: %s", milestone.text)
		}
	}
}

// await reports whether the condition came true within the named interval.
func (s *Site) await(ctx context.Context, interval string, condition func(history.Evidence) bool) (bool, error) {
	within := s.t.Interval(interval)
	for deadline := time.Now().Add(within.Timeout); ; {
		late := time.Now().After(deadline)
		err := s.refresh()
		if err == nil && late {
			err = s.catchUp(ctx)
		}
		if err != nil {
			return false, err
		}
		if met := condition(s.evidence); met || late {
			return met, nil
		}
		select {
		case <-ctx.Done():
			return false, context.Cause(ctx)
		case <-time.After(within.Poll):
		}
	}
}

// require is await for a premise.
func (s *Site) require(ctx context.Context, interval, what string, condition func(history.Evidence) bool) error {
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

func broken(rule history.Rule) func(history.Evidence) bool {
	return func(e history.Evidence) bool { return len(rule(e)) > 0 }
}
