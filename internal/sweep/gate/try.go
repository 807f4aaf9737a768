package gate

import (
	"context"

	"github.com/aftermath-e2e/aftermath/internal/sweep"
)

// triesPerPoint is how often a write may fail to come before its point is left out.
const triesPerPoint = 2

// Try has at most so many points under way. A try gives nil if its write did not come.
func Try(ctx context.Context, most int, points []Point, try func(Point) *sweep.Outcome) []sweep.Outcome {
	var outcomes []sweep.Outcome
	for _, outcome := range sweep.Try(ctx, sweep.Pace{Most: most}, points, func(point Point, _ func()) (outcome *sweep.Outcome) {
		for tries := 0; outcome == nil && tries < triesPerPoint; tries++ {
			outcome = try(point)
		}
		return outcome
	}) {
		if outcome != nil {
			outcomes = append(outcomes, *outcome)
		}
	}
	return outcomes
}
