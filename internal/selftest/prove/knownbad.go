package prove

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"text/tabwriter"

	"github.com/aftermath-e2e/aftermath/internal/catalogue"
	"github.com/aftermath-e2e/aftermath/internal/report"
	"github.com/aftermath-e2e/aftermath/internal/run/driver"
	"github.com/aftermath-e2e/aftermath/internal/selftest/knownbad"
)

const (
	knownBadJSON = "known-bad.json"
	// knownBadProcs lets a run's long waits overlap.
	knownBadProcs = 6
)

// KnownBad runs the requirements that match focus on their known-bad and sound subjects.
func (p Prover) KnownBad(ctx context.Context, focus *regexp.Regexp) error {
	subjects, err := knownbad.All()
	if err != nil {
		return err
	}
	proofs, runs, err := knownbad.Plan(subjects, focus)
	if err != nil {
		return err
	}

	if err := p.forget(knownBadJSON); err != nil {
		return err
	}
	reports := map[string]*report.Report{}
	for i, run := range runs {
		_, _ = fmt.Fprintf(p.Out, "[%2d/%d] %s ... ", i+1, len(runs), run.Subject)
		request := driver.Request{Focus: run.Focus, Procs: min(len(run.Focus)+1, knownBadProcs)}
		outcome, err := p.run(ctx, filepath.Join("known-bad", run.Subject), run.Setting(), request)
		if err != nil {
			return err
		}
		reports[run.Subject] = outcome
		_, _ = fmt.Fprintf(p.Out, "failed %d, passed %d, errors %d (%.0f s)\n", outcome.Count(report.Failed),
			outcome.Count(report.Passed), outcome.Count(report.Error)+len(outcome.Problems), outcome.Seconds)
	}

	file := knownbad.File{FormatVersion: knownbad.FormatVersion}
	for _, proof := range proofs {
		file.Results = append(file.Results, proof.Judge(reports[proof.Subject], reports[proof.SoundSubject]))
	}
	slices.SortStableFunc(file.Results, func(a, b knownbad.Result) int {
		return catalogue.Index(a.Requirement) - catalogue.Index(b.Requirement)
	})
	if err := writeJSON(p.Settings.Artifacts, knownBadJSON, file); err != nil {
		return err
	}
	return p.showCatches(file.Results)
}

func (p Prover) showCatches(results []knownbad.Result) error {
	table := tabwriter.NewWriter(p.Out, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "\nREQUIREMENT\tSUBJECT\tCAUGHT\tREASON")
	tried, missed := map[catalogue.ID]bool{}, map[catalogue.ID]bool{}
	for _, result := range results {
		tried[result.Requirement] = true
		if result.Caught {
			_, _ = fmt.Fprintf(table, "%s\t%s\tyes\t%.100s\n", result.Requirement, result.Subject, result.Reason)
		} else {
			missed[result.Requirement] = true
			_, _ = fmt.Fprintf(table, "%s\t%s\tNO\t%s\n", result.Requirement, result.Subject, result.Reason)
		}
	}
	_, _ = fmt.Fprintf(table, "\n%d of %d requirements caught their known-bad subjects.\n", len(tried)-len(missed), len(tried))
	if err := table.Flush(); err != nil || len(missed) == 0 {
		return err
	}
	return ErrNotShown
}
