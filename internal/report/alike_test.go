package report

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestPointsThatFailAlikeAreOneFinding(t *testing.T) {
	var r Report
	for i, failure := range []string{"a", "b", "a", "a"} {
		point := &Point{Tried: 41, Total: 50, Failure: failure}
		r.Results = append(r.Results, Result{Requirement: "bootstrap.converges", Subject: "mine", Case: fmt.Sprint("point-", i), Status: Failed, Point: point})
	}
	g, summary := NewWithT(t), r.Summary(".")
	g.Expect(strings.Count(summary, "FAILED")).To(Equal(2))
	g.Expect(summary).To(MatchRegexp(`(?s)point-0.*3 of 41 points fail in this way.*point-1.*1 of 41 points fails.*mine: 41 of 50 points`))
}
