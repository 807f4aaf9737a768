package pods

import (
	"os"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
)

var at = Placement{Namespace: "home", Node: "node", RunID: "run"}

func TestNoPodHasAHostFolderOrATokenOrLivesForEver(t *testing.T) {
	g := NewWithT(t)
	for _, pod := range []*corev1.Pod{LinuxProbe(at, "image"), WindowsProbe(at, "image"), Scratch(at, "image", true)} {
		for _, volume := range pod.Spec.Volumes {
			g.Expect(volume.EmptyDir).NotTo(BeNil())
		}
		g.Expect(pod.Spec.AutomountServiceAccountToken).To(HaveValue(BeFalse()))
		g.Expect(pod.Spec.ActiveDeadlineSeconds).NotTo(BeNil())
		g.Expect(pod.Labels).To(HaveKeyWithValue(proxy.RunLabel, at.RunID))
	}
}

func TestTheProbeIsNotRunFromTheNodesDisk(t *testing.T) {
	NewWithT(t).Expect(LinuxProbe(at, "image").Spec.Volumes).To(ConsistOf(HaveField("EmptyDir.Medium", corev1.StorageMediumMemory)))
}

func TestAScratchPodSharesNoNamespaceWithItsNode(t *testing.T) {
	spec := Scratch(at, "image", false).Spec
	NewWithT(t).Expect([]bool{spec.HostPID, spec.HostNetwork, spec.HostIPC}).To(HaveEach(BeFalse()))
}

func TestTheKubeletLeavesTheScratchScriptAsItIs(t *testing.T) {
	NewWithT(t).Expect(scratchInit).NotTo(MatchRegexp(`\$\$|\$\(\w+\)`))
}

func TestTheJobNeedsNoFurtherImage(t *testing.T) {
	g := NewWithT(t)
	job, err := os.ReadFile("../../../../deploy/job.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(string(job)).To(ContainSubstring("image: %s\n", DefaultProbeImage()))
}
