package report

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"github.com/aftermath-e2e/aftermath/internal/catalogue"
)

// Comparison says how a run differs from an earlier one, its baseline.
type Comparison struct {
	// File is where the baseline was read from. The next four describe its run.
	File         string    `json:"file"`
	Provider     string    `json:"provider"`
	SuiteVersion string    `json:"suiteVersion"`
	Started      time.Time `json:"started"`
	Cluster      Cluster   `json:"cluster"`
	// Changes has the regressions first.
	Changes   []Change `json:"changes"`
	Unchanged int      `json:"unchanged"`
}

// Change is one result that differs from the baseline's.
type Change struct {
	Direction   Direction    `json:"direction"`
	Requirement catalogue.ID `json:"requirement"`
	Subject     string       `json:"subject"`
	Case        string       `json:"case"`
	// Before or After is empty if that run has no such result.
	Before Status `json:"before,omitempty"`
	After  Status `json:"after,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Findings are those that the baseline's result lacks.
	Findings []Finding `json:"findings,omitempty"`
	// Result is the index of the run's result that shows the change best, if it has one.
	Result *int `json:"result,omitempty"`
}

// Direction is a sort of change.
type Direction string

// The directions. The first two are regressions.
const (
	Worse          Direction = "worse"
	NoLongerJudged Direction = "no-longer-judged"
	// Different is a failure that has grown at crash points which were failing already.
	Different   Direction = "different"
	Better      Direction = "better"
	NewlyJudged Direction = "newly-judged"
)

var directions = []Direction{Worse, NoLongerJudged, Different, Better, NewlyJudged}

// IsRegression reports whether a change in this direction fails a comparison.
func (d Direction) IsRegression() bool { return d == Worse || d == NoLongerJudged }

// Regressions counts the changes that fail the comparison.
func (c *Comparison) Regressions() int {
	count := 0
	for _, change := range c.Changes {
		if change.Direction.IsRegression() {
			count++
		}
	}
	return count
}

// Compare tells what has changed since a baseline, which was read from file.
func Compare(file string, baseline, run *Report) *Comparison {
	c := &Comparison{
		File: file, Provider: baseline.Provider, SuiteVersion: baseline.SuiteVersion, Started: baseline.Started, Cluster: baseline.Cluster,
		Changes: []Change{},
	}
	before, after := groupResults(baseline), groupResults(run)
	var keys []resultKey
	for _, result := range slices.Concat(run.Results, baseline.Results) {
		keys = AddOnce(keys, keyOf(result))
	}
	for _, key := range keys {
		change := compareResults(before[key], after[key])
		if change.Direction == "" {
			if after[key].gravest(judgedStatuses...) != nil {
				c.Unchanged++
			}
			continue
		}
		change.Requirement, change.Subject, change.Case = key.requirement, key.subject, key.name
		if len(after[key]) == 0 {
			// A spec that ends before its crash points or variants has one result under its own name.
			change.show(standIn(run, before, key))
		}
		c.Changes = append(c.Changes, change)
	}
	slices.SortStableFunc(c.Changes, func(a, b Change) int {
		return cmp.Compare(slices.Index(directions, a.Direction), slices.Index(directions, b.Direction))
	})
	return c
}

// judgedStatuses go from the gravest to the best, as do unjudgedStatuses.
var (
	judgedStatuses   = []Status{Failed, Deviated, Passed}
	unjudgedStatuses = []Status{Error, NotRun, Skipped}
)

func compareResults(before, after resultGroup) (change Change) {
	was, is := before.gravest(judgedStatuses...), after.gravest(judgedStatuses...)
	if shown := cmp.Or(was, before.gravest(unjudgedStatuses...)); shown != nil {
		change.Before = shown.Status
	}
	// lost is a way of not being judged that the baseline's result did not have.
	lost := after.gravest(slices.DeleteFunc(slices.Clone(unjudgedStatuses), func(s Status) bool { return before.gravest(s) != nil })...)
	findings, first, spread := newFindings(before, after)

	switch {
	case is != nil && is.Status == Failed && change.Before != Failed, is != nil && is.Status == Deviated && change.Before == Passed:
		change.Direction, change.Findings = Worse, findings
		change.show(cmp.Or(first, is))
	case spread:
		change.Direction, change.Findings = Worse, findings
		change.show(first)
	case was != nil && (is == nil || lost != nil):
		change.Direction = NoLongerJudged
		change.show(cmp.Or(lost, after.gravest(unjudgedStatuses...)))
	case lost != nil && lost.Status == Error:
		change.Direction = Worse
		change.show(lost)
	case is == nil:
	case was == nil:
		change.Direction = NewlyJudged
		change.show(is)
	case is.Status != was.Status:
		change.Direction = Better
		change.show(is)
	case len(findings) > 0:
		change.Direction, change.Findings = Different, findings
		change.show(first)
	}
	return change
}

func (c *Change) show(result *numberedResult) {
	if result != nil {
		c.After, c.Reason, c.Result = result.Status, result.Reason, &result.index
	}
}

// standIn finds the result that says why a run lacks another one.
func standIn(run *Report, before map[resultKey]resultGroup, key resultKey) *numberedResult {
	for i, result := range run.Results {
		if result.Requirement == key.requirement && result.Subject == key.subject && !result.judged() && before[keyOf(result)] == nil {
			return &numberedResult{result, i}
		}
	}
	return nil
}

// resultKey names a result in every run. It has no version in it, so that two releases can be compared.
type resultKey struct {
	requirement   catalogue.ID
	subject, name string
}

const (
	crashPoints = "crash points"
	// otherPoints is the case that stands for the rest when a run tries just one point.
	otherPoints = "other-points"
)

// kubeletRelease is part of the name of a case on Windows.
var kubeletRelease = regexp.MustCompile(`, kubelet v[^,]*`)

func keyOf(result Result) resultKey {
	key := resultKey{result.Requirement, result.Subject, kubeletRelease.ReplaceAllString(result.Case, "")}
	if result.Point != nil || result.Case == otherPoints {
		key.name = crashPoints
	}
	return key
}

type numberedResult struct {
	Result
	index int
}

// resultGroup holds the results that count as one.
type resultGroup []numberedResult

func groupResults(r *Report) map[resultKey]resultGroup {
	groups := map[resultKey]resultGroup{}
	for i, result := range r.Results {
		if result.Case == otherPoints {
			result.Status = NotRun // so that a point which the baseline skipped does not excuse it
		}
		key := keyOf(result)
		groups[key] = append(groups[key], numberedResult{result, i})
	}
	return groups
}

// gravest finds a result with the earliest of the statuses that any has.
func (g resultGroup) gravest(statuses ...Status) *numberedResult {
	for _, status := range statuses {
		if i := slices.IndexFunc(g, func(result numberedResult) bool { return result.Status == status }); i >= 0 {
			return &g[i]
		}
	}
	return nil
}
