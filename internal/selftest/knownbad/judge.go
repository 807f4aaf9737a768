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
	finding, found := p.expectedFinding(bad)
	switch {
	case !found:
		result.Reason = fmt.Sprintf("it did not fail with residue matching %q: %s", p.Reason, p.outcomes(bad))
	case !p.passes(sound):
		result.Reason = fmt.Sprintf("the sound subject (%s) did not pass: %s", p.SoundSubject, p.outcomes(sound))
	default:
		result.Caught, result.Reason = true, finding
	}
	return result
}

func (p Proof) expectedFinding(r *report.Report) (string, bool) {
	for _, result := range r.Results {
		if result.Requirement != p.Requirement || result.Status != report.Failed || (!p.Case.IsZero() && !p.Case.MatchString(result.Case)) {
			continue
		}
		for _, finding := range result.Residue {
			if line := string(finding.Kind) + " " + finding.Description; p.Reason.MatchString(line) {
				return line, true
			}
		}
	}
	return "", false
}

func (p Proof) passes(r *report.Report) bool {
	passed := false
	for _, result := range r.Results {
		if result.Requirement != p.Requirement || result.Status == report.Skipped || result.Status == report.NotRun {
			continue
		}
		if result.Status != report.Passed {
			return false
		}
		passed = true
	}
	return passed && len(r.Problems) == 0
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
