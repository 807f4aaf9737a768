package subpath

import (
	"context"
	"math/rand/v2"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/harness"
	"github.com/aftermath-e2e/aftermath/internal/kube"
	"github.com/aftermath-e2e/aftermath/internal/machine/simulated"
)

// Target is the node on which a case runs.
type Target struct {
	// name is that of the case's result.
	name string
	node *corev1.Node
	// machine is nil while only the API is in use.
	machine proxy.Machine
	// own is set on a claimed node.
	own proxy.Node
}

// Body is a case on one node.
type Body func(ctx context.Context, t *harness.Trial, target Target)

// OnLinux runs a case on an ordinary Linux node.
func OnLinux(ctx context.Context, t *harness.Trial, body Body) {
	run(ctx, t, chooseLinux(nodesToJudge(ctx, t)), body)
}

// OnWindows runs a case once for each OS build and kubelet version.
func OnWindows(ctx context.Context, t *harness.Trial, body Body) {
	disposable := labels.Nothing()
	if selector := t.Config.Existing.DisposableNodes; selector != "" {
		var err error
		disposable, err = labels.Parse(selector)
		t.Must(err, "reading existing.disposableNodes")
	}
	choices := chooseWindows(nodesToJudge(ctx, t), disposable)
	if len(choices) == 0 {
		t.Skip("there is no Windows node among the nodes to judge")
	}
	for _, c := range choices {
		t.Variant(ctx, c.name, func(ctx context.Context, t *harness.Trial) { run(ctx, t, c, body) })
	}
}

// OnOwnNode runs a case on a Linux node that it may disturb.
func OnOwnNode(ctx context.Context, t *harness.Trial, body Body) {
	own := t.Claim(ctx, proxy.ClaimOptions{})
	node, err := t.Framework.ClientSet.CoreV1().Nodes().Get(ctx, own.Name(), metav1.GetOptions{})
	t.Must(err, "reading the claimed Node")
	t.SetSubjectVersion(node.Status.NodeInfo.KubeletVersion)
	body(ctx, t, Target{node: node, machine: own, own: own})
}

// Opened gives the target with access to its node.
func (target Target) Opened(ctx context.Context, t *harness.Trial) Target {
	target.machine = t.Access(ctx, target.node.Name)
	return target
}

func run(ctx context.Context, t *harness.Trial, c choice, body Body) {
	if c.node == nil {
		t.Skip(c.skip)
	}
	t.SetSubjectVersion(c.node.Status.NodeInfo.KubeletVersion)
	target := Target{name: c.name, node: c.node}
	body(ctx, t, target)
	target.withholdPass(t)
}

// Variant runs part of a case as a result of its own.
func (target Target) Variant(ctx context.Context, t *harness.Trial, name string, body func(context.Context, *harness.Trial)) {
	t.Variant(ctx, target.name+", "+name, func(ctx context.Context, t *harness.Trial) {
		body(ctx, t)
		target.withholdPass(t)
	})
}

func (target Target) withholdPass(t *harness.Trial) {
	if simulated.Node(target.node) {
		t.Skip("every step held, but node " + target.node.Name + " is simulated, so that says nothing about a real one")
	}
}

// nodesToJudge comes shuffled, which spreads the cases over equal nodes.
func nodesToJudge(ctx context.Context, t *harness.Trial) []*corev1.Node {
	var nodes []*corev1.Node
	_, err := kube.Each(ctx, t.Framework.ClientSet.CoreV1().Nodes().List, metav1.ListOptions{LabelSelector: t.Cluster.NodeSelector()},
		func(node *corev1.Node) { nodes = append(nodes, node) })
	t.Must(err, "listing the nodes")
	rand.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
	return nodes
}
