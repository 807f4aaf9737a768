package simulated

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
)

func TestAnyOneMarkGivesASimulatedNodeAway(t *testing.T) {
	ordinary := func() *corev1.Node {
		node := &corev1.Node{}
		node.Labels = map[string]string{"type": "worker"}
		node.Status.NodeInfo = corev1.NodeSystemInfo{KubeletVersion: "v1.36.3", ContainerRuntimeVersion: "containerd://2.3.7", KernelVersion: "10.0.20348.2700"}
		return node
	}
	g := NewWithT(t)
	g.Expect(Node(ordinary())).To(BeFalse())
	for name, mark := range map[string]func(*corev1.Node){
		"annotation":      func(n *corev1.Node) { n.Annotations = map[string]string{"kwok.x-k8s.io/node": "fake"} },
		"kwok label":      func(n *corev1.Node) { n.Labels["type"] = "kwok" },
		"virtual-kubelet": func(n *corev1.Node) { n.Labels["type"] = "virtual-kubelet" },
		"kubelet":         func(n *corev1.Node) { n.Status.NodeInfo.KubeletVersion = "fake" },
		"runtime":         func(n *corev1.Node) { n.Status.NodeInfo.ContainerRuntimeVersion = "kwok-v0.8.0" },
		"kernel":          func(n *corev1.Node) { n.Status.NodeInfo.KernelVersion = "kwok-v0.8.0" },
	} {
		node := ordinary()
		mark(node)
		g.Expect(Node(node)).To(BeTrue(), name)
	}
}
