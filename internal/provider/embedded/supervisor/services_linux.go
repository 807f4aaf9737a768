package supervisor

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/vishvananda/netlink"

	"github.com/aftermath-e2e/aftermath/internal/machine/sandbox"
	"github.com/aftermath-e2e/aftermath/internal/poll"
	"github.com/aftermath-e2e/aftermath/internal/provider/embedded/controlplane"
	"github.com/aftermath-e2e/aftermath/internal/provider/trialsetup"
)

const (
	// TrialNode is the one node of a trial's cluster.
	TrialNode = "worker-1"

	kubeProxyService    = "kube-proxy"
	kubeProxyKubeconfig = "/etc/kubernetes/kube-proxy.conf"

	// lookupPatience is short because a query that comes before kube-proxy's rules is lost.
	lookupPatience = 200 * time.Millisecond
)

// firstRules bounds the wait for a kube-proxy that runs, but whose rules the kernel refuses.
var firstRules = poll.Interval{Timeout: 2 * time.Minute, Poll: starting.Poll}

func (h *hub) addKubeProxy(m *machine) error {
	args := trialsetup.KubeProxyArgs(kubeProxyKubeconfig, m.current().link.Behind)
	m.services = append(m.services, sandbox.Service{Name: kubeProxyService, Args: append([]string{"kube-proxy"}, args...)})
	kubeconfig, err := h.plane.Authority.Kubeconfig(controlplane.NodeURL, "system:kube-proxy")
	return errors.Join(err, m.disk.Write(kubeProxyKubeconfig, kubeconfig, 0o600))
}

// startServices returns once CoreDNS has answered through its Service. It runs
// beside the control plane, so that the node holds no pod but the trial's.
func (h *hub) startServices(ctx context.Context) error {
	if err := errors.Join(h.plane.API.PublishDNS(ctx), h.runComponent("coredns", h.CoreDNS, h.plane.CoreDNSArgs())); err != nil {
		return err
	}
	// A kube-proxy that finds no Node backs off for a second.
	if err := await(ctx, "node "+TrialNode, func(ctx context.Context) error { return h.plane.API.NodeRegistered(ctx, TrialNode) }); err != nil {
		return err
	}
	node := h.findLive(TrialNode)
	if _, err := node.client().Control(ctx, kubeProxyService, sandbox.Start); err != nil {
		return fmt.Errorf("starting kube-proxy: %w", err)
	}
	services := &net.IPNet{IP: controlplane.Services.Addr().AsSlice(), Mask: net.CIDRMask(controlplane.Services.Bits(), 32)}
	if err := netlink.RouteAdd(&netlink.Route{Dst: services, Gw: node.current().link.Address.Addr().AsSlice()}); err != nil {
		return fmt.Errorf("routing Services through the node: %w", err)
	}
	err := poll.For(ctx, firstRules, "DNS to answer through its Service", func(ctx context.Context) (string, error) {
		status, err := node.client().Control(ctx, kubeProxyService, sandbox.Query)
		if err != nil {
			return "", err
		} else if status.Deaths > 0 {
			return "", fmt.Errorf("kube-proxy exited with code %d", status.LastExitCode)
		}
		return poll.Obstacle(lookUpAPIServer(ctx))
	})
	if err != nil {
		return fmt.Errorf("%w. kube-proxy's log ends:\n%s", err, tail(h.logPath(node, kubeProxyService)))
	}
	discovery := &controlplane.Discovery{API: h.plane.API}
	_, err = discovery.Grew(ctx)
	go h.collectNewResources(discovery)
	return err
}

func lookUpAPIServer(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, lookupPatience)
	defer cancel()
	resolver := net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, netip.AddrPortFrom(trialsetup.DNSAddress, 53).String())
	}}
	_, err := resolver.LookupNetIP(ctx, "ip4", "kubernetes.default.svc.cluster.local.")
	return err
}
