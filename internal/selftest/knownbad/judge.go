package knownbad

import (
	"fmt"
	"strings"

	"github.com/aftermath-e2e/aftermath/internal/catalogue"
	"github.com/aftermath-e2e/aftermath/internal/report"
)

// FormatVersion is the version of known-bad.json.
const FormatVersion = 1

// File is known-bad.json.
type File struct {
	FormatVersion int      `json:"formatVersion"`
	Results       []Result `json:"results"`
}

// Result says whether a requirement caught a subject.
type Result struct {
	Requirement catalogue.ID `json:"requirement"`
	Subject     string       `json:"subject"`
	Caught      bool         `json:"caught"`
	// Reason is the residue that was caught, or why the proof does not count.
	Reason string `json:"reason"`
}

// Judge counts a proof only if the known-bad subject failed for the expected
// reason and the sound one passed.
func (p Proof) Judge(bad, sound *report.Report) Result {
	result := Result{Requirement: p.Requirement, Subject: p.Subject}
	finding, failedCase, found := p.expectedFinding(bad)
	switch {
	case !found:
		result.Reason = fmt.Sprintf("it did not fail with residue matching %q: %s", p.Reason, p.outcomes(bad))
	case !p.passes(sound, failedCase):
		result.Reason = fmt.Sprintf("the sound subject (%s) did not pass: %s", p.SoundSubject, p.outcomes(sound))
	default:
		result.Caught, result.Reason = true, finding
	}
	return result
}

func (p Proof) expectedFinding(r *report.Report) (line, failedCase string, found bool) {
	for _, result := range r.Results {
		if result.Requirement != p.Requirement || result.Status != report.Failed || (!p.Case.IsZero() && !p.Case.MatchString(result.Case)) {
			continue
		}
		for _, finding := range result.Residue {
			if line := string(finding.Kind) + " " + finding.Description; p.Reason.MatchString(line) {
				return line, result.Case, true
			}
		}
	}
	return "", "", false
}

// passes does not let other cases stand in for a skip of the one that failed.
func (p Proof) passes(r *report.Report, failedCase string) bool {
	passed, skipped := map[string]bool{}, map[string]bool{}
	for _, result := range r.Results {
		switch {
		case result.Requirement != p.Requirement || result.Status == report.NotRun:
		case result.Status == report.Passed:
			passed[result.Case] = true
		case result.Status == report.Skipped:
			skipped[result.Case] = true
		default:
			return false
		}
	}
	return len(passed) > 0 && (passed[failedCase] || !skipped[failedCase]) && len(r.Problems) == 0
}

func (p Proof) outcomes(r *report.Report) string {
	var outcomes []string
	for _, result := range r.Results {
		if result.Requirement == p.Requirement && result.Status != report.NotRun {
			reason, _, _ := strings.Cut(result.Reason, "\n")
			outcomes = append(outcomes, strings.TrimSpace(fmt.Sprintf("%s %s %s", result.Case, result.Status, reason)))
		}
	}
	if outcomes = append(outcomes, r.Problems...); len(outcomes) == 0 {
		return "no case ran"
	}
	return strings.Join(outcomes, "; ")
}
