package specs

import (
	"context"
	"fmt"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/family/orphans"
	"github.com/aftermath-e2e/aftermath/internal/harness"
	"github.com/aftermath-e2e/aftermath/internal/machine/footprint"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
)

var orphanedResidue = family{declare: declareOrphanedResidue}

func declareOrphanedResidue(s *harness.Suite) {
	s.Requirement(harness.Case{
		ID: "orphans.none", Subject: "cluster", Name: "all-nodes",
		Needs: []proxy.Capability{proxy.NodeAccess}, Programs: []programs.Program{programs.Probe},
		// It closes the run, also where there is one process or other specs are Serial.
		Serial: true, Priority: -100,
	}, func(ctx context.Context, t *harness.Trial) {
		t.Step("comparing what each node holds with the pods that the API knows")
		result, err := orphans.Search{
			Client:       t.Cluster.GetClientSet(),
			NodeSelector: t.Cluster.NodeSelector(),
			Access:       t.Cluster.Access,
			Attach: func(ctx context.Context, node proxy.Machine) (footprint.Snapshotter, error) {
				return remote.Attach(ctx, node, t.Programs)
			},
			KubeletPods: orphans.AskKubelet(t.Cluster.GetClientSet()),
			Cleanup:     t.Interval("wait-residue"),
			Confirm:     t.Interval("watch-quiet").Timeout,
			Collection:  t.Interval("wait-node"),
			Patience:    t.Interval("wait-pod").Timeout,
		}.Run(ctx)
		t.Must(err, "searching for orphans")
		t.SaveJSON("orphans.json", result)
		t.Step("inspected %d nodes", len(result.Inspected))

		lead := "the cluster has these orphans"
		if gaps := result.Gaps(); gaps != nil {
			lead = fmt.Sprintf("%v\nApart from that, %s", gaps, lead)
		}
		t.JudgeItems(lead, result.Orphans, orphans.InUse()...)
		t.Must(result.Gaps(), "searching for orphans")
	})
}
