package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxProblems keeps the error for a file that is no config at all readable.
const maxProblems = 20

// source knows on which line each key of a file is, and collects the file's
// mistakes. A key is written like "launchers[0].command". A config made in Go
// has no name and no lines.
type source struct {
	name     string
	lines    map[string]int
	problems []problem
}

type problem struct {
	line int
	text string
}

func newSource(name string) *source {
	return &source{name: name, lines: map[string]int{"": 1}}
}

// has reports whether the file gives the key.
func (s *source) has(key string) bool {
	_, ok := s.lines[key]
	return ok
}

// reject records a mistake on the line of a key that the file gives.
func (s *source) reject(key, format string, args ...any) {
	s.rejectAt(s.lines[key], key, format, args...)
}

// rejectInFile is reject for a matter of form, with which a config made in Go still runs.
func (s *source) rejectInFile(key, format string, args ...any) {
	if s.lines[key] > 0 {
		s.reject(key, format, args...)
	}
}

func (s *source) rejectAt(line int, key, format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if key != "" {
		text = key + ": " + text
	}
	s.problems = append(s.problems, problem{line, text})
}

// adopt records the mistakes that a check outside this package has found.
func (s *source) adopt(err error) {
	if err == nil {
		return
	}
	line := 0
	for text := range strings.SplitSeq(err.Error(), "\n") {
		word, _, _ := strings.Cut(text, " ")
		line = cmp.Or(s.lines[strings.TrimSuffix(word, ":")], line, 1)
		s.rejectAt(line, "", "%s", text)
	}
}

func (s *source) err() error {
	slices.SortStableFunc(s.problems, func(a, b problem) int { return cmp.Compare(a.line, b.line) })
	var errs []error
	for i, p := range s.problems {
		if i == maxProblems {
			errs = append(errs, fmt.Errorf("%s: and %d more mistakes", cmp.Or(s.name, "the config"), len(s.problems)-i))
			break
		}
		errs = append(errs, errors.New(s.place(p.line)+p.text))
	}
	return errors.Join(errs...)
}

func (s *source) place(line int) string {
	if s.name == "" {
		return ""
	}
	return fmt.Sprintf("%s:%d: ", s.name, line)
}

// suggest names the choice that was probably meant, or else all of them.
func suggest(given string, choices []string) string {
	best, bestDistance := "", max(2, len(given)/3)+1
	for _, choice := range choices {
		if len(given) > 2*len(choice) {
			continue
		}
		if distance := levenshtein.ComputeDistance(strings.ToLower(given), strings.ToLower(choice)); distance < bestDistance {
			best, bestDistance = choice, distance
		}
	}
	if best != "" {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return "use one of " + strings.Join(choices, ", ")
}

func child(key, name string) string {
	if key == "" {
		return name
	}
	return key + "." + name
}

func element(key string, index int) string {
	return fmt.Sprintf("%s[%d]", key, index)
}
