package subpath

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/harness"
	"github.com/aftermath-e2e/aftermath/internal/harness/workload"
	"github.com/aftermath-e2e/aftermath/internal/poll"
)

// A stopped sandbox's record needs no rule: it is only a row in the runtime's
// database, which a snapshot does not list.
var podLogs = residue.Rule{
	Kind:   residue.File,
	Match:  regexp.MustCompile(`^` + podLogsDir + `/[^/]+ \(folder\)$`),
	Reason: "a pod's logs wait for kubelet's garbage collection",
}

// JudgeContent judges what each mount showed.
func (p *Pod) JudgeContent() {
	p.t.JudgeItems("in the running container", wrongContent(p.Object, p.log))
}

// JudgeGone waits for the deleted pod to leave the API.
func (p *Pod) JudgeGone(ctx context.Context) {
	err := p.awaitGone(ctx)
	stuck, isStuck := errors.AsType[*poll.TimeUp](err)
	if !isStuck {
		p.t.Must(err, "waiting for the pod to go")
		p.t.Step("the pod has left the API")
		p.t.JudgeItems("", nil)
		return
	}
	p.t.SaveJSON("pod.json", p.Object)
	if finalizers := p.Object.Finalizers; len(finalizers) > 0 {
		p.t.Must(fmt.Errorf("it has the finalizers %q, so kubelet is not to blame", finalizers), "waiting for the pod to go")
	}
	items := []residue.Item{{Kind: residue.Object, Description: workload.Name(p.Object) + " is still Terminating: " + stuck.LastSeen}}
	p.t.JudgeItems(p.lead(fmt.Sprintf("%s after the pod was deleted, the API and node %s still have", stuck.Waited, p.target.node.Name)),
		append(items, p.explanation(ctx)...), podLogs)
}

func (p *Pod) awaitGone(ctx context.Context) error {
	err := poll.For(ctx, p.t.Interval("wait-pod-gone"), "the pod to go", p.ObstacleToGone)
	p.awaited = poll.IgnoreTimeUp(err) == nil
	return err
}

// explanation is what the node holds of a stuck pod, where that can be had. The
// verdict does not depend on it.
func (p *Pod) explanation(ctx context.Context) []residue.Item {
	var items []residue.Item
	err := p.withInspector(ctx, func(node inspector) (err error) {
		items, err = node.remains(ctx, p.Object)
		return err
	})
	if err != nil {
		p.t.Step("the node cannot be asked why: %v", err)
	}
	return items
}

// withInspector opens the node for the time being, if the case has not.
func (p *Pod) withInspector(ctx context.Context, use func(inspector) error) (err error) {
	if p.inspector != nil {
		return use(p.inspector)
	}
	if err := p.t.Cluster.Supports(ctx, proxy.NodeAccess); err != nil {
		return err
	}
	machine, err := p.t.Cluster.Access(ctx, p.target.node.Name)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, machine.Release(context.WithoutCancel(ctx))) }()
	node, err := inspect(ctx, p.t, machine)
	if err != nil {
		return err
	}
	return use(node)
}

// JudgeNodeClean waits for the deleted pod to leave the API, and then its node.
func (p *Pod) JudgeNodeClean(ctx context.Context) {
	p.JudgeGone(ctx)
	p.t.Step("looking for what is left of the pod on %s", p.target.node.Name)
	p.nodeWatched = true
	p.t.Judge(ctx, harness.Judgement{
		Lead:     p.lead(fmt.Sprintf("after %s had left the API, node %s still has", workload.Name(p.Object), p.target.node.Name)),
		Look:     func(ctx context.Context) ([]residue.Item, error) { return p.inspector.remains(ctx, p.Object) },
		Within:   p.t.Interval("wait-residue"),
		Tolerate: []residue.Rule{podLogs},
	})
}

func (p *Pod) lead(text string) string {
	if leaksHandles(p.target.node) {
		return "a Windows kubelet before 1.37 leaks the handles of subPath mounts (" + handleLeakReport + "); " + text
	}
	return text
}

func inspect(ctx context.Context, t *harness.Trial, machine proxy.Machine) (inspector, error) {
	if machine.Platform().OS == "windows" {
		return &windowsNode{t: t, machine: machine}, nil
	}
	return inspectLinux(ctx, t, machine)
}
