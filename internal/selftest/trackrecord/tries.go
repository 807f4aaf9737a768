package trackrecord

import "github.com/aftermath-e2e/aftermath/internal/report"

// Run runs the suite on one release. Tries count from 1. An error ends them.
type Run func(try int) (*report.Report, error)

// TryFaulty runs the faulty release until the fault shows, or the tries are used up.
func (e Entry) TryFaulty(run Run) (outcome Outcome, err error) {
	for try := 1; try <= e.Tries && !outcome.ShowsFault(); try++ {
		result, err := run(try)
		if err != nil {
			return Outcome{}, err
		}
		outcome = e.JudgeFaulty(result)
	}
	return outcome, nil
}

// TryFixed gives the worst outcome of the fixed release's tries.
func (e Entry) TryFixed(run Run, faulty Outcome) (Outcome, error) {
	worst := Outcome{Status: report.Passed}
	for try := 1; try <= e.Tries && worst.ShowsFix(); try++ {
		result, err := run(try)
		if err != nil {
			return Outcome{}, err
		}
		if outcome := e.JudgeFixed(result, faulty); outcome.Status != report.Passed {
			worst = outcome
		}
	}
	return worst, nil
}
