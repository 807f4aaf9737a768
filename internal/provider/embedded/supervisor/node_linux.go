package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"

	"github.com/aftermath-e2e/aftermath/internal/machine/sandbox"
	"github.com/aftermath-e2e/aftermath/internal/poll"
	"github.com/aftermath-e2e/aftermath/internal/provider/embedded/controlplane"
	"github.com/aftermath-e2e/aftermath/internal/provider/embedded/nodeconfig"
	"github.com/aftermath-e2e/aftermath/internal/provider/trialsetup"
)

const (
	kubeletKubeconfig   = "/etc/kubernetes/kubelet.conf"
	bootstrapKubeconfig = "/etc/kubernetes/bootstrap-kubelet.conf"

	// A node's slot is the last byte of its address and the third of its pods'.
	firstSlot, slots = 2, 250
)

var nodeName = regexp.MustCompile(`^[a-z0-9]([-a-z0-9.]{0,61}[a-z0-9])?$`)

// reserve takes a name and a new address for a node.
func (h *hub) reserve(m *machine, name string) (*sandbox.Link, error) {
	if !nodeName.MatchString(name) {
		return nil, fmt.Errorf("%q is no node name: use at most 63 lower-case letters, digits, dots and dashes", name)
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	taken := map[int]bool{}
	for _, other := range h.machines {
		taken[other.slot] = true
		if other != m && slices.Contains(other.names, name) {
			return nil, fmt.Errorf("the embedded cluster has a node named %s already", name)
		}
	}
	for range slots {
		slot := firstSlot + h.lastSlot%slots
		if h.lastSlot++; taken[slot] {
			continue
		}
		if m.slot = slot; !slices.Contains(m.names, name) {
			m.names = append(m.names, name)
		}
		address := controlplane.Address.Addr().As4()
		address[3] = byte(slot)
		return &sandbox.Link{
			Address: netip.PrefixFrom(netip.AddrFrom4(address), controlplane.Address.Bits()), Gateway: controlplane.Address.Addr(),
			Bridge: bridgeName, Behind: netip.PrefixFrom(netip.AddrFrom4([4]byte{10, 214, byte(slot), 0}), 24),
		}, nil
	}
	return nil, fmt.Errorf("the embedded cluster has room for %d nodes only", slots)
}

// newNode boots a node, and does not start its kubelet yet.
func (h *hub) newNode(ctx context.Context, run string, options NodeOptions) (*machine, error) {
	m := &machine{run: run, software: options.Software, node: &options}
	return h.create(m, func() error { return h.buildNode(ctx, m, cmp.Or(options.Name, fmt.Sprintf("claimed-%d", m.id))) })
}

func (h *hub) buildNode(ctx context.Context, m *machine, name string) error {
	link, err := h.reserve(m, name)
	if err != nil {
		return err
	}
	if err := h.format(m, name, link); err != nil {
		return err
	}
	settings := nodeconfig.Machine{Pods: link.Behind, Taint: m.node.Taint, ProviderID: "aftermath:///" + m.current().instanceID}
	if h.isTrial() {
		settings.DNS = trialsetup.DNSAddress
		if err := h.addKubeProxy(m); err != nil {
			return err
		}
	}
	if err := errors.Join(h.addContainerd(m, settings, nodeconfig.CNIPath, nodeconfig.KubeletPath), h.addCredentials(m)); err != nil {
		return err
	}
	m.services = append(m.services, sandbox.Service{Name: KubeletService, Args: []string{
		"kubelet", "--config=" + nodeconfig.KubeletPath, "--kubeconfig=" + kubeletKubeconfig, "--bootstrap-kubeconfig=" + bootstrapKubeconfig,
		"--node-ip=" + link.Address.Addr().String(), "--v=2",
	}})
	return h.boot(ctx, m)
}

// addCredentials gives a node what a provisioner would. A kubelet turns to its
// bootstrap kubeconfig only if it has no other.
func (h *hub) addCredentials(m *machine) error {
	authority, live := h.plane.Authority, m.current()
	serving, servingErr := authority.Server(live.name, live.link.Address.Addr().String())
	bootstrap, bootstrapErr := authority.Kubeconfig(controlplane.NodeURL, controlplane.BootstrapUser(live.name), controlplane.BootstrapperGroup)
	err := errors.Join(servingErr, bootstrapErr,
		m.disk.Write(nodeconfig.AuthorityPath, authority.Certificate, 0o644),
		m.disk.Write(nodeconfig.ServingCertificatePath, serving.Certificate, 0o644),
		m.disk.Write(nodeconfig.ServingKeyPath, serving.Key, 0o600),
		m.disk.Write(bootstrapKubeconfig, bootstrap, 0o600))
	if err != nil || m.node.RequestsCertificate {
		return err
	}
	signed, err := authority.Kubeconfig(controlplane.NodeURL, controlplane.NodeUser(live.name), controlplane.NodeGroup)
	return errors.Join(err, m.disk.Write(kubeletKubeconfig, signed, 0o600))
}

// bringNodeUp starts the kubelet, and waits until the Node takes pods.
func (h *hub) bringNodeUp(ctx context.Context, m *machine) error {
	live, logPath := m.current(), h.logPath(m, KubeletService)
	if _, err := m.client().Control(ctx, KubeletService, sandbox.Start); err != nil {
		return fmt.Errorf("starting the kubelet of %s: %w", live.name, err)
	}
	return poll.For(ctx, starting, "node "+live.name, func(ctx context.Context) (string, error) {
		status, err := m.client().Control(ctx, KubeletService, sandbox.Query)
		if err != nil {
			return "", fmt.Errorf("node %s went away while it started: %w", live.name, err)
		} else if status.Deaths > 0 {
			return "", fmt.Errorf("the kubelet of %s exited with code %d. Its log ends:\n%s", live.name, status.LastExitCode, tail(logPath))
		}
		return poll.Obstacle(h.plane.API.NodeReady(ctx, live.name, live.instanceID))
	})
}

func (h *hub) claim(ctx context.Context, run string, options NodeOptions) (*machine, error) {
	m, err := h.newNode(ctx, run, options)
	if err != nil {
		return nil, err
	}
	if err := h.bringNodeUp(ctx, m); err != nil {
		return nil, errors.Join(err, h.release(m.id))
	}
	return m, nil
}

// disturb reboots a claimed node, destroys its instance, or boots the next one.
func (h *hub) disturb(ctx context.Context, r Request) (*machine, error) {
	h.mutex.Lock()
	m := h.machines[r.ID]
	h.mutex.Unlock()
	gone := errors.New("the node has been released")
	if m == nil || m.node == nil || m.run != r.Run {
		return nil, gone
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	var err error
	switch {
	case m.released:
		return nil, gone
	case r.Verb == Destroy:
		return m, m.destroy()
	case r.Verb == Recreate:
		if err = m.destroy(); err == nil {
			err = h.buildNode(ctx, m, r.Name)
		}
	case m.disk == nil:
		return nil, errors.New("the node's machine has been destroyed")
	default:
		err = m.powerOff()
		if r.NewCertificate {
			err = errors.Join(err, m.disk.Delete(kubeletKubeconfig), m.disk.Delete("/var/lib/kubelet/pki"))
		}
		if err == nil {
			err = h.boot(ctx, m)
		}
	}
	if err == nil {
		_, err = m.client().Control(ctx, KubeletService, sandbox.Start)
	}
	return m, err
}
