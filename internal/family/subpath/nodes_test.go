package subpath

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
)

func TestChooseLinux(t *testing.T) {
	g := NewWithT(t)
	linux := func(name string, taints ...string) *corev1.Node {
		return madeUpNode(name, "linux", "v1.36.3", nil, taints...)
	}
	cordoned, unwell := linux("cordoned"), linux("unwell")
	cordoned.Spec.Unschedulable, unwell.Status.Conditions[0].Status = true, corev1.ConditionUnknown
	unusable := []*corev1.Node{
		cordoned, unwell, linux("claimed", proxy.ClaimedTaint),
		madeUpNode("kwok", "linux", "fake", nil), madeUpNode("win", "windows", "v1.37.0", nil),
	}
	g.Expect(chooseLinux(unusable).skip).To(ContainSubstring("no Ready, schedulable, real Linux node"))
	g.Expect(chooseLinux(append(unusable, linux("tainted", "gpu"))).node.Name).To(Equal("tainted"))
	g.Expect(chooseLinux(append(unusable, linux("tainted", "gpu"), linux("plain"))).node.Name).To(Equal("plain"))
}

func TestChooseWindowsTakesAnOldKubeletOnlyIfItIsDisposable(t *testing.T) {
	pool := labels.Set{"pool": "e2e"}
	outcomes := map[string]string{}
	for _, c := range chooseWindows([]*corev1.Node{
		madeUpNode("linux", "linux", "v1.37.0", pool),
		madeUpNode("fixed", "windows", "v1.37.0", nil),
		madeUpNode("other-build", "windows", "v1.37.0", labels.Set{corev1.LabelWindowsBuild: "10.0.26100"}),
		madeUpNode("precious", "windows", "v1.36.3", nil),
		madeUpNode("disposable", "windows", "v1.36.3", pool),
		madeUpNode("older", "windows", "v1.34.3-eks-1", nil),
	}, pool.AsSelector()) {
		if outcomes[c.name] = c.skip; c.node != nil {
			outcomes[c.name] = c.node.Name
		}
	}
	NewWithT(t).Expect(outcomes).To(And(
		HaveLen(4),
		HaveKeyWithValue("windows 10.0.20348, kubelet v1.37.0", "fixed"),
		HaveKeyWithValue("windows 10.0.26100, kubelet v1.37.0", "other-build"),
		HaveKeyWithValue("windows 10.0.20348, kubelet v1.36.3", "disposable"),
		HaveKeyWithValue("windows 10.0.20348, kubelet v1.34.3-eks-1", ContainSubstring("set existing.disposableNodes")),
	))
}

func TestTheForcedDeleteDeviationIsNarrow(t *testing.T) {
	g := NewWithT(t)
	for kubelet, count := range map[string]int{"v1.30.9": 0, "v1.31.4": 1, "v1.36.3+k3s1": 1, "v1.37.3": 1, "v1.38.0-alpha.1": 0, "unknown": 0} {
		g.Expect(forcedDeleteDeviations(madeUpNode("node", "linux", kubelet, nil))).To(HaveLen(count), kubelet)
	}
	match := forcedDeleteDeviations(madeUpNode("node", "linux", "v1.36.3", nil))[0].Match
	for rest, excused := range map[string]bool{
		"/volume-subpaths/host-outer/mounts/18 (tmpfs from tmpfs[/x])": true,
		" (pod folder; mounts beneath it: 2)":                          true,
		" (pod folder; mounts beneath it: 3)":                          false,
		" (pod folder)":                                                false,
		"/volume-subpaths/secret/mounts/3 (tmpfs from tmpfs[/x])":      false,
		"/volumes/kubernetes.io~secret/secret (tmpfs from tmpfs)":      false,
	} {
		g.Expect(match.MatchString("/var/lib/kubelet/pods/0a1b2c3d-1111-2222-3333-444455556666"+rest)).To(Equal(excused), rest)
	}
}

func TestWhatAKilledSandboxLeavesIsExcusedOnlyOnRuntimesKnownForIt(t *testing.T) {
	for runtime, excused := range map[string]bool{
		"containerd://2.3.7": true, "containerd://2.0.5-k3s1": true, "containerd://2.4.0": false, "containerd://1.7.27": false, "cri-o://2.1.0": false,
	} {
		node := madeUpNode("node", "linux", "v1.36.3", nil)
		node.Status.NodeInfo.ContainerRuntimeVersion = runtime
		match := forcedDeleteDeviations(node)[0].Match
		NewWithT(t).Expect(match.MatchString("containerd-shim-runc-v2 (pid 86) -namespace k8s.io")).To(Equal(excused), runtime)
		sandbox := strings.Repeat("c9", 32)
		shm := "/run/containerd/io.containerd.grpc.v1.cri/sandboxes/" + sandbox + "/shm (tmpfs from shm)"
		NewWithT(t).Expect(match.MatchString(shm)).To(Equal(excused), runtime)
		NewWithT(t).Expect(match.MatchString("/run/containerd/io.containerd.runtime.v2.task/k8s.io/" + sandbox + "/rootfs (overlay)")).To(BeFalse())
		NewWithT(t).Expect(match.MatchString("sleep (pid 121) 3600")).To(BeFalse())
	}
}
