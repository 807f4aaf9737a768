package bootstrap

import (
	"strings"
	"testing"
)

func TestScatteredFailuresEarnMoreUndisturbedRunsThanAStretchOfThem(t *testing.T) {
	for points, want := range map[string]int{
		strings.Repeat(".", 120):                  2,
		"....xxxxxxxx" + strings.Repeat(".", 108): 10,
		strings.Repeat(".........x", 12):          50,
		strings.Repeat(".........x", 5):           25,
		"x.x.x.x.":                                10,
	} {
		var blamed []bool
		for _, point := range points {
			blamed = append(blamed, point == 'x')
		}
		made := 2
		for len(furtherRuns(made, blamed)) > 0 {
			made += len(furtherRuns(made, blamed))
		}
		if made != want {
			t.Errorf("%s: %d runs, not %d", points, made, want)
		}
	}
}
