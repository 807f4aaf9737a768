package embedded

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	capi "sigs.k8s.io/cluster-api/test/framework"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/kube"
	"github.com/aftermath-e2e/aftermath/internal/kube/trialcluster"
	"github.com/aftermath-e2e/aftermath/internal/machine/sandbox"
	"github.com/aftermath-e2e/aftermath/internal/provider/clusterapi"
	"github.com/aftermath-e2e/aftermath/internal/provider/embedded/controlplane"
	"github.com/aftermath-e2e/aftermath/internal/provider/embedded/supervisor"
)

type cluster struct {
	clusterapi.Host
	client     supervisor.Client
	supervisor string
}

func (p *provider) Connect(_ context.Context, encoded []byte) (proxy.Cluster, error) {
	var h handle
	if err := json.Unmarshal(encoded, &h); err != nil {
		return nil, fmt.Errorf("reading the embedded cluster's handle: %w", err)
	}
	if _, err := os.Stat(h.Dir.Kubeconfig()); err != nil {
		return nil, fmt.Errorf("the embedded cluster is gone: %w", err)
	}
	return p.open(h), nil
}

func (p *provider) open(h handle) *cluster {
	c := &cluster{client: supervisor.Client{Dir: h.Dir, Run: p.options.RunID}, supervisor: h.Supervisor}
	c.Host = clusterapi.Host{
		Options: p.options, ClusterProxy: capi.NewClusterProxy("embedded", h.Dir.Kubeconfig(), kube.Scheme(), clusterapi.Unthrottled), Server: controlplane.LocalURL,
		Machine: companionIn(c.client),
	}
	return c
}

func companionIn(hub supervisor.Client) func(context.Context) (proxy.Machine, error) {
	return func(ctx context.Context) (proxy.Machine, error) {
		return borrow(ctx, hub, supervisor.Request{Verb: supervisor.Companion})
	}
}

func (c *cluster) Supports(ctx context.Context, capability proxy.Capability) error {
	var err error
	switch capability {
	case proxy.PowerCut:
		err = sandbox.CheckPowerCuts()
	case proxy.LoopDevices:
		err = sandbox.CheckLoopDevices()
	case trialcluster.Capability:
		err = checkTrialClusters()
	case proxy.Upgrade:
		err = c.Programs.CheckPrevious(ctx)
	case proxy.Peers:
	default:
		return c.SupportedIfMade(capability)
	}
	if err != nil {
		return &proxy.Unsupported{Capability: capability, Reason: err.Error()}
	}
	return nil
}

func (*cluster) NodeSelector() string { return "" }

func (c *cluster) InstanceIDCommand() []string {
	return []string{c.supervisor, "instance-id", string(c.client.Dir)}
}

func (c *cluster) Access(ctx context.Context, nodeName string) (proxy.Machine, error) {
	return borrow(ctx, c.client, supervisor.Request{Verb: supervisor.Find, Name: nodeName})
}

func borrow(ctx context.Context, hub supervisor.Client, request supervisor.Request) (proxy.Machine, error) {
	found, err := hub.Call(ctx, request)
	if err != nil {
		return nil, err
	}
	return borrowed{newMachine(hub, found.Machine)}, nil
}

func (c *cluster) Scratch(ctx context.Context, options proxy.ScratchOptions) (proxy.Machine, error) {
	wanted, err := scratchSoftware(ctx, c.Programs, options.Kubeadm)
	if err == nil && options.Kubeadm && options.Upgrade {
		wanted, err = beforeUpgrade(ctx, c.Programs, wanted)
	}
	if err != nil {
		return nil, err
	}
	wanted.RealFileSystem = options.PowerCut
	made, err := c.client.Call(ctx, supervisor.Request{Verb: supervisor.Scratch, Software: wanted, Name: options.Network})
	if err != nil {
		return nil, fmt.Errorf("making a scratch machine: %w", err)
	}
	if options.PowerCut {
		return powerCutter{newMachine(c.client, made.Machine)}, nil
	}
	return newMachine(c.client, made.Machine), nil
}

func (c *cluster) Claim(ctx context.Context, options proxy.ClaimOptions) (proxy.Node, error) {
	wanted, err := nodeSoftware(ctx, c.Programs)
	if err != nil {
		return nil, err
	}
	wanted.RealFileSystem = options.PowerCut
	made, err := c.client.Call(ctx, supervisor.Request{Verb: supervisor.Claim, Node: supervisor.NodeOptions{
		Name: options.Name, Taint: proxy.ClaimedTaint, RequestsCertificate: options.RequestsCertificate, Software: wanted,
	}})
	if err != nil && ctx.Err() != nil && options.RequestsCertificate {
		return nil, fmt.Errorf("adding a node, which needs its certificate request approved: %w", err)
	} else if err != nil {
		return nil, fmt.Errorf("adding a node: %w", err)
	}
	claimed := newMachine(c.client, made.Machine)
	if options.PowerCut {
		return nodeOnDisk{claimed, node{claimed}, powerCutter{claimed}}, nil
	}
	return node{claimed}, nil
}
