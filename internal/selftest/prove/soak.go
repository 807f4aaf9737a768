package prove

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"text/tabwriter"

	"github.com/aftermath-e2e/aftermath/internal/catalogue"
	"github.com/aftermath-e2e/aftermath/internal/report"
	"github.com/aftermath-e2e/aftermath/internal/run/driver"
)

const (
	soakJSON = "soak.json"
	// loadedEvery puts three of ten rounds under load.
	loadedEvery = 3
)

type soakFile struct {
	FormatVersion int        `json:"formatVersion"`
	Rounds        int        `json:"rounds"`
	Requirements  []soakRate `json:"requirements"`
}

type soakRate struct {
	Requirement catalogue.ID `json:"requirement"`
	// Steady counts the rounds that gave the usual status for all its results, and no error.
	Steady int `json:"steady"`
}

// Soak repeats the suite in random order, and fails unless every round passes,
// with the same status for every result.
func (p Prover) Soak(ctx context.Context, focus []string, rounds int) error {
	if err := p.forget(soakJSON); err != nil {
		return err
	}
	var reports []*report.Report
	troubled := false
	for round := 1; round <= rounds; round++ {
		loaded := round%loadedEvery == 0
		_, _ = fmt.Fprintf(p.Out, "Round %d of %d (seed %d, under load: %t) ... ", round, rounds, round, loaded)
		roundContext, unload := context.WithCancel(ctx)
		if loaded {
			loadAllCores(roundContext)
		}
		outcome, err := p.run(ctx, filepath.Join("soak", fmt.Sprint(round)), "",
			driver.Request{Focus: focus, GinkgoArgs: []string{"--randomize-all", fmt.Sprintf("--seed=%d", round)}})
		unload()
		if err != nil {
			return err
		}
		_, _ = fmt.Fprintf(p.Out, "exit code %d (%.0f s)\n", outcome.ExitCode(), outcome.Seconds)
		troubled = troubled || outcome.ExitCode() != report.ExitPassed
		reports = append(reports, outcome)
	}

	file := soakFile{FormatVersion: 1, Rounds: rounds, Requirements: steadiness(reports)}
	table := tabwriter.NewWriter(p.Out, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "\nREQUIREMENT\tSTEADY ROUNDS")
	for _, rate := range file.Requirements {
		troubled = troubled || rate.Steady < rounds
		_, _ = fmt.Fprintf(table, "%s\t%d of %d\n", rate.Requirement, rate.Steady, rounds)
	}
	_, _ = fmt.Fprintf(table, "\n%d of %d requirements were judged in some round.\n", len(file.Requirements), len(catalogue.All()))
	_ = table.Flush()
	if err := writeJSON(p.Settings.Artifacts, soakJSON, file); err != nil || !troubled {
		return err
	}
	return ErrNotShown
}

func steadiness(reports []*report.Report) []soakRate {
	var rates []soakRate
	for _, requirement := range catalogue.All() {
		roundsWith, ran, steady := map[string]int{}, false, 0
		for _, round := range reports {
			var outcomes []string
			sound := true
			for _, result := range round.Results {
				if result.Requirement == requirement.ID && result.Status != report.NotRun {
					outcomes = append(outcomes, result.Title()+string(result.Status))
					// One that is only ever skipped has shown no steadiness.
					ran, sound = ran || result.Status != report.Skipped, sound && result.Status != report.Error
				}
			}
			if slices.Sort(outcomes); sound && len(outcomes) > 0 {
				key := fmt.Sprintf("%q", outcomes)
				roundsWith[key]++
				steady = max(steady, roundsWith[key])
			}
		}
		if ran {
			rates = append(rates, soakRate{Requirement: requirement.ID, Steady: steady})
		}
	}
	return rates
}

func loadAllCores(ctx context.Context) {
	for range runtime.GOMAXPROCS(0) {
		go func() {
			for ctx.Err() == nil {
				continue
			}
		}()
	}
}
