package kind

import (
	"context"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/provider/clusterapi"
)

func (c *cluster) ClusterAPI(ctx context.Context) (proxy.Management, error) {
	options, err := c.clusterAPIOptions()
	if err != nil {
		return nil, err
	}
	return clusterapi.Start(ctx, options)
}

func (c *cluster) stopClusterAPI(ctx context.Context) error {
	options, err := c.clusterAPIOptions()
	if err != nil {
		return err
	}
	return clusterapi.Stop(ctx, options)
}

// clusterAPIOptions puts the controllers on the control-plane node. There the API
// server reaches their webhooks on loopback, and none of their ports is published.
func (c *cluster) clusterAPIOptions() (clusterapi.Options, error) {
	machine, err := c.machines.Access(c.machines.ControlPlane())
	return clusterapi.Options{
		Cluster: c.ClusterProxy, Machine: machine, Server: c.machines.Server(), Programs: c.options.Programs,
		RunID: c.options.RunID, RunDir: c.options.RunDir, Artifacts: c.options.Artifacts, Keep: c.options.SkipCleanup,
	}, err
}
