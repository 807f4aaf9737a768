// Package simulated tells Nodes that stand for no machine from real ones. What
// such a Node reports is made up, so it must never earn a pass.
package simulated

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Node reports whether the Node bears a mark of kwok or of virtual-kubelet.
func Node(node *corev1.Node) bool {
	info := node.Status.NodeInfo
	for _, version := range []string{info.KubeletVersion, info.ContainerRuntimeVersion, info.KernelVersion} {
		if version == "fake" || strings.HasPrefix(version, "kwok") {
			return true
		}
	}
	_, annotated := node.Annotations["kwok.x-k8s.io/node"]
	return annotated || node.Labels["type"] == "kwok" || node.Labels["type"] == "virtual-kubelet"
}
