package kindcluster

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/provider/kind/docker"
	"github.com/aftermath-e2e/aftermath/internal/provider/provision"
)

// claimedNode is a worker that was added for one spec.
type claimedNode struct {
	*machine
	cluster *Cluster
	options kubeletOptions
	// names holds every name that the node has had.
	names []string
	// destroyed is set while a replacement has not booted.
	destroyed bool
}

// Claim implements proxy.Cluster.
func (c *Cluster) Claim(ctx context.Context, options proxy.ClaimOptions) (proxy.Node, error) {
	node := &claimedNode{cluster: c, options: kubeletOptions{claimed: true, requestsCertificate: options.RequestsCertificate}}
	if err := node.boot(ctx, cmp.Or(options.Name, "claimed-"+rand.String(5))); err != nil {
		return nil, err
	}
	if err := c.awaitReady(ctx, node.machine); err != nil {
		return nil, provision.Undo(ctx, undoTimeout, err, node.Release)
	}
	return node, nil
}

func (n *claimedNode) boot(ctx context.Context, name string) error {
	c := n.cluster
	controlPlane, err := docker.Inspect(ctx, c.ControlPlane())
	if err != nil {
		return err
	}
	worker := blueprint{
		hostname: name, role: "worker", image: c.nodeImage(), network: c.name, env: proxyVariables(controlPlane.Config.Env),
		fromHost: sameFromHost(controlPlane, kernelModules, deviceMapper, fuseDevice),
	}
	booted, err := c.boot(ctx, worker, func(m *machine) error { return c.join(ctx, m, n.options) })
	if err != nil {
		return err
	}
	n.machine, n.destroyed = booted, false
	if !slices.Contains(n.names, name) {
		n.names = append(n.names, name)
	}
	return nil
}

// proxyVariables picks the HTTP proxy settings that kind worked out for its nodes.
func proxyVariables(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !slices.Contains([]string{"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"}, strings.ToUpper(name))
	})
}

func (n *claimedNode) StopKubelet(ctx context.Context) error {
	// A plain stop would let it shut down in order. The stop that follows the kill
	// cancels its restart.
	return n.run(ctx, "sh", "-c", "systemctl kill --kill-who=main --signal=KILL kubelet; systemctl stop kubelet")
}

func (n *claimedNode) StartKubelet(ctx context.Context) error {
	return n.run(ctx, "systemctl", "start", "kubelet")
}

func (n *claimedNode) Reboot(ctx context.Context, options proxy.RebootOptions) error {
	if options.NewCertificate {
		if err := n.dropCertificate(ctx); err != nil {
			return err
		}
	}
	for _, verb := range []string{"kill", "wait", "start"} {
		if _, err := docker.Run(ctx, verb, n.container()); err != nil {
			return err
		}
	}
	return n.awaitBoot(ctx)
}

func (n *claimedNode) dropCertificate(ctx context.Context) error {
	if err := n.StopKubelet(ctx); err != nil {
		return err
	}
	if err := n.run(ctx, "sh", "-c", `rm -f "$0" /var/lib/kubelet/pki/kubelet-client-*`, kubeletKubeconfigPath); err != nil {
		return err
	}
	return n.cluster.configureKubelet(ctx, n.machine, kubeletOptions{claimed: true, requestsCertificate: true})
}

func (n *claimedNode) Replace(ctx context.Context, options proxy.ReplaceOptions) error {
	name := cmp.Or(options.Name, n.name)
	if err := checkHostname(name); err != nil {
		return err
	}
	if err := n.destroy(ctx); err != nil {
		return err
	}
	if options.Between != nil {
		if err := options.Between(ctx); err != nil {
			return err
		}
	}
	return n.boot(ctx, name)
}

func (n *claimedNode) destroy(ctx context.Context) error {
	if n.destroyed {
		return nil
	}
	n.cluster.saveLogs(ctx, n.machine)
	if err := removeContainers(ctx, n.container()); err != nil {
		return err
	}
	n.destroyed = true
	return nil
}

func (n *claimedNode) Release(ctx context.Context) error {
	if err := n.destroy(ctx); err != nil {
		return err
	}
	return n.cluster.forgetNodes(ctx, n.names)
}
