package report

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/onsi/ginkgo/v2/reporters"
)

// The reports' names in the artifacts folder.
const (
	JSONFile  = "report.json"
	JUnitFile = "junit_aftermath.xml"
	HTMLFile  = "report.html"
)

// Read opens a report.json.
func Read(path string) (*Report, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, content)
}

// Parse is Read for a file's content.
func Parse(path string, content []byte) (*Report, error) {
	var r Report
	if err := json.Unmarshal(content, &r); err != nil {
		return nil, fmt.Errorf("%s is no %s: %w", path, JSONFile, err)
	}
	if r.Results == nil && r.FormatVersion <= FormatVersion {
		return nil, fmt.Errorf("%s is no %s: it has no results", path, JSONFile)
	}
	if r.FormatVersion != FormatVersion {
		return nil, fmt.Errorf("%s has formatVersion %d, and this release reads %d", path, r.FormatVersion, FormatVersion)
	}
	for _, result := range r.Results {
		if !result.judged() && !slices.Contains(unjudgedStatuses, result.Status) {
			return nil, fmt.Errorf("%s gives %s the unknown status %q", path, result.Title(), result.Status)
		}
	}
	return &r, nil
}

// WriteJSON writes report.json.
func WriteJSON(w io.Writer, r *Report) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}

// WriteJUnit writes one test case for each result. JUnit has no word for a
// deviation, so it appears as skipped and never as passed.
func WriteJUnit(w io.Writer, r *Report) error {
	suite := reporters.JUnitTestSuite{Name: "Aftermath", Time: r.Seconds, Timestamp: r.Started.Format(time.RFC3339)}
	add := func(name, class string, status Status, seconds float64, message, detail string) {
		test := reporters.JUnitTestCase{Name: name, Classname: class, Status: string(status), Time: seconds}
		switch status {
		case Failed:
			suite.Failures++
			test.Failure = &reporters.JUnitFailure{Type: string(status), Message: message, Description: detail}
		case Error:
			suite.Errors++
			test.Error = &reporters.JUnitError{Type: string(status), Message: message, Description: detail}
		case Skipped, NotRun, Deviated:
			suite.Skipped++
			test.Skipped = &reporters.JUnitSkipped{Message: string(status) + ": " + detail}
		}
		suite.Tests++
		suite.TestCases = append(suite.TestCases, test)
	}
	for _, result := range r.Results {
		add(Title(result.Requirement, result.Subject, result.Case), string(result.Requirement),
			result.Status, result.Seconds, result.Reason, Describe(result, "."))
	}
	for _, spec := range r.OtherSpecs {
		add(spec.Name, "other", spec.Status, spec.Seconds, spec.Reason, spec.Reason)
	}
	for _, id := range r.Unmet {
		add(id+" is required", "suite", Failed, 0, "required, and not passed", "")
	}
	for _, problem := range r.Problems {
		add("the run itself", "suite", Error, 0, problem, problem)
	}
	if r.Baseline != nil && r.Baseline.Regressions() > 0 {
		add("no worse than the baseline", "suite", Failed, 0, r.Baseline.Headline(), r.Baseline.Summary(r))
	}
	if r.ExitCode() != ExitPassed && suite.Failures+suite.Errors == 0 {
		add("the run itself", "suite", Error, 0, "nothing was judged", "")
	}

	if _, err := io.WriteString(w, xml.Header); err != nil {
		return err
	}
	encoder := xml.NewEncoder(w)
	encoder.Indent("", "  ")
	return encoder.Encode(reporters.JUnitTestSuites{
		Tests: suite.Tests, Disabled: suite.Skipped, Errors: suite.Errors, Failures: suite.Failures, Time: suite.Time,
		TestSuites: []reporters.JUnitTestSuite{suite},
	})
}
