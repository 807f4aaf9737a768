package specs

import (
	"context"
	"fmt"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/catalogue"
	"github.com/aftermath-e2e/aftermath/internal/family/rotation"
	"github.com/aftermath-e2e/aftermath/internal/family/rotation/history"
	"github.com/aftermath-e2e/aftermath/internal/harness"
)

var nodeRotation = family{declare: declareNodeRotation}

func declareNodeRotation(s *harness.Suite) {
	twoPods := rotation.Options{Roles: []history.Role{history.Bare, history.Deployment}}
	replacing := func(id catalogue.ID) harness.Case { return rotationCase(s, id, proxy.Replace) }
	prepare := func(ctx context.Context, t *harness.Trial, options rotation.Options) *rotation.Scenario {
		scenario, err := rotation.Prepare(ctx, s, t, options)
		t.Must(err, "preparing a node")
		return scenario
	}

	// Three requirements judge one swap. The first starts early, so that the others need not wait for it.
	swapping := replacing("rotation.node-replaced")
	swapping.Priority = 5
	s.Requirement(swapping, func(ctx context.Context, t *harness.Trial) {
		swap := rotation.SharedSwap(ctx, s, t)
		skipIfRenamed(t, swap.Evidence)
		t.JudgeItems("after the machine was replaced", history.NodeReplaced(swap.Evidence))
	})

	s.Requirement(replacing("rotation.old-pods-removed"), func(ctx context.Context, t *harness.Trial) {
		swap := rotation.SharedSwap(ctx, s, t)
		skipIfRenamed(t, swap.Evidence)
		judgeRemoval(t, "after the machine was replaced", history.OldPodsRemoved, swap.Evidence)
	})

	s.Requirement(replacing("rotation.bystanders-untouched"), func(ctx context.Context, t *harness.Trial) {
		swap := rotation.SharedSwap(ctx, s, t)
		skipIfRenamed(t, swap.Evidence)
		t.JudgeItems("while the machine was replaced", history.BystandersUntouched(swap.Evidence))
		if swap.WhyNotJudged != "" {
			t.Skip(swap.WhyNotJudged)
		}
	})

	s.Requirement(replacing("rotation.node-already-gone"), func(ctx context.Context, t *harness.Trial) {
		scenario := prepare(ctx, t, rotation.Options{Roles: rotation.AllRoles()})
		t.Must(scenario.ReplaceAndDeleteNode(ctx), "replacing the machine")
		skipIfRenamed(t, scenario.Evidence())
		t.Must(scenario.Settle(ctx), "following the replacement")
		judgeRemoval(t, "after the Node was deleted and the machine replaced", history.Rotated, scenario.Evidence())
	})

	retiring := replacing("rotation.name-retired")
	retiring.Priority = 10 // It idles for the cluster's node-monitor grace period.
	s.Requirement(retiring, func(ctx context.Context, t *harness.Trial) {
		scenario := prepare(ctx, t, twoPods)
		t.Must(scenario.ReplaceUnderAnotherName(ctx), "replacing the machine")
		if e := scenario.Evidence(); e.NewName == e.Name {
			t.Skip("the replacement came back under the old name, " + e.Name)
		}
		t.Must(scenario.SettleRetirement(ctx), "following the replacement")
		t.JudgeItems("after the old Node stopped being Ready", history.NameRetired(scenario.Evidence()))
	})

	for _, options := range []proxy.RebootOptions{{}, {NewCertificate: true}} {
		rebooting := rotationCase(s, "rotation.reboot-keeps-node", proxy.Reboot)
		if rebooting.Name = "reboot"; options.NewCertificate {
			rebooting.Name = "new-certificate"
		}
		s.Requirement(rebooting, func(ctx context.Context, t *harness.Trial) {
			scenario := prepare(ctx, t, twoPods)
			t.Must(scenario.Reboot(ctx, options), "rebooting the machine")
			judgeKept(ctx, t, "after the same instance rebooted", scenario)
		})
	}

	// The faults of the last two are in the reaper, so a cluster cannot be judged from outside.
	if s.Config.Rotation.Reaper == config.ReaperNone {
		for _, id := range []catalogue.ID{"rotation.lookup-failure", "rotation.reaper-restart"} {
			s.Requirement(harness.Case{ID: id, Subject: clusterAsSubject}, func(_ context.Context, t *harness.Trial) {
				t.Skip("the suite can disturb only a reaper that it runs itself: set rotation.reaper to reference")
			})
		}
		return
	}

	s.Requirement(replacing("rotation.lookup-failure"), func(ctx context.Context, t *harness.Trial) {
		scenario := prepare(ctx, t, rotation.Options{Roles: twoPods.Roles, BreakableLookup: true})
		for i, outage := range []rotation.Outage{rotation.LookupError, rotation.LookupEmpty} {
			t.Fault("making the instance-ID lookup fail: %s", outage)
			t.Must(scenario.SetOutage(outage), "breaking the lookup")
			if i == 0 {
				t.Must(scenario.Replace(ctx), "replacing the machine")
				skipIfRenamed(t, scenario.Evidence())
			}
			t.Must(scenario.AwaitOutage(ctx, outage), "following the replacement")
			judgeKept(ctx, t, fmt.Sprintf("while the lookup failed (%s)", outage), scenario)
		}
		t.Step("repairing the lookup")
		t.Must(scenario.SetOutage(rotation.NoOutage), "repairing the lookup")
		t.Must(scenario.Settle(ctx), "following the replacement")
		judgeRemoval(t, "after the lookup worked again", history.Rotated, scenario.Evidence())
	})

	s.Requirement(replacing("rotation.reaper-restart"), func(ctx context.Context, t *harness.Trial) {
		scenario := prepare(ctx, t, twoPods)
		scenario.HoldPodWrites()
		t.Must(scenario.Replace(ctx), "replacing the machine")
		skipIfRenamed(t, scenario.Evidence())
		t.Must(scenario.RestartReaper(ctx), "restarting the reaper")
		t.Must(scenario.Settle(ctx), "following the replacement")
		judgeRemoval(t, "after the reaper was killed and started again", history.Rotated, scenario.Evidence())
	})
}

