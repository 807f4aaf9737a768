package trackrecord

import (
	"fmt"
	"slices"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/report"
)

// Outcome is what one run says of an entry's fault.
type Outcome struct {
	// Status is Failed only if the fault itself showed. A failure for another
	// reason is an Error, since it says nothing of the fault.
	Status report.Status
	// Detail is the text that matched the entry's reason, or what happened in its place.
	Detail string

	// subject and name are those of the case in which the fault showed.
	subject, name string
}

// ShowsFault is what the faulty release must do.
func (o Outcome) ShowsFault() bool { return o.Status == report.Failed }

// ShowsFix is what the fixed release must do. It may deviate in ways that are not the entry's fault.
func (o Outcome) ShowsFix() bool { return o.Status == report.Passed || o.Status == report.Deviated }

// JudgeFaulty judges a run on the faulty release, which has no deviations.
func (e Entry) JudgeFaulty(run *report.Report) Outcome {
	candidates := e.results(run, report.Failed)
	if e.Fixed == nil {
		candidates = slices.DeleteFunc(candidates, e.hasOtherCause)
	}
	if outcome, found := e.findFault(candidates); found {
		return outcome
	}
	return e.worst(run)
}

// hasOtherCause stands in for a fixed release: a cleanup that fails for any reason leaves the same things.
func (e Entry) hasOtherCause(result report.Result) bool {
	result.Residue = slices.DeleteFunc(slices.Clone(result.Residue), func(finding report.Finding) bool { return finding.Kind != residue.Outcome })
	_, reported := e.findFault([]report.Result{result})
	return len(result.Residue) > 0 && !reported
}

// JudgeFixed judges a run on the fixed release, where a built-in deviation must not hide the fault.
func (e Entry) JudgeFixed(run *report.Report, faulty Outcome) Outcome {
	if outcome, found := e.findFault(e.results(run, report.Failed, report.Deviated)); found {
		return outcome
	}
	outcome := e.worst(run)
	// Other cases may pass on the faulty release too.
	for _, result := range e.results(run, report.Skipped) {
		if outcome.ShowsFix() && faulty.ShowsFault() && result.Subject == faulty.subject && result.Case == faulty.name {
			return Outcome{Status: report.Skipped, Detail: describe(result)}
		}
	}
	return outcome
}

func (e Entry) findFault(results []report.Result) (Outcome, bool) {
	for _, result := range results {
		var texts []string
		for _, finding := range result.Residue {
			texts = append(texts, string(finding.Kind)+" "+finding.Description, finding.Description)
		}
		texts = append(texts, result.Reason)
		if i := slices.IndexFunc(texts, e.Reason.MatchString); i >= 0 {
			return Outcome{Status: report.Failed, Detail: texts[i], subject: result.Subject, name: result.Case}, true
		}
	}
	return Outcome{}, false
}

// worst sums up a run in which the fault did not show. Skips count last, since a run of one point always has one.
func (e Entry) worst(run *report.Report) Outcome {
	if failed := e.results(run, report.Failed); len(failed) > 0 {
		return Outcome{Status: report.Error, Detail: "it failed for another reason: " + describe(failed[0])}
	}
	if len(run.Problems) > 0 {
		return Outcome{Status: report.Error, Detail: run.Problems[0]}
	}
	for _, status := range []report.Status{report.Error, report.Deviated, report.Passed, report.Skipped} {
		if results := e.results(run, status); len(results) > 0 {
			return Outcome{Status: status, Detail: describe(results[0])}
		}
	}
	return Outcome{Status: report.NotRun, Detail: "no case ran"}
}

func (e Entry) results(run *report.Report, statuses ...report.Status) []report.Result {
	return slices.DeleteFunc(slices.Clone(run.Results), func(result report.Result) bool {
		return result.Requirement != e.Requirement || !slices.Contains(statuses, result.Status)
	})
}

func describe(result report.Result) string {
	switch {
	case len(result.Residue) > 0:
		return fmt.Sprintf("%s: %s %s", result.Title(), result.Residue[0].Kind, result.Residue[0].Description)
	case result.Reason != "":
		return result.Title() + ": " + result.Reason
	default:
		return result.Title()
	}
}
