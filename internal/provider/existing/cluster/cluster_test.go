package cluster

import (
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/build/nodeimage"
	"github.com/aftermath-e2e/aftermath/internal/provider/existing/pods"
	"github.com/aftermath-e2e/aftermath/internal/provider/provision"
)

// The cluster has no client, so an answer that asked the API would panic.
func TestNothingDisruptiveIsOfferedWithoutItsKey(t *testing.T) {
	g := NewWithT(t)
	c := &Cluster{options: provision.Options{Config: config.Default()}, settings: config.Existing{Replace: []string{"replace"}}}
	for capability, key := range map[proxy.Capability]string{
		proxy.Scratch:           "existing.disposableNodes",
		proxy.Kubeadm:           "existing.disposableNodes",
		proxy.OwnNode:           "existing.disposableNodes",
		proxy.Replace:           "existing.disposableNodes",
		proxy.Reboot:            "existing.reboot",
		proxy.InstanceID:        "existing.instanceID",
		proxy.OwnApprover:       "rotation.reaper",
		proxy.ClusterAPI:        "adoption.template",
		proxy.ControllerRestart: "adoption.restartController",
	} {
		unsupported, ok := errors.AsType[*proxy.Unsupported](c.Supports(t.Context(), capability))
		g.Expect(ok).To(BeTrue(), "%s is unsupported", capability)
		g.Expect(unsupported.Reason).To(ContainSubstring(key))
	}
}

func TestImages(t *testing.T) {
	g := NewWithT(t)
	g.Expect(Images(config.Existing{})).To(ConsistOf(pods.DefaultProbeImage()))
	g.Expect(Images(config.Existing{DisposableNodes: "a"})).To(ConsistOf(pods.DefaultProbeImage(), nodeimage.Published))
	g.Expect(Images(config.Existing{DisposableNodes: "a", ProbeImage: "p", WindowsProbeImage: "w", ScratchImage: "s"})).To(ConsistOf("p", "w", "s"))
}

func TestObstacleToRunning(t *testing.T) {
	g := NewWithT(t)
	look := func(container string, state corev1.ContainerState) (string, error) {
		return obstacleToRunning(&corev1.Pod{Status: corev1.PodStatus{
			Phase: corev1.PodPending, ContainerStatuses: []corev1.ContainerStatus{{Name: container, State: state}},
		}}, "the.key")
	}
	running := corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}
	waiting := func(reason string) corev1.ContainerState {
		return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}
	}

	g.Expect(look(pods.Container, running)).To(BeEmpty())
	g.Expect(look("sidecar", running)).To(Equal("it is Pending"))
	g.Expect(look(pods.Container, waiting("ErrImagePull"))).To(Equal("ErrImagePull"))
	g.Expect(look(pods.Container, waiting("ImagePullBackOff"))).Error().To(MatchError(ContainSubstring("set the.key")))
	g.Expect(look(pods.Container, corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 7}})).
		Error().To(MatchError(ContainSubstring("code 7")))
}

func TestAnnouncedName(t *testing.T) {
	g := NewWithT(t)
	g.Expect(announcedName("recreated\n", "old")).To(Equal("old"))
	g.Expect(announcedName("+ echo NODE_NAME=traced\n", "old")).To(Equal("old"))
	g.Expect(announcedName("NODE_NAME=first\nNODE_NAME=last.internal\r\n", "old")).To(Equal("last.internal"))
	g.Expect(announcedName("NODE_NAME=\n", "old")).Error().To(MatchError(ContainSubstring("cannot name a node")))
}

func FuzzAnnouncedName(f *testing.F) {
	f.Add("NODE_NAME=a,b!=c\n")
	f.Add("x\nNODE_NAME=new\n")
	f.Fuzz(func(t *testing.T, output string) {
		if name, err := announcedName(output, "old"); err == nil && len(validation.IsDNS1123Subdomain(name)) > 0 {
			t.Errorf("%q is no node name", name)
		}
	})
}
