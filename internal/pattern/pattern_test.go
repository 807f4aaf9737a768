package pattern_test

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aftermath-e2e/aftermath/internal/pattern"
)

func TestAPatternThatNoLineMatchesIsExplained(t *testing.T) {
	for expression, want := range map[string]string{
		"\berror\b": "backspace", "(?i)^error\n": "one line", "a\n|b\n": "one line",
		`a\nb`: "line break", `a^b`: "^", `costs $5`: "$", `a\bb`: `\b`, `[^\x00-\x{10FFFF}]`: "none can be",
		`\berror\b`: "", `^$`: "", "[^\n]+": "", "a|b\n": "", `a\n?`: "", `\x08`: "", `(?i)é\b1`: "", `x*^y`: "", ``: "",
	} {
		got := pattern.CannotMatchALine(regexp.MustCompile(expression))
		if !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%q: got %q, want %q", expression, got, want)
		}
	}
}

func TestTheSearchAgreesWithTryingEveryLine(t *testing.T) {
	const length = 4
	lines := []string{""}
	for i := 0; len(lines[i]) <= length+1; i++ {
		lines = append(lines, lines[i]+"a", lines[i]+" ")
	}
	parts := []string{"a", " ", ".", `\n`, "^", "$", `\b`, `\B`, "|", "a*", `\s`, `\W?`, "(a|$)", "(?m:^)"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		var expression string
		for range length {
			expression += parts[random.IntN(len(parts))]
		}
		compiled := regexp.MustCompile(expression)
		if why := pattern.CannotMatchALine(compiled); (why == "") != slices.ContainsFunc(lines, compiled.MatchString) {
			t.Errorf("%q: the search is wrong to say %q", expression, why)
		}
	}
}

func TestMatchesEverything(t *testing.T) {
	for expression, want := range map[string]bool{
		``: true, `x|`: true, `.*`: true, `.`: true, `^.+$`: true, `^`: true, `(etcd)?`: true, `x*`: true, `\S`: true,
		`x`: false, `^$`: false, `^x*$`: false, `^.$`: false, `^[^/]*$`: false, `etcd.*`: false,
	} {
		if got := pattern.MatchesEverything(regexp.MustCompile(expression)); got != want {
			t.Errorf("%q: got %t", expression, got)
		}
	}
}
