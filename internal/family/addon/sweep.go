package addon

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
	"github.com/aftermath-e2e/aftermath/internal/sweep/gate"
)

const (
	// defaultMaxPoints bounds a run that is not Slow.
	defaultMaxPoints = 100
	// A sweep gets a further cluster for so many points, up to mostClusters.
	pointsPerCluster, mostClusters = 6, 3
)

// Sweep is the points of one sort of crash, and the way to try one.
type Sweep struct {
	Points []gate.Point

	reference *reference
	// compared are the stages after which the state is compared.
	compared []stage
	isFit    fitness
	try      func(ctx context.Context, c *cluster, point gate.Point) (landed bool, items []residue.Item, err error)
	// lead opens a failure, and has a place for the point.
	lead string
}

// NotCompared lists what varies by itself.
func (s Sweep) NotCompared() string { return s.reference.masked(s.compared...) }

// ChoosePoints gives the one point that is named, or all, or as many as maxPoints.
func (r *Runner) ChoosePoints(s Sweep, all bool, only string) ([]gate.Point, error) {
	switch {
	case only != "":
		return sweep.Named(s.Points, only)
	case all:
		return s.Points, nil
	default:
		return sweep.Choose(s.Points, cmp.Or(r.MaxPoints, defaultMaxPoints)), nil
	}
}

// Try leaves out a point whose write did not come again.
func (r *Runner) Try(ctx context.Context, s Sweep, points []gate.Point) []sweep.Outcome {
	// Most of a point is spent waiting for a calm.
	each := 4 * r.quiet()
	most := min(1+len(points)/pointsPerCluster, mostClusters)
	r.Trial.Say("Trying %d of the %d crash points of %s, which takes %s or more", len(points), len(s.Points), r.Name,
		(each * time.Duration(len(points)) / time.Duration(most)).Round(time.Second))
	return gate.Try(ctx, most, points, func(point gate.Point) *sweep.Outcome { return r.try(ctx, s, point) })
}

func (r *Runner) try(ctx context.Context, s Sweep, point gate.Point) *sweep.Outcome {
	var landed bool
	r.Trial.Step("crashing %s at %s", r.Name, point.Name())
	result, err := r.onCluster(ctx, s.isFit, func(ctx context.Context, c *cluster) (items []residue.Item, err error) {
		landed, items, err = s.try(ctx, c, point)
		return items, err
	})
	outcome := &sweep.Outcome{Point: point.Point, SaveEvidence: result.Evidence.Save}
	switch {
	case err != nil:
		outcome.Error = err.Error()
	case landed:
		outcome.Findings = &sweep.Findings{Lead: fmt.Sprintf(s.lead, "in "+point.Stage+", just after "+point.Step), Items: result.Items, SkipReason: r.CannotFail()}
	default:
		return nil
	}
	return outcome
}
