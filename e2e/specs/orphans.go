package specs

import (
	"context"
	"errors"
	"fmt"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/family/orphans"
	"github.com/aftermath-e2e/aftermath/internal/family/orphans/dangling"
	"github.com/aftermath-e2e/aftermath/internal/harness"
	"github.com/aftermath-e2e/aftermath/internal/kube"
	"github.com/aftermath-e2e/aftermath/internal/machine/footprint"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
)

var orphanedResidue = family{declare: declareOrphanedResidue}

func declareOrphanedResidue(s *harness.Suite) {
	declareAPIOrphans(s)
	declareNodeOrphans(s)
}

func declareAPIOrphans(s *harness.Suite) {
	// It comes after the specs that break the cluster on purpose, and sees what they left.
	s.Requirement(harness.Case{ID: "orphans.api", Subject: "cluster", Name: "all-objects", Serial: true, Priority: -99}, func(ctx context.Context, t *harness.Trial) {
		t.Step("listing every type of object, and watching those that lack something")
		watch := t.Interval("wait-residue")
		result, err := dangling.Audit{
			Config: t.Cluster.GetRESTConfig(), RunID: t.RunID,
			Watch: watch, Limit: t.Interval("wait-audit").Timeout, Answer: t.Interval("wait-answer").Timeout,
		}.Run(ctx)
		t.Must(err, "auditing the API")
		t.SaveJSON("audit.json", result)
		t.Step("listed %d types", len(result.Listed))

		t.JudgeItems(fmt.Sprintf("the audit %s\nThese stayed so for %s", result.Coverage(), watch.Timeout), result.Findings)
		if len(result.Unseen) > 0 {
			t.Must(errors.New(result.Coverage()), "auditing the API")
		}
		if len(result.Forbidden) > 0 {
			t.Skip("in part: the audit found nothing, and " + result.Coverage())
		}
	})
}

func declareNodeOrphans(s *harness.Suite) {
	s.Requirement(harness.Case{
		ID: "orphans.none", Subject: "cluster", Name: "all-nodes",
		Needs: []proxy.Capability{proxy.NodeAccess}, Programs: []programs.Program{programs.Probe},
		// It closes the run, also where there is one process or other specs are Serial.
		Serial: true, Priority: -100,
	}, func(ctx context.Context, t *harness.Trial) {
		t.Step("comparing what each node holds with the pods that the API knows")
		client, err := kube.NewClientset(t.Cluster.GetRESTConfig(), t.Interval("wait-answer").Timeout)
		t.Must(err, "making a client")
		result, err := orphans.Search{
			Client:       client,
			WatchPods:    t.Cluster.GetClientSet().CoreV1().Pods("").Watch,
			NodeSelector: t.Cluster.NodeSelector(),
			Access:       t.Cluster.Access,
			Attach: func(ctx context.Context, node proxy.Machine) (footprint.Snapshotter, error) {
				return remote.Attach(ctx, node, t.Programs)
			},
			KubeletPods: orphans.AskKubelet(client),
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
