package specs

import (
	"cmp"
	"context"
	"slices"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/catalogue"
	"github.com/aftermath-e2e/aftermath/internal/family/subpath"
	"github.com/aftermath-e2e/aftermath/internal/harness"
	"github.com/aftermath-e2e/aftermath/internal/harness/workload"
)

var subPathCleanup = family{declare: declareSubPathCleanup}

func declareSubPathCleanup(s *harness.Suite) {
	for _, system := range []subPathCase{{os: "linux", on: subpath.OnLinux}, {os: "windows", on: subpath.OnWindows}} {
		system.declare(s, "subpath.pod-terminates", podTerminates)

		system.opened().declare(s, "subpath.node-clean", func(ctx context.Context, t *harness.Trial, node subpath.Target) {
			pod := subpath.Start(ctx, t, node.Opened(ctx, t), subpath.Shape{})
			pod.Delete(ctx)
			pod.JudgeNodeClean(ctx)
		})

		system.opened().declare(s, "subpath.after-restart", func(ctx context.Context, t *harness.Trial, node subpath.Target) {
			pod := subpath.Start(ctx, t, node.Opened(ctx, t), subpath.Shape{ExitsOnce: true})
			pod.Delete(ctx)
			pod.JudgeNodeClean(ctx)
		})
	}

	linux := subPathCase{os: "linux", on: subpath.OnLinux}.opened()
	linux.declare(s, "subpath.source-deleted", func(ctx context.Context, t *harness.Trial, node subpath.Target) {
		pod := subpath.Start(ctx, t, node.Opened(ctx, t), subpath.Shape{})
		pod.DeleteSources(ctx)
		pod.Delete(ctx)
		pod.JudgeNodeClean(ctx)
	})

	onOwnNode("linux").declare(s, "subpath.busy-then-released", func(ctx context.Context, t *harness.Trial, node subpath.Target) {
		pod := subpath.Start(ctx, t, node, subpath.Shape{})
		release := pod.HoldMount(ctx)
		pod.Delete(ctx)
		// A failure ends the trial, so this one waits until the node has been looked at too.
		defer t.JudgeItems("with one of its mounts held busy", pod.GoneWhileHeld(ctx))
		release()
		pod.JudgeNodeClean(ctx)
	})

	onOwnNode("graceful").declare(s, "subpath.kubelet-down", func(ctx context.Context, t *harness.Trial, node subpath.Target) {
		pod := subpath.Start(ctx, t, node, subpath.Shape{})
		pod.WhileKubeletIsDown(ctx, pod.Delete)
		pod.JudgeNodeClean(ctx)
	})

	onOwnNode("force").declare(s, "subpath.kubelet-down", func(ctx context.Context, t *harness.Trial, node subpath.Target) {
		pod := subpath.Start(ctx, t, node, subpath.Shape{})
		pod.WhileKubeletIsDown(ctx, pod.DeleteByForce)
		pod.JudgeNodeClean(ctx)
	})
}

// podTerminates needs only the API. Where admission refuses hostPath volumes, the
// rest of the pod is judged as a case of its own, and the full case is skipped.
func podTerminates(ctx context.Context, t *harness.Trial, node subpath.Target) {
	judge := func(ctx context.Context, t *harness.Trial, shape subpath.Shape) {
		pod := subpath.Start(ctx, t, node, shape)
		defer pod.JudgeContent() // last, since a failure ends the trial
		pod.Delete(ctx)
		pod.JudgeGone(ctx)
	}
	if refusal := subpath.Refusal(ctx, t, node, subpath.Shape{}); refusal != "" {
		node.Variant(ctx, t, "without hostPath", func(ctx context.Context, t *harness.Trial) {
			judge(ctx, t, subpath.Shape{NoHostPath: true})
		})
		t.Skip(refusal)
	}
	judge(ctx, t, subpath.Shape{})
}

// subPathCase says where a case of the family runs, and what that takes.
type subPathCase struct {
	name, os string
	on       func(context.Context, *harness.Trial, subpath.Body)
	needs    []proxy.Capability
}

func (c subPathCase) opened() subPathCase {
	c.needs = append(c.needs, proxy.NodeAccess)
	return c
}

func onOwnNode(name string) subPathCase {
	return subPathCase{name: name, os: "linux", on: subpath.OnOwnNode, needs: []proxy.Capability{proxy.OwnNode}}.opened()
}

func (c subPathCase) declare(s *harness.Suite, id catalogue.ID, body subpath.Body) {
	spec := harness.Case{
		ID: id, Subject: "kubelet", Name: cmp.Or(c.name, c.os), OS: c.os,
		Needs: c.needs, Images: []string{workload.Image()}, Namespace: true,
		Disruptive: slices.Contains(c.needs, proxy.OwnNode),
	}
	if c.os == "linux" && len(c.needs) > 0 {
		spec.Programs = []programs.Program{programs.Probe}
	}
	s.Requirement(spec, func(ctx context.Context, t *harness.Trial) { c.on(ctx, t, body) })
}
