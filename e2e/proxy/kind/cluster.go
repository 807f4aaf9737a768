package kind

import (
	"context"
	"os/exec"

	capi "sigs.k8s.io/cluster-api/test/framework"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/kube"
	"github.com/aftermath-e2e/aftermath/internal/kube/trialcluster"
	"github.com/aftermath-e2e/aftermath/internal/provider/clusterapi"
	"github.com/aftermath-e2e/aftermath/internal/provider/kind/kindcluster"
	"github.com/aftermath-e2e/aftermath/internal/provider/provision"
)

type cluster struct {
	*kindcluster.Cluster
	clusterapi.Host
}

func newCluster(machines *kindcluster.Cluster, options provision.Options) *cluster {
	// On the control-plane node the API server reaches the controllers' webhooks on
	// loopback, and none of their ports is published.
	return &cluster{machines, clusterapi.Host{
		Options: options, ClusterProxy: capi.NewClusterProxy(machines.Name(), machines.Kubeconfig(), kube.Scheme()), Server: machines.Server(),
		Machine: func(ctx context.Context) (proxy.Machine, error) { return machines.Access(ctx, machines.ControlPlane()) },
	}}
}

func (c *cluster) Supports(_ context.Context, capability proxy.Capability) error {
	if _, err := exec.LookPath("sh"); err != nil && capability == proxy.InstanceID {
		return &proxy.Unsupported{Capability: capability, Reason: "the lookup is a shell script, and there is no sh on PATH; Git for Windows has one"}
	}
	if capability != trialcluster.Capability {
		return c.SupportedIfMade(capability)
	}
	if err := c.Programs.Check(c.Platform(), kindcluster.TrialPrograms...); err != nil {
		return &proxy.Unsupported{Capability: capability, Reason: err.Error()}
	}
	return nil
}

func (c *cluster) NodeSelector() string { return "" }
