package kind

import (
	"context"
	"os/exec"

	"k8s.io/apimachinery/pkg/runtime"
	capi "sigs.k8s.io/cluster-api/test/framework"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/provider/kind/kindcluster"
	"github.com/aftermath-e2e/aftermath/internal/provider/provision"
)

type cluster struct {
	capi.ClusterProxy
	machines *kindcluster.Cluster
	options  provision.Options
}

func newCluster(machines *kindcluster.Cluster, options provision.Options) *cluster {
	scheme := runtime.NewScheme()
	capi.TryAddDefaultSchemes(scheme)
	return &cluster{
		ClusterProxy: capi.NewClusterProxy(machines.Name(), machines.Kubeconfig(), scheme),
		machines:     machines,
		options:      options,
	}
}

func (c *cluster) Supports(_ context.Context, capability proxy.Capability) error {
	switch capability {
	case proxy.NodeAccess, proxy.Scratch, proxy.Kubeadm, proxy.OwnNode, proxy.Replace, proxy.Reboot,
		proxy.ClusterAPI, proxy.InMemoryMachines, proxy.ControllerRestart:
		return nil
	case proxy.InstanceID:
		if _, err := exec.LookPath("sh"); err != nil {
			return &proxy.Unsupported{Capability: capability, Reason: "the lookup is a shell script, and there is no sh on PATH; Git for Windows has one"}
		}
		return nil
	case proxy.OwnApprover:
		if c.machines.OwnApprover {
			return nil
		}
		return &proxy.Unsupported{Capability: capability, Reason: "Kubernetes' own approver is on; set rotation.reaper to reference"}
	}
	return &proxy.Unsupported{Capability: capability, Reason: "the kind provider does not know it"}
}

func (c *cluster) NodeSelector() string        { return "" }
func (c *cluster) InstanceIDCommand() []string { return c.machines.InstanceIDCommand() }

func (c *cluster) Access(_ context.Context, nodeName string) (proxy.Machine, error) {
	return c.machines.Access(nodeName)
}

func (c *cluster) Scratch(ctx context.Context, options proxy.ScratchOptions) (proxy.Machine, error) {
	return c.machines.Scratch(ctx, options)
}

func (c *cluster) Claim(ctx context.Context, options proxy.ClaimOptions) (proxy.Node, error) {
	return c.machines.Claim(ctx, options)
}
