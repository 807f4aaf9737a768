package bootstrap

import (
	"cmp"
	"slices"

	"github.com/aftermath-e2e/aftermath/internal/harness"
	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
	"github.com/aftermath-e2e/aftermath/internal/report"
)

// Story lays the runs end to end, for the report's timeline.
func (b Baseline) Story() harness.Story {
	var s story
	s.add("first run", b.Run)
	s.add("second run", b.Rerun)
	s.addRecovery(b.Recovery)
	return harness.Story(s)
}

// Story lays the runs end to end, for the report's timeline.
func (c Crash) Story() harness.Story {
	var s story
	if landing := c.Run.Landing; landing != nil {
		s.Events = []report.Event{{Seconds: landing.At.Seconds(), Kind: report.Fault, Text: c.Point.Name() + " landed " + landing.Where}}
	}
	s.add("first run", c.Run)
	s.addRecovery(c.Recovery)
	s.add("retry", c.Retry)
	slices.SortStableFunc(s.Events, func(a, b report.Event) int { return cmp.Compare(a.Seconds, b.Seconds) })
	return harness.Story(s)
}

type story harness.Story

func (s *story) add(name string, run trace.Record) {
	if len(run.Stages) == 0 && run.Took > 0 {
		s.Events = append(s.Events, report.Event{Seconds: s.Seconds, Kind: report.Step, Text: name})
	}
	for _, stage := range run.Stages {
		s.Events = append(s.Events, report.Event{Seconds: s.Seconds + stage.Began.Seconds(), Kind: report.Step, Text: name + ": " + stage.Name})
	}
	s.Seconds += run.Took.Seconds()
}

func (s *story) addRecovery(recovery *Recovery) {
	if recovery != nil {
		s.add("recovery", recovery.Run)
	}
}
