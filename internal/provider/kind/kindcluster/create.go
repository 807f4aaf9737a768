package kindcluster

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"sync"

	"golang.org/x/sync/errgroup"
	bootstraputil "k8s.io/cluster-bootstrap/token/util"
	kind "sigs.k8s.io/kind/pkg/cluster"
	"sigs.k8s.io/kind/pkg/cluster/nodeutils"

	"github.com/aftermath-e2e/aftermath/internal/provider/kind/docker"
)

// kindConfigPath is where kind writes a node's kubeadm configuration.
const kindConfigPath = "/kind/kubeadm.conf"

// Make makes the cluster. Owned lists it under owner from its first object on.
// After a failure, Remove takes away whatever was made.
func (c *Cluster) Make(ctx context.Context, owner string, settings Settings) (err error) {
	c.record = record{Settings: settings}
	if c.Token, err = bootstraputil.GenerateBootstrapToken(); err != nil {
		return err
	}
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return err
	}
	c.options.Say("Creating the kind cluster %s", c.name)
	for _, step := range []struct {
		doing string
		do    func(context.Context) error
	}{
		{"making its networks", func(ctx context.Context) error { return c.makeNetworks(ctx, owner) }},
		{"preparing its node image", c.makeNodeImage},
		{"booting its nodes", c.makeNodes},
		{"starting its control plane", c.initControlPlane},
		{"joining its workers", c.joinWorkers},
	} {
		if err := step.do(ctx); err != nil {
			return fmt.Errorf("creating the kind cluster %s: %s: %w", c.name, step.doing, err)
		}
	}
	content, err := json.Marshal(c.record)
	if err != nil {
		return err
	}
	return os.WriteFile(c.recordPath(), content, 0o600)
}

func (c *Cluster) scratchNetwork() string { return c.name + "-scratch" }

func (c *Cluster) makeNetworks(ctx context.Context, owner string) error {
	// Like kind, follow the engine's MTU: with a larger one, pulls hang behind a VPN.
	mtu, err := docker.Run(ctx, "network", "inspect", "--format", `{{index .Options "com.docker.network.driver.mtu"}}`, "bridge")
	if err != nil || mtu == "" {
		mtu = "1500"
	}
	label := clusterLabel + "=" + c.name
	_, err = docker.Run(ctx, "network", "create", "--label", label, "--label", ownerLabel+"="+owner,
		"--opt", "com.docker.network.driver.mtu="+mtu, c.name)
	if err != nil {
		return err
	}
	// Without masquerading, a scratch machine's default route leads nowhere.
	_, err = docker.Run(ctx, "network", "create", "--label", label,
		"--opt", "com.docker.network.bridge.enable_ip_masquerade=false", c.scratchNetwork())
	return err
}

// networkVariable is kind's only way to choose a network. Its default one is
// shared with the user's own clusters, so it could never be removed.
const networkVariable = "KIND_EXPERIMENTAL_DOCKER_NETWORK"

var networkVariableInUse sync.Mutex

// makeNodes stops kind before it runs kubeadm. kind's later steps cannot be
// cancelled, and its kubeadm join would wait for an approver that may be off.
func (c *Cluster) makeNodes(context.Context) error {
	var config bytes.Buffer
	if err := clusterConfig.Execute(&config, c.record); err != nil {
		return err
	}
	network, image := c.name, c.nodeImage()
	if c.parent != nil {
		network, image = c.parent.scratchNetwork(), c.parent.nodeImage()
	}
	networkVariableInUse.Lock()
	defer networkVariableInUse.Unlock()
	// kind takes an empty value as none.
	previous := os.Getenv(networkVariable)
	defer func() { _ = os.Setenv(networkVariable, previous) }()
	if err := os.Setenv(networkVariable, network); err != nil {
		return err
	}
	return withOutput(c.kind.Create(c.name,
		kind.CreateWithRawConfig(config.Bytes()),
		kind.CreateWithNodeImage(image),
		kind.CreateWithKubeconfigPath(c.Kubeconfig()),
		kind.CreateWithRetain(true),
		kind.CreateWithStopBeforeSettingUpKubernetes(true),
	))
}

func (c *Cluster) initControlPlane(ctx context.Context) error {
	m, err := c.machine(c.ControlPlane())
	if err != nil {
		return err
	}
	if err := m.awaitBoot(ctx); err != nil {
		return err
	}
	if c.Version, err = nodeutils.KubeVersion(m.node); err != nil {
		return withOutput(err)
	}
	if err := checkVersion(c.Version); err != nil {
		return err
	}
	if err := m.importControlPlaneImages(ctx); err != nil {
		return err
	}
	if err := c.writeKubeletFiles(ctx, m, kubeletOptions{}); err != nil {
		return err
	}
	if err := m.run(ctx, "kubeadm", "init", "--config", kindConfigPath, "--skip-token-print"); err != nil {
		return err
	}
	kubeconfig, err := c.kind.KubeConfig(c.name, false)
	if err != nil {
		return withOutput(err)
	}
	return os.WriteFile(c.Kubeconfig(), []byte(kubeconfig), 0o600)
}

func (c *Cluster) joinWorkers(ctx context.Context) error {
	all, err := c.kind.ListNodes(c.name)
	if err != nil {
		return withOutput(err)
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, node := range all {
		m := &machine{name: node.String(), arch: c.Arch, node: node}
		group.Go(func() error {
			if m.name != c.ControlPlane() {
				if err := m.awaitBoot(ctx); err != nil {
					return err
				}
				if err := c.join(ctx, m, kubeletOptions{}); err != nil {
					return err
				}
			}
			return c.awaitReady(ctx, m)
		})
	}
	return group.Wait()
}
