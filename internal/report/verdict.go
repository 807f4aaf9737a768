package report

import (
	"cmp"
	"slices"

	"github.com/aftermath-e2e/aftermath/internal/catalogue"
)

// Record is a result, and the deviations that could have applied to it.
type Record struct {
	Result
	Expected []Deviation
}

// The exit codes of a run.
const (
	ExitPassed    = 0
	ExitFailed    = 1
	ExitNotJudged = 2
)

// Conclude fills in the results and all that follows from them. Cluster must be set.
func (r *Report) Conclude(records []Record, configured []Deviation, required []catalogue.ID) {
	r.FormatVersion, r.Results = FormatVersion, []Result{}
	for _, record := range records {
		r.Results = append(r.Results, record.Result)
	}
	slices.SortStableFunc(r.Results, func(a, b Result) int {
		return cmp.Compare(catalogue.Index(a.Requirement), catalogue.Index(b.Requirement))
	})

	r.Verdict = r.verdictOn(catalogue.All())
	for _, family := range catalogue.Families() {
		r.Families = append(r.Families, r.describeFamily(family))
	}
	r.Unmet = nil
	for _, id := range required {
		if !r.passed(id) {
			r.Unmet = AddOnce(r.Unmet, string(id))
		}
	}
	r.StaleDeviations = r.staleDeviations(records, configured)
}

// Count counts the results that have one of the statuses.
func (r *Report) Count(statuses ...Status) int {
	count := 0
	for _, result := range r.Results {
		if slices.Contains(statuses, result.Status) {
			count++
		}
	}
	return count
}

// ExitCode is how the run ends. A baseline excuses the failures and errors that
// it has too, but no fault of the run itself, and nothing that was required.
func (r *Report) ExitCode() int {
	failures, unjudged := r.Count(Failed), r.Count(Error)
	if r.Baseline != nil {
		failures, unjudged = r.Baseline.Regressions(), 0
	}
	switch {
	case failures > 0:
		return ExitFailed
	case r.NothingJudged():
		return ExitNotJudged
	case len(r.Unmet) > 0:
		return ExitFailed
	case unjudged > 0 || len(r.Problems) > 0:
		return ExitNotJudged
	default:
		return ExitPassed
	}
}

// NothingJudged reports a run with nothing to show. An embedder's specs count only
// if they alone were selected, so that they cannot hide skipped requirements.
func (r *Report) NothingJudged() bool {
	if r.Count(NotRun) == len(r.Results) {
		return !slices.ContainsFunc(r.OtherSpecs, func(spec OtherSpec) bool { return spec.Status != Skipped })
	}
	return r.Count(Passed, Failed, Deviated) == 0
}

func (r Result) judged() bool {
	return slices.Contains(judgedStatuses, r.Status)
}

// counts leaves out a case that did not run for an OS that the cluster lacks.
func (r *Report) counts(result Result) bool {
	lacksOS := result.OS != "" && len(r.Cluster.OperatingSystems) > 0 && !slices.Contains(r.Cluster.OperatingSystems, result.OS)
	return !lacksOS || (result.Status != Skipped && result.Status != NotRun)
}

func (r *Report) resultsOf(id catalogue.ID) []Result {
	return slices.DeleteFunc(slices.Clone(r.Results), func(result Result) bool {
		return result.Requirement != id || !r.counts(result)
	})
}

func (r *Report) passed(id catalogue.ID) bool {
	results := r.resultsOf(id)
	return len(results) > 0 && !slices.ContainsFunc(results, func(result Result) bool { return result.Status != Passed })
}

// verdictOn rests on the core requirements, or on all if none is core.
func (r *Report) verdictOn(requirements []catalogue.Requirement) Verdict {
	hasCore := slices.ContainsFunc(requirements, func(requirement catalogue.Requirement) bool { return requirement.Level == catalogue.Core })
	verdict := Conformant
	if len(r.Problems) > 0 {
		verdict = Partial
	}
	for _, requirement := range requirements {
		if slices.ContainsFunc(r.resultsOf(requirement.ID), func(result Result) bool { return result.Status == Error }) {
			verdict = Partial
		}
		if (hasCore && requirement.Level != catalogue.Core) || r.passed(requirement.ID) {
			continue
		}
		if slices.ContainsFunc(r.resultsOf(requirement.ID), func(result Result) bool {
			return result.Status == Failed || result.Status == Deviated
		}) {
			return Nonconformant
		}
		verdict = Partial
	}
	return verdict
}

func (r *Report) describeFamily(name catalogue.Family) Family {
	members := slices.DeleteFunc(catalogue.All(), func(requirement catalogue.Requirement) bool { return requirement.Family != name })
	family := Family{Name: name, Verdict: r.verdictOn(members)}
	for _, requirement := range members {
		for _, result := range r.resultsOf(requirement.ID) {
			if result.judged() {
				family.Subjects = AddOnce(family.Subjects, result.subjectLabel())
				family.OperatingSystems = AddOnce(family.OperatingSystems, cmp.Or(result.OS, "linux"))
			}
		}
	}
	return family
}

// staleDeviations lists those that matched nothing although every case that
// they could apply to was judged.
func (r *Report) staleDeviations(records []Record, configured []Deviation) []Deviation {
	candidates := slices.Clone(configured)
	for _, record := range records {
		for _, deviation := range record.Expected {
			candidates = AddOnce(candidates, deviation)
		}
	}
	return slices.DeleteFunc(candidates, func(deviation Deviation) bool {
		tried := false
		for _, record := range records {
			if string(record.Requirement) != deviation.Requirement || !r.counts(record.Result) {
				continue
			}
			if slices.Contains(record.Deviations, deviation) || (!record.judged() && slices.Contains(record.Expected, deviation)) {
				return true
			}
			tried = tried || record.judged()
		}
		return !tried
	})
}

// AddOnce appends a value that the list lacks.
func AddOnce[T comparable](list []T, value T) []T {
	if slices.Contains(list, value) {
		return list
	}
	return append(list, value)
}
