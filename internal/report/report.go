// Package report defines a run's results, gives the verdict on them, and writes
// them as JSON, JUnit and text.
package report

import (
	"time"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/catalogue"
)

// FormatVersion is the version of report.json.
const FormatVersion = 1

// Report is report.json.
type Report struct {
	FormatVersion int       `json:"formatVersion"`
	Verdict       Verdict   `json:"verdict"`
	Provider      string    `json:"provider"`
	SuiteVersion  string    `json:"suiteVersion"`
	Started       time.Time `json:"started"`
	Seconds       float64   `json:"seconds"`
	Cluster       Cluster   `json:"cluster"`
	// KnownBad names the subject that a known-bad run put in place of the real one.
	KnownBad string `json:"knownBad,omitempty"`
	// Binaries is the config's folder of builds to test.
	Binaries string `json:"binaries,omitempty"`
	// Warnings say where the config or the selection may not do what was meant.
	Warnings []string `json:"warnings,omitempty"`
	// Problems are failures of the run itself, outside any requirement.
	Problems []string `json:"problems,omitempty"`
	// Unmet lists the required IDs that did not pass.
	Unmet           []string    `json:"unmet,omitempty"`
	Families        []Family    `json:"families"`
	Results         []Result    `json:"results"`
	StaleDeviations []Deviation `json:"staleDeviations,omitempty"`
	Programs        []Program   `json:"programs"`
	OtherSpecs      []OtherSpec `json:"otherSpecs,omitempty"`
	// Baseline is set if the run was compared with an earlier one.
	Baseline *Comparison `json:"baseline,omitempty"`
}

// OtherSpec is a spec of an embedding suite's own. It has no part in the verdict.
type OtherSpec struct {
	Name    string  `json:"name"`
	Status  Status  `json:"status"`
	Reason  string  `json:"reason,omitempty"`
	Seconds float64 `json:"seconds"`
}

// Verdict sums up results.
type Verdict string

// The verdicts.
const (
	Conformant    Verdict = "conformant"
	Nonconformant Verdict = "nonconformant"
	Partial       Verdict = "partial"
)

// Status is the outcome of one case.
type Status string

// The statuses. Error means that the suite could not judge: the subject is not blamed.
const (
	Passed   Status = "passed"
	Failed   Status = "failed"
	Deviated Status = "deviation"
	Skipped  Status = "skipped"
	NotRun   Status = "not-run"
	Error    Status = "error"
)

// Cluster describes the cluster under test.
type Cluster struct {
	Version string `json:"version,omitempty"`
	// OperatingSystems are those of the nodes to judge.
	OperatingSystems []string `json:"operatingSystems,omitempty"`
}

// Family is the verdict on one family, and what it is a verdict on.
type Family struct {
	Name             catalogue.Family `json:"name"`
	Verdict          Verdict          `json:"verdict"`
	Subjects         []string         `json:"subjects,omitempty"`
	OperatingSystems []string         `json:"operatingSystems,omitempty"`
}

// Result is one requirement, judged on one subject in one case.
type Result struct {
	Requirement catalogue.ID    `json:"requirement"`
	Level       catalogue.Level `json:"level"`
	Subject     string          `json:"subject"`
	// SubjectVersion is empty where the suite cannot know it.
	SubjectVersion string `json:"subjectVersion,omitempty"`
	// BuiltIn marks a subject that ships with the suite, and so says nothing
	// about the user's software.
	BuiltIn bool    `json:"builtIn,omitempty"`
	Case    string  `json:"case"`
	OS      string  `json:"os,omitempty"`
	Point   *Point  `json:"point,omitempty"`
	Status  Status  `json:"status"`
	Reason  string  `json:"reason,omitempty"`
	Seconds float64 `json:"seconds"`
	// Residue is what failed the case, or what a deviation excused.
	Residue    []Finding   `json:"residue,omitempty"`
	Tolerated  []Tolerated `json:"tolerated,omitempty"`
	Deviations []Deviation `json:"deviations,omitempty"`
	Timeline   []Event     `json:"timeline,omitempty"`
	// Evidence lists files, relative to the report and with forward slashes.
	Evidence []string `json:"evidence,omitempty"`
	Rerun    string   `json:"rerun,omitempty"`
}

// Point is one cell of a crash sweep.
type Point struct {
	Stage string `json:"stage"`
	// Order is the stage's place in the undisturbed run, from 0.
	Order int    `json:"order"`
	Fault string `json:"fault"`
	// Step is what the subject had just done. It is empty for the stage's own point.
	Step string `json:"step,omitempty"`
	// Tried and Total say how many of the subject's points the run tried.
	Tried int `json:"tried,omitempty"`
	Total int `json:"total,omitempty"`
	// Failure is the same for the points that fail alike.
	Failure string `json:"failure,omitempty"`
	// Alike is set by Grouped, and counts those points.
	Alike int `json:"-"`
}

// Finding is one piece of residue in a result.
type Finding struct {
	residue.Item
	// Excused is set if a deviation matched it.
	Excused bool `json:"excused,omitempty"`
}

// Tolerated is residue that a rule allows.
type Tolerated struct {
	residue.Item
	Reason string `json:"reason"`
}

// Deviation is an expected failure.
type Deviation struct {
	Requirement string `json:"requirement"`
	Subject     string `json:"subject,omitempty"`
	Case        string `json:"case,omitempty"`
	Match       string `json:"match"`
	Reason      string `json:"reason"`
	Link        string `json:"link,omitempty"`
}

// Event is a moment in a case.
type Event struct {
	// Seconds counts from the start of the case.
	Seconds float64   `json:"seconds"`
	Kind    EventKind `json:"kind"`
	Text    string    `json:"text"`
	// Item pairs an Appeared event with its Went event.
	Item string `json:"item,omitempty"`
}

// EventKind is a sort of event.
type EventKind string

// The kinds of event.
const (
	Step     EventKind = "step"
	Fault    EventKind = "fault"
	Appeared EventKind = "appeared"
	Went     EventKind = "went"
)

// Program identifies a program that the run used.
type Program struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Origin  string `json:"origin"`
	SHA256  string `json:"sha256,omitempty"`
}
