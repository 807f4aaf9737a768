package subpath

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/internal/harness/workload"
)

const (
	handleLeakReport   = "https://github.com/kubernetes/kubernetes/issues/112630"
	forcedDeleteReport = "https://github.com/kubernetes/kubernetes/issues/135698"
)

// leaksHandles reports whether the node's kubelet may keep its subPath handles
// open. One whose version cannot be read may.
func leaksHandles(node *corev1.Node) bool {
	kubelet, err := version.ParseGeneric(node.Status.NodeInfo.KubeletVersion)
	return isWindows(node) && (err != nil || kubelet.LessThan(version.MajorMinor(1, 37)))
}

// forcedDeleteDeviations excuses what these kubelets leave of a pod that was
// deleted by force while they were down: its hostPath subPath mounts, and the
// folder that those keep in place. A later kubelet must earn its own entry.
func forcedDeleteDeviations(node *corev1.Node) []config.Deviation {
	kubelet, err := version.ParseGeneric(node.Status.NodeInfo.KubeletVersion)
	if err != nil || kubelet.LessThan(version.MajorMinor(1, 31)) || kubelet.AtLeast(version.MajorMinor(1, 38)) {
		return nil
	}
	match := `/pods/[0-9a-f-]{36}(/volume-subpaths/host-outer/mounts/\d+ \(| \(pod folder; mounts beneath it: 2\)$)`
	reason := "kubelet 1.31 to 1.37 rebuilds its list of volumes from the pod's folder, where a hostPath volume leaves no trace, so it never unmounts that volume's subPaths"
	// This race is rare, so a deviation of its own would be called stale on most runs.
	if mishandlesEndedSandbox(node) {
		match += `|^containerd-shim-runc-v2 \(pid |/io\.containerd\.grpc\.v1\.cri/sandboxes/[0-9a-f]{64}/shm \(`
		reason += "; it may also kill the sandbox through its cgroup, and containerd 2.0 to 2.3 then keeps the shim, and the sandbox's shm mount until garbage collection"
	}
	return []config.Deviation{{Requirement: "subpath.kubelet-down", Match: config.MustPattern(match), Reason: reason, Link: forcedDeleteReport}}
}

// mishandlesEndedSandbox reports whether the runtime may leave two things of a
// sandbox that ended before it was asked to stop it. It asks the shim to end only
// as it deletes the sandbox's task, which the shim ignores while it still has a
// container's. And it skips the step of stopping that unmounts shm.
func mishandlesEndedSandbox(node *corev1.Node) bool {
	return workload.IsContainerd2Before24(node.Status.NodeInfo.ContainerRuntimeVersion)
}