const clusterAsSubject = "cluster"

func rotationCase(s *harness.Suite, id catalogue.ID, fault proxy.Capability) harness.Case {
	c := harness.Case{
		ID: id, Subject: clusterAsSubject, Needs: []proxy.Capability{proxy.OwnNode, fault, proxy.InstanceID},
		Images: rotation.Images(), Namespace: true, Disruptive: true,
	}
	if s.Config.Rotation.Reaper == config.ReaperReference {
		c.Subject, c.BuiltIn = string(programs.Reaper), true
		c.Needs, c.HostPrograms = append(c.Needs, proxy.OwnApprover), []programs.Program{programs.Reaper}
	}
	return c
}

func skipIfRenamed(t *harness.Trial, e history.Evidence) {
	if e.NewName != e.Name {
		t.Skip(fmt.Sprintf("%s came back as %s, so only %s applies", e.Name, e.NewName, "rotation.name-retired"))
	}
}

// judgeRemoval gives no pass for work that the pod garbage collector may have done.
func judgeRemoval(t *harness.Trial, lead string, rule history.Rule, e history.Evidence) {
	t.JudgeItems(lead, rule(e))
	if reason := e.Inconclusive(); reason != "" {
		t.Skip(reason)
	}
}

func judgeKept(ctx context.Context, t *harness.Trial, lead string, scenario *rotation.Scenario) {
	quiet := t.Interval("watch-quiet")
	t.Step("watching the Node and its pods for %s", quiet.Timeout)
	t.Judge(ctx, harness.Judgement{Lead: lead, Look: harness.Final(scenario.Look(history.Kept)), Within: quiet, Hold: quiet.Timeout})
}
