package trackrecord

import (
	"fmt"
	"strings"

	"github.com/aftermath-e2e/aftermath/internal/catalogue"
	"github.com/aftermath-e2e/aftermath/internal/report"
)

// File is track-record.json.
type File struct {
	Results []Result `json:"results"`
}

// Result is an entry in track-record.json.
type Result struct {
	Report      string         `json:"report"`
	Requirement catalogue.ID   `json:"requirement"`
	Faulty      report.Status  `json:"faulty"`
	Fixed       *report.Status `json:"fixed"`
}

// Record is how an entry's releases did.
type Record struct {
	Entry  Entry
	Faulty Outcome
	// Fixed is nil if no release has a fix.
	Fixed *Outcome
}

// Holds reports whether each release did as the entry says.
func (r Record) Holds() bool { return r.Faulty.ShowsFault() && (r.Fixed == nil || r.Fixed.ShowsFix()) }

// Result gives the record as track-record.json has it.
func (r Record) Result() Result {
	result := Result{Report: r.Entry.Report, Requirement: r.Entry.Requirement, Faulty: r.Faulty.Status}
	if r.Fixed != nil {
		result.Fixed = &r.Fixed.Status
	}
	return result
}

// String gives the record in one line.
func (r Record) String() string {
	verdict, fixed := "MISSED", "no fixed release"
	if r.Holds() {
		verdict = "caught"
	}
	if r.Fixed != nil {
		fixed = r.Fixed.on(*r.Entry.Fixed)
	}
	return fmt.Sprintf("%s: %s; %s", verdict, r.Faulty.on(r.Entry.Faulty), fixed)
}

func (o Outcome) on(release Release) string {
	if o.Status == report.Passed {
		return release.Name + " passed"
	}
	return fmt.Sprintf("%s %s (%.400s)", release.Name, o.Status, strings.Join(strings.Fields(o.Detail), " "))
}
