package html

import (
	"fmt"
	"slices"

	"github.com/aftermath-e2e/aftermath/internal/catalogue"
	"github.com/aftermath-e2e/aftermath/internal/report"
)

// byGravity orders statuses as a reader should meet them.
var byGravity = []report.Status{report.Failed, report.Error, report.Deviated, report.Passed, report.Skipped, report.NotRun}

// page is a report, arranged for the template.
type page struct {
	*report.Report
	Summary []string
	Tallies []tally
	// A result is in at most one of these.
	Failures, Deviations, NotRun, Others []*entry
	Tables                               []table
	Grids                                []grid
	Changes                              []change
}

type tally struct {
	Status report.Status
	Count  int
}

// entry is a result with its place on the page.
type entry struct {
	report.Result
	Anchor string
	// Repeated means that an earlier entry fails in the same way.
	Repeated bool
	Promise  string
	Family   catalogue.Family
	Spans    []span
}

// Open reports whether the details show from the start.
func (e *entry) Open() bool { return e.Status == report.Failed || e.Status == report.Error }

func newPage(r *report.Report) page {
	p := page{Report: r, Summary: summarise(r)}
	// Points that fail alike share the first one's details.
	points, anchors := map[string]*report.Point{}, map[string]string{}
	for _, result := range report.Grouped(r.Results) {
		points[result.FailureKey()] = result.Point
	}
	var entries []*entry
	for i, result := range r.Results {
		requirement, _ := catalogue.Find(result.Requirement)
		e := &entry{Result: result, Anchor: fmt.Sprintf("result-%d", i+1), Promise: requirement.Promise, Family: requirement.Family, Spans: spans(result)}
		entries = append(entries, e)
		if key := e.FailureKey(); anchors[key] != "" {
			e.Anchor, e.Repeated = anchors[key], true
			continue
		} else if key != "" {
			e.Point, anchors[key] = points[key], e.Anchor
		}
		switch {
		case e.Point != nil && e.Point.Step != "" && e.Status == report.Passed:
			e.Anchor = "crash-points" // It has no timeline.
		case e.Open():
			p.Failures = append(p.Failures, e)
		case e.Status == report.Deviated:
			p.Deviations = append(p.Deviations, e)
		case e.Status == report.NotRun:
			p.NotRun = append(p.NotRun, e)
		default:
			p.Others = append(p.Others, e)
		}
	}
	for _, status := range byGravity {
		if count := r.Count(status); count > 0 {
			p.Tallies = append(p.Tallies, tally{status, count})
		}
	}
	p.Tables, p.Grids, p.Changes = tables(r.Families, entries), grids(entries), changes(r.Baseline, entries)
	return p
}

// change is a difference from the baseline. Anchor is empty if the run lacks the result.
type change struct {
	report.Change
	Anchor string
}

func changes(baseline *report.Comparison, entries []*entry) (all []change) {
	if baseline == nil {
		return nil
	}
	for _, c := range baseline.Changes {
		linked := change{Change: c}
		if c.Result != nil {
			linked.Anchor = entries[*c.Result].Anchor
		}
		all = append(all, linked)
	}
	return all
}

// summarise says what the verdict rests on, and what it leaves out.
func summarise(r *report.Report) []string {
	requirementsWith := func(level catalogue.Level, statuses ...report.Status) int {
		var ids []catalogue.ID
		for _, result := range r.Results {
			if result.Level == level && slices.Contains(statuses, result.Status) {
				ids = report.AddOnce(ids, result.Requirement)
			}
		}
		return len(ids)
	}

	var lines []string
	switch {
	case r.NothingJudged():
		lines = append(lines, "Nothing was judged. A skip is not a pass.")
	case r.Verdict == report.Conformant:
		lines = append(lines, "Every core requirement ran and passed.")
	case r.Verdict == report.Nonconformant:
		lines = append(lines, counted(requirementsWith(catalogue.Core, report.Failed, report.Deviated), "core requirement")+" did not hold.")
	default:
		lines = append(lines, "No core requirement failed, but this run does not show that all of them hold.")
	}
	if n := requirementsWith(catalogue.Extended, report.Failed, report.Deviated); n > 0 {
		lines = append(lines, counted(n, "extended requirement")+" did not hold, which does not lower the verdict.")
	}
	if n := r.Count(report.Error); n > 0 {
		lines = append(lines, "The suite could not judge "+counted(n, "case")+".")
	}
	return lines
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func where(entries []*entry, wanted func(*entry) bool) []*entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return !wanted(e) })
}
