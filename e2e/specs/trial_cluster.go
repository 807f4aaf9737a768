package specs

import (
	"context"
	"errors"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/harness"
	"github.com/aftermath-e2e/aftermath/internal/kube/trialcluster"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
)

func trialClusterMaker(t *harness.Trial) trialcluster.Maker {
	maker, ok := t.Cluster.(trialcluster.Maker)
	if !ok {
		t.Skip("this provider cannot make a cluster for a trial")
	}
	return maker
}

// judgeWrites judges the crashes that followed writes to the API. Only is the one point that was asked for, if any.
func judgeWrites(ctx context.Context, t *harness.Trial, outcomes []sweep.Outcome, total int, only string, tolerate []residue.Rule) {
	if len(outcomes) == 0 {
		t.Must(errors.New("none of the chosen writes came again"), "crashing the subject")
	}
	sweep.Judge(ctx, t, outcomes, len(outcomes), total, tolerate)
	skipOtherPoints(ctx, t, only)
}
