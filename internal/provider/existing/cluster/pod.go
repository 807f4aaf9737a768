package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	nodeutil "k8s.io/kubernetes/pkg/util/node"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/kube"
	"github.com/aftermath-e2e/aftermath/internal/poll"
	"github.com/aftermath-e2e/aftermath/internal/provider/existing/pods"
	"github.com/aftermath-e2e/aftermath/internal/provider/provision"
)

// undoTimeout bounds giving back something that was obtained half-way. The run's
// end removes whatever that misses.
const undoTimeout = 30 * time.Second

// hopeless lists the reasons for waiting that time does not cure. A first
// ErrImagePull may pass.
var hopeless = []string{"ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName"}

// podMachine runs commands in a pod.
type podMachine struct {
	cluster  *Cluster
	pod      *corev1.Pod
	name     string
	platform proxy.Platform
	// wrapper goes before each command.
	wrapper  []string
	patience nodePatience
}

// nodePatience says what a pod does about a node that is no longer Ready.
type nodePatience int

const (
	// waitsForNode suits a node that the suite disturbs, and that is due to come back.
	waitsForNode nodePatience = iota
	// givesUpOnNode fails the pod's start, and removes the pod by force.
	givesUpOnNode
)

// Access implements proxy.Cluster.
func (c *Cluster) Access(ctx context.Context, nodeName string) (proxy.Machine, error) {
	probe, err := c.access(ctx, nodeName, givesUpOnNode)
	if err != nil {
		return nil, err
	}
	return probe, nil
}

func (c *Cluster) access(ctx context.Context, nodeName string, patience nodePatience) (*podMachine, error) {
	if c.noHome != nil {
		return nil, asUnsupported(proxy.NodeAccess, c.noHome)
	}
	node, err := c.client.CoreV1().Nodes().Get(ctx, nodeName, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	if !nodeutil.IsNodeReady(node) {
		return nil, fmt.Errorf("%s is not Ready, so it cannot run a probe pod", nodeName)
	}
	pod, imageKey := pods.LinuxProbe(c.placement(nodeName), c.settings.ProbeImage), "existing.probeImage"
	if platformOf(node).OS == "windows" {
		pod, imageKey = pods.WindowsProbe(c.placement(nodeName), c.settings.WindowsProbeImage), "existing.windowsProbeImage"
	}
	probe, err := c.startPod(ctx, pod, node, imageKey, patience)
	return probe, asUnsupported(proxy.NodeAccess, err)
}

func (c *Cluster) startPod(ctx context.Context, pod *corev1.Pod, node *corev1.Node, imageKey string, patience nodePatience) (*podMachine, error) {
	pod, err := c.client.CoreV1().Pods(pod.Namespace).Create(ctx, pod, metav1.CreateOptions{})
	if err != nil {
		return nil, refusalAsUnavailable(err)
	}
	machine := &podMachine{cluster: c, pod: pod, name: node.Name, platform: platformOf(node), patience: patience}
	err = poll.For(ctx, c.interval("wait-pod"), fmt.Sprintf("the pod %s to run on %s", pod.Name, node.Name), func(ctx context.Context) (string, error) {
		return machine.obstacleToRunning(ctx, imageKey)
	})
	if err != nil {
		return nil, provision.Undo(ctx, undoTimeout, err, machine.Release)
	}
	return machine, nil
}

func (m *podMachine) obstacleToRunning(ctx context.Context, imageKey string) (string, error) {
	pod, err := m.cluster.client.CoreV1().Pods(m.pod.Namespace).Get(ctx, m.pod.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return "", err
	}
	if err != nil {
		return kube.Obstacle(err)
	}
	obstacle, err := obstacleToRunning(pod, imageKey)
	if obstacle != "" && m.patience == givesUpOnNode && m.cluster.registry.NodeIsDown(ctx, m.name) {
		return "", fmt.Errorf("%s is no longer Ready", m.name)
	}
	return obstacle, err
}

func obstacleToRunning(pod *corev1.Pod, imageKey string) (string, error) {
	state := strings.TrimSpace(fmt.Sprintf("it is %s %s %s", pod.Status.Phase, pod.Status.Reason, pod.Status.Message))
	for _, container := range pod.Status.ContainerStatuses {
		if container.Name != pods.Container {
			continue // an injected sidecar
		}
		switch waiting, ended := container.State.Waiting, container.State.Terminated; {
		case container.State.Running != nil:
			return "", nil
		case ended != nil:
			return "", fmt.Errorf("its container ended with code %d (%s): %s", ended.ExitCode, ended.Reason, ended.Message)
		case waiting != nil && slices.Contains(hopeless, waiting.Reason):
			return "", fmt.Errorf("%s: %s; set %s to an image that the node can pull", waiting.Reason, waiting.Message, imageKey)
		case waiting != nil:
			state = strings.TrimSpace(waiting.Reason + " " + waiting.Message)
		}
	}
	if pod.Status.Phase == corev1.PodFailed {
		return "", errors.New(state)
	}
	return state, nil
}

func (m *podMachine) Name() string             { return m.name }
func (m *podMachine) Platform() proxy.Platform { return m.platform }

// Release waits for the pod to go, which on a live node means that its processes have ended.
func (m *podMachine) Release(ctx context.Context) error {
	return poll.For(ctx, m.cluster.interval("wait-pod-gone"), "the pod "+m.pod.Name+" to go", func(ctx context.Context) (string, error) {
		err := m.cluster.client.CoreV1().Pods(m.pod.Namespace).Delete(ctx, m.pod.Name, metav1.DeleteOptions{})
		switch {
		case apierrors.IsNotFound(err):
			return "", nil
		case err == nil && m.patience == givesUpOnNode:
			_, err = m.cluster.registry.FreePod(ctx, m.pod.Namespace, m.pod.Name)
		}
		if err != nil {
			return kube.Obstacle(err)
		}
		return "it is terminating on " + m.pod.Spec.NodeName, nil
	})
}
