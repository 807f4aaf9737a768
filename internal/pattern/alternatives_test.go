package pattern

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestIdleAlternatives(t *testing.T) {
	names := []string{"leak.a [one]", "leak.b [two|three]"}
	for pattern, want := range map[string][]string{
		``:                                 nil,
		`leak|leak.a`:                      nil,
		`leak.a|leak.c`:                    {`leak.c`},
		`leak.(a|b) .(one|two)`:            nil,
		`x|leak.(?:a|(?P<n>b|c)) .(one|y)`: {`x`, `leak.(?:(?P<n>b|c)) .(one|y)`, `leak.(?:a|(?P<n>b|c)) .(y)`},
		`leak.(a|(b|c))`:                   {`leak.((c))`},
		`two\|three|two[]|(]|\Qo|t\E`:      nil,
		`(?i)ONE|TWO|FOUR`:                 {`(?i)FOUR`},
		`leak\.a \[.*(?:)`:                 nil,
	} {
		NewWithT(t).Expect(IdleAlternatives(pattern, names)).To(Equal(want), pattern)
	}
}
