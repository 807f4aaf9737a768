package kind

import (
	"context"
	"os/exec"

	capi "sigs.k8s.io/cluster-api/test/framework"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/kube"
	"github.com/aftermath-e2e/aftermath/internal/provider/clusterapi"
	"github.com/aftermath-e2e/aftermath/internal/provider/kind/kindcluster"
	"github.com/aftermath-e2e/aftermath/internal/provider/provision"
)

type cluster struct {
	capi.ClusterProxy
	machines    *kindcluster.Cluster
	controllers clusterapi.Host
}

func newCluster(machines *kindcluster.Cluster, options provision.Options) *cluster {
	api := capi.NewClusterProxy(machines.Name(), machines.Kubeconfig(), kube.Scheme())
	// On the control-plane node the API server reaches the controllers' webhooks on
	// loopback, and none of their ports is published.
	return &cluster{ClusterProxy: api, machines: machines, controllers: clusterapi.Host{
		Options: options, Cluster: api, Server: machines.Server(),
		Machine: func(ctx context.Context) (proxy.Machine, error) { return machines.Access(ctx, machines.ControlPlane()) },
	}}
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

func (c *cluster) NodeSelector() string { return "" }

func (c *cluster) ClusterAPI(ctx context.Context) (proxy.Management, error) {
	return c.controllers.ClusterAPI(ctx)
}

func (c *cluster) InstanceIDCommand() []string { return c.machines.InstanceIDCommand() }

func (c *cluster) Access(ctx context.Context, nodeName string) (proxy.Machine, error) {
	return c.machines.Access(ctx, nodeName)
}

func (c *cluster) Scratch(ctx context.Context, options proxy.ScratchOptions) (proxy.Machine, error) {
	return c.machines.Scratch(ctx, options)
}

func (c *cluster) Claim(ctx context.Context, options proxy.ClaimOptions) (proxy.Node, error) {
	return c.machines.Claim(ctx, options)
}
