package specs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/catalogue"
	"github.com/aftermath-e2e/aftermath/internal/family/pod"
	"github.com/aftermath-e2e/aftermath/internal/harness"
	"github.com/aftermath-e2e/aftermath/internal/harness/workload"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
)

// podRestart asks whether kubelet and the runtime keep and clear any pod through kills and power cuts.
var podRestart = family{declare: declarePodRestart, check: pod.Check}

func declarePodRestart(s *harness.Suite) {
	for _, subject := range pod.Subjects(s.Config) {
		// Side by side, a pod's specs would only wait for the scenarios that they share.
		if p := (podSpecs{s, subject}); s.BorrowedCluster {
			p.declare()
		} else {
			s.InOrder(p.declare, func(context.Context) error { return nil })
		}
	}
}

func (p podSpecs) declare() {
	p.requirement(podPromise{id: "pod.survives-restart", stages: []string{pod.Run, pod.Start}, finds: pod.Tried.Survival})
	p.requirement(podPromise{id: "pod.node-clean", stages: []string{pod.End, pod.Start, pod.Run}, finds: pod.Tried.Cleanliness, undisturbed: true})
	p.requirement(podPromise{id: "pod.recovers-from-power-cut", stages: []string{pod.Run, pod.Start, pod.End}, finds: pod.Tried.Recovery, cutsPower: true})
}

// podPromise says which points a requirement judges, and how.
type podPromise struct {
	id                     catalogue.ID
	stages                 []string
	finds                  func(pod.Tried) *sweep.Findings
	undisturbed, cutsPower bool
}

// podSpecs ties a pod's scenarios to the harness.
type podSpecs struct {
	suite *harness.Suite
	pod.Subject
}

// requirement declares a spec for the default points, and a Slow one for all.
func (p podSpecs) requirement(promise podPromise) {
	c := harness.Case{
		ID: promise.id, Subject: p.Name, OS: "linux", Needs: append([]proxy.Capability{proxy.OwnNode, proxy.NodeAccess}, p.Needs...),
		Programs: []programs.Program{programs.Probe}, Images: []string{workload.Image()}, Namespace: true, Disruptive: true, Priority: 10,
	}
	if promise.cutsPower {
		c.Needs = append(c.Needs, proxy.Reboot)
	}
	p.suite.Requirement(c, func(ctx context.Context, t *harness.Trial) { p.judge(ctx, t, promise, false) })
	c.Name, c.Slow = "sweep", true
	p.suite.Requirement(c, func(ctx context.Context, t *harness.Trial) { p.judge(ctx, t, promise, true) })
}

func (p podSpecs) judge(ctx context.Context, t *harness.Trial, promise podPromise, all bool) {
	only := os.Getenv(sweep.PointVariable)
	if only != "" && !promise.checks(only) {
		t.Skip(otherPoint)
	}
	runner := &pod.Runner{Subject: p.Subject, Trial: t, ReadData: p.suite.ReadData, Borrowed: p.suite.BorrowedCluster}
	t.Must(runner.Prepare(), "reading the pod's manifest")
	ref, err := harness.Shared(ctx, t, "pod "+p.Name, func() (pod.Reference, error) { return runner.Learn(ctx) })
	judgeLeft := func(t *harness.Trial) {
		t.JudgeItems("With no fault at all, the deleted pod has left:", ref.Left, p.Tolerated()...)
	}
	if err != nil {
		ref.Evidence.Save(t)
		// What the first pod left may be why the second did not work.
		if promise.undisturbed && len(ref.Left) > 0 {
			judgeLeft(t)
		}
	}
	t.Must(err, "running the pod undisturbed")
	t.SetSubjectVersion("kubelet " + ref.Kubelet + ", " + ref.Runtime)
	t.Save("not-compared.txt", []byte(ref.NotCompared()))

	if promise.undisturbed && (only == "" || only == sweep.Undisturbed) {
		t.Variant(ctx, sweep.Undisturbed, func(_ context.Context, t *harness.Trial) {
			t.Rerun(sweep.PointVariable + "=" + sweep.Undisturbed)
			ref.Evidence.Save(t)
			judgeLeft(t)
		})
	}
	if only != sweep.Undisturbed {
		// A sweep's nodes are too many to keep.
		runner.Keep = p.suite.SkipCleanup && only != ""
		p.sweep(ctx, t, runner, promise, ref, all, only)
	}
	skipOtherPoints(ctx, t, only)
}

func (p podSpecs) sweep(ctx context.Context, t *harness.Trial, runner *pod.Runner, promise podPromise, ref pod.Reference, all bool, only string) {
	points := ref.Kills()
	if promise.cutsPower {
		noDisks := t.Cluster.Supports(ctx, proxy.PowerCut)
		if points = ref.PowerCuts(noDisks == nil); noDisks != nil {
			t.Variant(ctx, "after-steps", func(_ context.Context, t *harness.Trial) { t.Must(noDisks, "asking for power cuts") })
		}
	}
	chosen, err := p.Choose(points, all, only)
	t.Must(err, "choosing the points")
	var outcomes []sweep.Outcome
	total := 0
	for _, stage := range promise.stages {
		otherStage := func(point pod.Point) bool { return point.Stage != stage }
		total += len(slices.DeleteFunc(slices.Clone(points), otherStage))
		ofStage := slices.DeleteFunc(slices.Clone(chosen), otherStage)
		key := fmt.Sprintf("pod %s %s power-cut=%t points=%d", p.Name, stage, promise.cutsPower, len(ofStage))
		tried, err := harness.Shared(ctx, t, key, func() ([]pod.Tried, error) {
			if len(ofStage) > 5 {
				t.Say("Trying %d points of the %s of pod %s, which takes about %s", len(ofStage), stage, p.Name, runner.Estimate(len(ofStage)))
			}
			return runner.Try(ctx, ref, ofStage)
		})
		t.Must(err, "disturbing the pod")
		for _, one := range tried {
			findings := promise.finds(one)
			t.Expect(ref.Deviations(string(promise.id), one.Point.Name(), findings.Items)...)
			outcomes = append(outcomes, sweep.Outcome{Point: one.Point.Point, Findings: findings, Error: one.Error, SaveEvidence: one.Evidence.Save})
		}
	}
	if len(outcomes) == 0 {
		t.Must(errors.New("none of the chosen steps came again"), "disturbing the pod")
	}
	sweep.Judge(ctx, t, outcomes, len(outcomes), total, p.Tolerated())
}

// checks reports whether a point's name is one of the requirement's.
func (promise podPromise) checks(point string) bool {
	stage, _, _ := strings.Cut(point, "/")
	fault, err := sweep.FaultIn(point, pod.Faults)
	return point == sweep.Undisturbed && promise.undisturbed ||
		err == nil && slices.Contains(promise.stages, stage) && promise.cutsPower != strings.HasSuffix(fault, "-killed")
}
