package knownbad

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aftermath-e2e/aftermath/internal/pattern"
)

// Run is one run of the suite on one subject.
type Run struct {
	Subject string
	Focus   []string
	// beside lists the known-bad subjects of a narrowed plan, for the unchanged ones.
	beside []string
}

// Setting is the value of Variable that sets the run up.
func (r Run) Setting() string {
	if len(r.beside) == 0 {
		return r.Subject
	}
	return r.Subject + ":" + strings.Join(r.beside, ",")
}

// Proof is one requirement on one known-bad subject, and the run that shows it
// passing on a sound one.
type Proof struct {
	Catch
	Subject      string
	SoundSubject string
}

// Plan lists the proofs whose requirement or subject matches focus, and the
// runs that they take: the known-bad ones first.
func Plan(all []Subject, focus *regexp.Regexp) ([]Proof, []Run, error) {
	var proofs []Proof
	var bad, sound []Run
	var planned []string
	for _, subject := range all {
		if subject.ByName && !strings.Contains(focus.String(), subject.Name) {
			continue
		}
		for _, catch := range subject.Catches {
			if !focus.MatchString(string(catch.Requirement)) && !focus.MatchString(subject.Name) {
				continue
			}
			control, target := soundFor(all, catch)
			planned = append(planned, string(catch.Requirement), subject.Name)
			proofs = append(proofs, Proof{Catch: catch, Subject: subject.Name, SoundSubject: control.Name})
			bad, sound = addTarget(bad, subject, catch.Target), addTarget(sound, control, target)
		}
	}
	if idle := pattern.IdleAlternatives(focus.String(), planned); len(idle) > 0 {
		return nil, nil, fmt.Errorf("the focus %q matches no requirement and no known-bad subject", strings.Join(idle, "|"))
	}
	if i := slices.IndexFunc(sound, func(run Run) bool { return run.Subject == defaultSubjects }); i >= 0 && focus.String() != "" {
		for _, run := range bad {
			sound[i].beside = append(sound[i].beside, run.Subject)
		}
	}
	return proofs, append(bad, sound...), nil
}

func soundFor(all []Subject, catch Catch) (Subject, Target) {
	for _, subject := range all {
		for _, covered := range subject.Covers {
			if subject.Sound && covered.Requirement == catch.Requirement {
				return subject, covered
			}
		}
	}
	return Subject{Name: defaultSubjects}, catch.Target
}

func (t Target) specPattern() string {
	return fmt.Sprintf(`%s \[.*(?:%s)`, regexp.QuoteMeta(string(t.Requirement)), t.Focus)
}

func addTarget(runs []Run, subject Subject, target Target) []Run {
	if subject.After != "" {
		runs = addFocus(runs, subject.Name, subject.After)
	}
	return addFocus(runs, subject.Name, target.specPattern())
}

func addFocus(runs []Run, subject, focus string) []Run {
	i := slices.IndexFunc(runs, func(run Run) bool { return run.Subject == subject })
	if i < 0 {
		return append(runs, Run{Subject: subject, Focus: []string{focus}})
	}
	if !slices.Contains(runs[i].Focus, focus) {
		runs[i].Focus = append(runs[i].Focus, focus)
	}
	return runs
}
