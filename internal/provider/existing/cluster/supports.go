package cluster

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/kube"
	"github.com/aftermath-e2e/aftermath/internal/kube/trialcluster"
	"github.com/aftermath-e2e/aftermath/internal/provider/existing/pods"
	"github.com/aftermath-e2e/aftermath/internal/provider/existing/runs"
)

// unavailable is the reason for a missing capability.
type unavailable string

func (l unavailable) Error() string { return string(l) }

// asUnsupported names the capability that is unavailable. Other errors stay as they are.
func asUnsupported(capability proxy.Capability, err error) error {
	if reason, ok := errors.AsType[unavailable](err); ok {
		return &proxy.Unsupported{Capability: capability, Reason: string(reason)}
	}
	return err
}

// DoWithoutHome tells why an audit has no namespace for its probe pods. If the
// cluster refused one, the specs that need them are skipped, and else they are errors.
func (c *Cluster) DoWithoutHome(why string, refused bool) {
	if c.noHome = errors.New(why); refused {
		c.noHome = unavailable(why)
	}
}

// Supports implements proxy.Cluster.
func (c *Cluster) Supports(ctx context.Context, capability proxy.Capability) error {
	return asUnsupported(capability, c.check(ctx, capability))
}

func (c *Cluster) check(ctx context.Context, capability proxy.Capability) error {
	switch capability {
	case proxy.NodeAccess:
		if c.noHome != nil {
			return c.noHome
		}
		return c.checkAdmitted(ctx, pods.LinuxProbe(c.placement(""), c.settings.ProbeImage))
	case proxy.Scratch, proxy.Kubeadm:
		_, err := c.checkScratch(ctx, capability == proxy.Kubeadm)
		return err
	case proxy.PowerCut:
		return unavailable("the suite cannot stop the disks of its machines; use the embedded provider")
	case trialcluster.Capability:
		return unavailable("each trial needs a cluster to throw away, and the suite makes none beside yours; use the embedded provider")
	case proxy.Peers:
		return unavailable("its scratch machines cannot reach each other; use the embedded provider")
	case proxy.Upgrade:
		return unavailable("its scratch machines have one release of Kubernetes; use the embedded provider")
	case proxy.OwnNode, proxy.LoopDevices:
		_, err := c.someDisposableNodes(ctx)
		return err
	case proxy.Replace:
		return c.checkCommand(ctx, c.settings.Replace, "existing.replace to a command that destroys a node's machine and boots another")
	case proxy.Reboot:
		return c.checkCommand(ctx, c.settings.Reboot, "existing.reboot to a command that resets a node's machine")
	case proxy.InstanceID:
		if len(c.settings.InstanceID) == 0 {
			return unavailable("set existing.instanceID to a command that prints the ID of a node's machine")
		}
		return nil
	case proxy.OwnApprover:
		return unavailable("the suite never changes how an existing cluster approves certificates; install the node reaper yourself, and leave rotation.reaper at none")
	case proxy.ClusterAPI:
		return c.checkClusterAPI()
	case proxy.InMemoryMachines:
		return c.checkInMemoryMachines()
	case proxy.ControllerRestart:
		return kube.CheckControllerRestart(c.options.Config)
	}
	return unavailable("the existing provider does not know it")
}

func (c *Cluster) checkCommand(ctx context.Context, command []string, advice string) error {
	if len(command) == 0 {
		return unavailable("set " + advice)
	}
	return c.check(ctx, proxy.OwnNode)
}

func (c *Cluster) someDisposableNodes(ctx context.Context) ([]corev1.Node, error) {
	if c.settings.DisposableNodes == "" {
		return nil, unavailable("set existing.disposableNodes to a label selector for nodes that the suite may disturb")
	}
	nodes, err := c.disposableNodes(ctx)
	if err == nil && len(nodes) == 0 {
		return nil, unavailable(fmt.Sprintf("existing.disposableNodes %q selects no Linux node", c.settings.DisposableNodes))
	}
	return nodes, err
}

func (c *Cluster) checkAdmitted(ctx context.Context, pod *corev1.Pod) error {
	_, err := c.client.CoreV1().Pods(pod.Namespace).Create(ctx, pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	return refusalAsUnavailable(err)
}

func refusalAsUnavailable(err error) error {
	if !runs.IsRefusal(err) {
		return err
	}
	return unavailable(fmt.Sprintf("the cluster refuses the suite's privileged pod; allow it in namespaces labelled %s: %v", proxy.RunLabel, err))
}
