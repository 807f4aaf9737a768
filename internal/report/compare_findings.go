package report

import (
	"regexp"
	"slices"
	"strings"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
)

// newFindings lists what is blamed now and was not in the baseline, and gives a
// result that has some of it. spread says that it is more than a known failure of
// crash points in another shape.
func newFindings(before, after resultGroup) (findings []Finding, first *numberedResult, spread bool) {
	known, present := before.findingNames(), after.findingNames()
	// Only a finding that is gone can have come back under another generated name.
	var gone [][]nameWord
	for name := range known {
		if !present[name] {
			gone = append(gone, wordsOf(name))
		}
	}

	isNew, listed := map[string]bool{}, map[string]bool{}
	for name := range present {
		words := wordsOf(name)
		isNew[name] = !known[name] && !slices.ContainsFunc(gone, func(old []nameWord) bool { return slices.EqualFunc(old, words, couldBeRegenerated) })
	}
	for i, result := range after {
		for _, finding := range result.Residue {
			name := findingName(finding)
			if result.Status != Failed || finding.Excused || !isNew[name] {
				continue
			}
			if general := digits.ReplaceAllString(name, "0"); !listed[general] {
				listed[general], findings = true, append(findings, finding)
			}
			if !spread && !before.failedAround(result.Result) {
				first, spread = &after[i], true
			} else if first == nil {
				first = &after[i]
			}
		}
	}
	return findings, first, spread
}

// failedAround reports whether a crash point lies where the subject failed already:
// in a stage that had a failure, and not at a point that held. What such a point
// leaves depends on the subject's other steps, and on which points were tried.
func (g resultGroup) failedAround(result Result) bool {
	if result.Point == nil {
		return false
	}
	stageFailed := slices.ContainsFunc(g, func(old numberedResult) bool {
		return old.Status == Failed && old.Point != nil && old.Point.Stage == result.Point.Stage
	})
	return stageFailed && !slices.ContainsFunc(g, func(old numberedResult) bool { return old.Case == result.Case && old.Status == Passed })
}

// findingNames leaves out what is excused: one that has lost its excuse is new.
func (g resultGroup) findingNames() map[string]bool {
	names := map[string]bool{}
	for _, result := range g {
		for _, finding := range result.Residue {
			if !finding.Excused {
				names[findingName(finding)] = true
			}
		}
	}
	return names
}

// findingName drops the details that differ from run to run: a process's arguments,
// and what follows a colon. It reads the description, since the first release's
// reports have nothing else.
func findingName(finding Finding) string {
	name := finding.Description
	switch finding.Kind {
	case residue.Process:
		name, _, _ = strings.Cut(name, " (pid ")
	case residue.Output:
	default:
		name, _, _ = strings.Cut(name, ": ")
	}
	return string(finding.Kind) + " " + name
}

var (
	nameToken = regexp.MustCompile(`(?s)\w+|.`)
	digits    = regexp.MustCompile(`\d+`)
	// generated matches a word with a digit, capitals or no vowel, a hexadecimal one, and Python's temporary names.
	generated = regexp.MustCompile(`\d|.[A-Z]|^[^aeiou]+$|^[a-f]+$|^tmp`)
)

// shortestGenerated is the length of a UUID's middle parts.
const shortestGenerated = 4

// nameWord is a word of a finding's name, or a character between two.
type nameWord struct {
	withoutNumbers string
	length         int
	looksRandom    bool
}

func wordsOf(name string) (words []nameWord) {
	for _, text := range nameToken.FindAllString(name, -1) {
		words = append(words, nameWord{digits.ReplaceAllString(text, "0"), len(text), len(text) >= shortestGenerated && generated.MatchString(text)})
	}
	return words
}

// couldBeRegenerated reports whether two words differ only as those of two runs
// do: in their numbers, or as random words of one length.
func couldBeRegenerated(a, b nameWord) bool {
	return a.withoutNumbers == b.withoutNumbers || a.length == b.length && (a.looksRandom || b.looksRandom)
}
