package subpath

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/klog/v2"
	e2enode "k8s.io/kubernetes/test/e2e/framework/node"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/machine/simulated"
)

// choice is the node that stands for a kind of node, or why none can.
type choice struct {
	name string
	node *corev1.Node
	skip string
}

func isWindows(node *corev1.Node) bool { return operatingSystem(node) == "windows" }

func operatingSystem(node *corev1.Node) string {
	return cmp.Or(node.Status.NodeInfo.OperatingSystem, node.Labels[corev1.LabelOSStable])
}

// chooseLinux picks a real Linux node.
func chooseLinux(nodes []*corev1.Node) choice {
	linux := slices.DeleteFunc(slices.Clone(nodes), func(n *corev1.Node) bool { return operatingSystem(n) != "linux" || simulated.Node(n) })
	if node := best(linux); node != nil {
		return choice{name: "linux", node: node}
	}
	return choice{skip: "there is no Ready, schedulable, real Linux node among the nodes to judge"}
}

// chooseWindows picks a node for each pair of OS build and kubelet version.
func chooseWindows(nodes []*corev1.Node, disposable labels.Selector) []choice {
	groups := map[string][]*corev1.Node{}
	for _, node := range nodes {
		if isWindows(node) {
			info := node.Status.NodeInfo
			name := fmt.Sprintf("windows %s, kubelet %s", cmp.Or(node.Labels[corev1.LabelWindowsBuild], info.KernelVersion), info.KubeletVersion)
			if simulated.Node(node) {
				name += ", simulated"
			}
			groups[name] = append(groups[name], node)
		}
	}
	var choices []choice
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		c := choice{name: name, node: best(groups[name])}
		if c.node == nil {
			c.skip = "no such node is Ready and schedulable"
		} else if leaksHandles(c.node) {
			c.node = best(slices.DeleteFunc(groups[name], func(n *corev1.Node) bool { return !disposable.Matches(labels.Set(n.Labels)) }))
			if c.node == nil {
				c.skip = "a Windows kubelet before 1.37 can strand this pod until kubelet restarts (" + handleLeakReport +
					"): set existing.disposableNodes to a selector that matches such a node"
			}
		}
		choices = append(choices, c)
	}
	return choices
}

// best prefers the node with the fewest taints. It never takes one that is
// unwell, cordoned or another spec's.
func best(nodes []*corev1.Node) *corev1.Node {
	usable := slices.DeleteFunc(slices.Clone(nodes), func(node *corev1.Node) bool {
		return !e2enode.IsNodeSchedulable(klog.Logger{}, node) ||
			slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return slices.Contains(keepOff, taint.Key) })
	})
	if len(usable) == 0 {
		return nil
	}
	return slices.MinFunc(usable, func(a, b *corev1.Node) int { return len(a.Spec.Taints) - len(b.Spec.Taints) })
}

var keepOff = []string{
	proxy.ClaimedTaint,
	corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure, corev1.TaintNodePIDPressure, corev1.TaintNodeOutOfService,
	"ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted",
}
