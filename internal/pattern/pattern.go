// Package pattern finds regular expressions with which a check could never fail,
// and parts of a focus that select nothing.
package pattern

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// CannotMatchALine says why no line of text matches, and how to fix that. It
// returns "" if some line does.
func CannotMatchALine(pattern *regexp.Regexp) (why string) {
	if canMatch(pattern.String()) {
		return ""
	}
	if why := StrayCharacter(pattern); why != "" {
		return why
	}
	return `it needs a line break, or has a ^, $ or \b where none can be; write \^ and \$ for those characters`
}

// StrayCharacter describes a character that YAML's quoting has probably put into
// the pattern, and that disables at least a part of it. It returns "" if there is none.
func StrayCharacter(pattern *regexp.Regexp) (why string) {
	switch expression := pattern.String(); {
	case strings.Contains(expression, "\b"):
		return `it holds a backspace, which is what \b means in double quotes; use single quotes in YAML, and backquotes in Go`
	case strings.HasSuffix(expression, "\n") || strings.Contains(expression, "\n|") || strings.Contains(expression, "|\n"):
		return "it holds a line break, as YAML's | and > leave one; write it on one line, in single quotes"
	}
	return ""
}

// MatchesEverything reports whether the pattern matches a text whatever it says,
// as "x|", ".*" and "." do. It tries each visible ASCII character, alone and repeated.
func MatchesEverything(pattern *regexp.Regexp) bool {
	for r := '!'; r <= '~'; r++ {
		if !pattern.MatchString(string(r)) || !pattern.MatchString(strings.Repeat(string(r), 300)) {
			return false
		}
	}
	return true
}

// neighbours stand for all that ^, $ and \b can tell apart: the end of the line,
// a part of a word, and any other character.
var neighbours = []rune{-1, 'a', ' '}

// canMatch searches the compiled expression for a way to its end.
func canMatch(expression string) bool {
	// The expression has compiled before, and only POSIX's "a**" does not here.
	tree, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return true
	}
	program, _ := syntax.Compile(tree.Simplify())
	type state struct {
		at            uint32
		before, after rune
	}
	seen := map[state]bool{}
	var reaches func(state) bool
	reachesAfter := func(at uint32, before rune) bool {
		return slices.ContainsFunc(neighbours, func(after rune) bool { return reaches(state{at, before, after}) })
	}
	reaches = func(s state) bool {
		if seen[s] {
			return false
		}
		seen[s] = true
		step := &program.Inst[s.at]
		next := state{step.Out, s.before, s.after}
		switch step.Op {
		case syntax.InstMatch, syntax.InstFail:
			return step.Op == syntax.InstMatch
		case syntax.InstAlt, syntax.InstAltMatch:
			return reaches(next) || reaches(state{step.Arg, s.before, s.after})
		case syntax.InstEmptyWidth:
			return step.MatchEmptyWidth(s.before, s.after) && reaches(next)
		case syntax.InstCapture, syntax.InstNop:
			return reaches(next)
		}
		// A range that holds a fitting character has one at its ends, or among these.
		candidates := append([]rune("0Aa_ :[`{"), step.Rune...)
		return s.after >= 0 && slices.ContainsFunc(candidates, func(r rune) bool {
			stray := r == '\n' || r == '\b' && strings.Contains(expression, "\b")
			return !stray && step.MatchRune(r) && syntax.IsWordChar(r) == syntax.IsWordChar(s.after)
		}) && reachesAfter(step.Out, s.after)
	}
	return slices.ContainsFunc(neighbours, func(before rune) bool { return reachesAfter(uint32(program.Start), before) })
}
