package pattern

import (
	"regexp"
	"slices"
	"strings"
)

// patternToken finds a regular expression's bars, flags and groups, and whatever could hide one.
var patternToken = regexp.MustCompile(`\\Q.*?\\E|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]|\(\?[\w-]*[:)]|\(\?P?<\w+>|[(|)]`)

// MatchesAny reports whether the pattern matches one of the names, or is too broken to tell.
func MatchesAny(pattern string, names []string) bool {
	compiled, err := regexp.Compile(pattern)
	return err != nil || slices.ContainsFunc(names, compiled.MatchString)
}

// IdleAlternatives tries each alternative of a pattern alone, at every depth, and
// returns those that match no name, each with the text around it. It reads the
// text itself, because regexp/syntax merges alternatives that start alike.
func IdleAlternatives(pattern string, names []string) []string {
	return idleAlternatives("", pattern, "", names)
}

func idleAlternatives(before, pattern, after string, names []string) (idle []string) {
	depth, start, flags := 0, 0, ""
	var groups [][2]int
	for _, at := range patternToken.FindAllStringIndex(pattern+"|", -1) {
		switch token := (pattern + "|")[at[0]:at[1]]; {
		case token[0] == '(' && strings.HasSuffix(token, ")"):
			if depth == 0 {
				flags += token
			}
		case token[0] == '(':
			if depth++; depth == 1 {
				groups = append(groups, [2]int{at[1]})
			}
		case token == ")":
			if depth--; depth == 0 {
				groups[len(groups)-1][1] = at[0]
			}
		case token == "|" && depth == 0:
			if alone := before + pattern[start:at[0]] + after; alone != "" && !MatchesAny(alone, names) {
				idle, groups = append(idle, alone), nil
			}
			for _, g := range groups {
				idle = append(idle, idleAlternatives(before+pattern[start:g[0]], pattern[g[0]:g[1]], pattern[g[1]:at[0]]+after, names)...)
			}
			before, start, flags, groups = before+flags, at[1], "", nil
		}
	}
	return idle
}
