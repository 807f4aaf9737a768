package sweep

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/harness"
)

// Findings is what one scenario shows against a subject under one requirement.
// It is nil if the scenario says nothing about the requirement.
type Findings struct {
	Lead  string
	Items []residue.Item
	// Tolerate adds to the subject's rules.
	Tolerate []residue.Rule
	// SkipReason says why having no items is no pass.
	SkipReason string
}

// Judge gives a trial the status that the findings call for.
func (f *Findings) Judge(t *harness.Trial, tolerate []residue.Rule) {
	t.Step("judging")
	t.JudgeItems(f.Lead, f.Items, slices.Concat(tolerate, f.Tolerate)...)
	if f.SkipReason != "" {
		t.Skip(f.SkipReason)
	}
}

// Outcome is a point that was tried, as one requirement sees it.
type Outcome struct {
	Point    Point
	Findings *Findings
	// Error says why there is nothing to judge.
	Error        string
	SaveEvidence func(*harness.Trial)
}

// number stands for what tells one run's process, port or machine from another's.
var number = regexp.MustCompile(`\d+`)

// failure is equal for points that fail alike, and empty for one that does not fail.
func (o Outcome) failure(tolerate []residue.Rule) string {
	if o.Findings == nil {
		return ""
	}
	var lines []string
	for _, item := range residue.Untolerated(o.Findings.Items, slices.Concat(tolerate, o.Findings.Tolerate)) {
		lines = append(lines, string(item.Kind)+" "+string(item.Change)+" "+number.ReplaceAllString(cmp.Or(item.Path, item.Description), "N"))
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(lines))), "\n")
}

// Judge makes a result of each outcome. Total is how many points the subject has.
func Judge(ctx context.Context, t *harness.Trial, outcomes []Outcome, tried, total int, tolerate []residue.Rule) {
	for _, o := range outcomes {
		point, failure := o.Point.Point, o.failure(tolerate)
		point.Tried, point.Total = tried, total
		if failure != "" {
			point.Failure = fmt.Sprintf("%.4x", sha256.Sum256([]byte(failure)))
		}
		t.Point(ctx, point, o.Point.Name(), func(_ context.Context, t *harness.Trial) {
			t.Rerun(PointVariable + "=" + o.Point.Name())
			// Hundreds of logs of steps that went well would bury the rest.
			if point.Step == "" || failure != "" || o.Error != "" || len(outcomes) == 1 {
				o.SaveEvidence(t)
			}
			if o.Error != "" {
				t.Must(errors.New(o.Error), "crashing the subject")
			}
			o.Findings.Judge(t, tolerate)
		})
	}
}
