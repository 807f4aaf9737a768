package bootstrap

import (
	"fmt"
	"slices"

	"github.com/aftermath-e2e/aftermath/internal/harness"
	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
)

// Log is what the subject printed, run by run.
func (b Baseline) Log() string {
	return logOf("the undisturbed run", b.Run) + logOf("the second run", b.Rerun) + b.Recovery.log()
}

// Log is what the subject printed, run by run.
func (c Crash) Log() string {
	return logOf("the first try", c.Run) + c.Recovery.log() + logOf("the retry", c.Retry)
}

func (r *Recovery) log() string {
	if r == nil {
		return ""
	}
	return logOf("the recovery", r.Run)
}

func logOf(name string, run trace.Record) string {
	if run.Took == 0 {
		return ""
	}
	if run.Landing != nil {
		name += ", hit " + run.Landing.Where + ","
	}
	return fmt.Sprintf("=== %s %s\n%s\n", name, run.Ending(), run.Output)
}

// withoutDigests keeps hashes out of the evidence, since a short secret could be guessed from one.
func withoutDigests(run trace.Record) trace.Record {
	run.KeepBefore, run.KeepAfter, run.Stages = nil, nil, slices.Clone(run.Stages)
	for i := range run.Stages {
		run.Stages[i].Keep = nil
	}
	return run
}

// SaveEvidence leaves out the end states, which hold hashes too.
func (b Baseline) SaveEvidence(t *harness.Trial) {
	b.Ends, b.OtherSteps, b.Run, b.Rerun = nil, nil, withoutDigests(b.Run), withoutDigests(b.Rerun)
	t.Retell(b.Story())
	t.Save("output.log", []byte(b.Log()))
	t.SaveJSON("scenario.json", b)
}

// Outcomes lists the crashes that say something about one requirement.
func (c Crashes) Outcomes(b Baseline, judge func(Baseline, Crash) *Findings) []sweep.Outcome {
	var outcomes []sweep.Outcome
	for _, crash := range c.Tried {
		outcome := sweep.Outcome{Point: crash.Point.Point, Error: crash.Error, SaveEvidence: func(t *harness.Trial) {
			crash := crash
			crash.Run, crash.Retry = withoutDigests(crash.Run), withoutDigests(crash.Retry)
			t.Retell(crash.Story())
			t.Save("output.log", []byte(crash.Log()))
			t.SaveJSON("scenario.json", crash)
		}}
		if crash.Error == "" {
			outcome.Findings = judge(b, crash)
		}
		if outcome.Error != "" || outcome.Findings != nil {
			outcomes = append(outcomes, outcome)
		}
	}
	return outcomes
}
