package specs

import (
	"context"

	"github.com/aftermath-e2e/aftermath/internal/harness"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
)

const otherPoint = sweep.PointVariable + " names a point that this requirement does not check"

// skipOtherPoints keeps the one point that was asked for, if any, from standing for the requirement in the verdict.
func skipOtherPoints(ctx context.Context, t *harness.Trial, only string) {
	if only != "" {
		t.Variant(ctx, "other-points", func(_ context.Context, t *harness.Trial) { t.Skip(sweep.PointVariable + " is set") })
	}
}
