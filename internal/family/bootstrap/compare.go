package bootstrap

import (
	"context"
	"slices"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
)

const firstRuns = 3

// compare sets each crash's departures from the undisturbed end state. Runs can agree by
// chance, so it makes further ones while a retry that worked stands to be blamed.
func (r *Runner) compare(ctx context.Context, b Baseline, pace sweep.Pace, crashes []Crash) (*sweep.Expectation, error) {
	for ends := slices.Clone(b.Ends); ; {
		expected, blamed := sweep.Learn(ends...), make([]bool, len(crashes))
		for i := range crashes {
			c := &crashes[i]
			c.Departures, c.Stranded = expected.Differences(c.end)
			blamed[i] = r.needsCertainty(b, *c, len(ends))
		}
		further := furtherRuns(len(ends), blamed)
		if len(further) == 0 {
			return expected, nil
		}
		r.Trial.Step("running %s undisturbed %d times in all, before blaming it", r.Name, len(ends)+len(further))
		type ending struct {
			end sweep.Run
			err error
		}
		for _, run := range sweep.Try(ctx, pace, further, func(earlier int, _ func()) ending {
			_, end, err := r.runAgain(ctx, earlier, len(b.Changes) > 0)
			return ending{end, err}
		}) {
			if run.err != nil {
				return nil, run.err
			}
			ends = append(ends, run.end)
		}
	}
}

// needsCertainty reports whether a crash's departures are worth more undisturbed runs than those made.
func (r *Runner) needsCertainty(b Baseline, c Crash, made int) bool {
	if c.Error != "" || len(residue.Untolerated(c.Departures, r.Tolerated())) == 0 {
		return false
	}
	failure := r.retryFailure(b, c)
	// Where the retry's own failure settles the verdict, more runs only shorten a list.
	settled := made >= firstRuns && anyUnexcused(residue.Untolerated(failure, r.Tolerated()), slices.Concat(r.Expected, r.Deviations(b.Version)))
	return len(failure) == 0 || len(c.Unready) == 0 && !settled
}

// furtherRuns gives, for each run of the next round, how many came before it. A third
// run shows most of what varies. Ten miss a choice between two orders once in 512 times.
// A flaw fails points that follow one another; scattered ones may show a rarer chance.
func furtherRuns(made int, blamed []bool) (earlier []int) {
	const round, most, scattered = 10, 50, 4
	stretches := 0
	for i := range blamed {
		if blamed[i] && (i == 0 || !blamed[i-1]) {
			stretches++
		}
	}
	wanted := made
	switch {
	case stretches == 0:
	case made < firstRuns:
		wanted = firstRuns
	case made < round:
		wanted = round
	case stretches >= scattered:
		wanted = min(made+round, most, len(blamed)/2)
	}
	for run := made; run < wanted; run++ {
		earlier = append(earlier, run)
	}
	return earlier
}
