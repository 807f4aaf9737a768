package supervisor

import (
	"context"
	"errors"
	"fmt"

	"github.com/aftermath-e2e/aftermath/internal/machine/sandbox"
	"github.com/aftermath-e2e/aftermath/internal/provider/embedded/nodeconfig"
)

// kubeadmKubelet does what the systemd unit in Kubernetes' packages does.
const kubeadmKubelet = `[ ! -e /var/lib/kubelet/kubeadm-flags.env ] || . /var/lib/kubelet/kubeadm-flags.env
exec kubelet --config=` + nodeconfig.KubeletPath + ` --kubeconfig=` + kubeletKubeconfig + ` --bootstrap-kubeconfig=` + bootstrapKubeconfig + ` $KUBELET_KUBEADM_ARGS`

func (h *hub) scratch(ctx context.Context, run string, software Software, network string) (*machine, error) {
	m := &machine{run: run, software: software}
	return h.create(m, func() error { return h.buildScratch(ctx, m, "scratch", network) })
}

func (h *hub) buildScratch(ctx context.Context, m *machine, purpose, network string) (err error) {
	link := &sandbox.Link{Address: scratchAddress, Gateway: scratchGateway}
	settings := nodeconfig.Machine{Pods: scratchPods, KubernetesVersion: m.software.KubeadmVersion}
	if network != "" {
		if m.network, link.Address, err = h.networks.join(m.run + "/" + network); err != nil {
			return err
		}
		link.Bridge, settings.Shared = m.network.bridge, &m.network.kubeadm
	}
	settings.Address, settings.NodeName = link.Address.Addr(), kubeadmNodeName(link.Address.Addr())
	if err := h.format(m, fmt.Sprintf("%s-%d", purpose, m.id), link); err != nil {
		return err
	}
	var further []string
	if m.software.KubeadmVersion != "" {
		further = []string{nodeconfig.CNIPath, nodeconfig.KubeadmPath}
		m.services = append(m.services, sandbox.Service{Name: KubeletService, Args: []string{"sh", "-c", kubeadmKubelet}})
	}
	if err := h.addContainerd(m, settings, further...); err != nil {
		return err
	}
	return h.boot(ctx, m)
}

func (h *hub) newCompanion(ctx context.Context, run string) (*machine, error) {
	m := &machine{run: run}
	return h.create(m, func() error {
		if err := h.format(m, fmt.Sprintf("companion-%d", m.id), nil); err != nil {
			return err
		}
		return h.boot(ctx, m)
	})
}

func (h *hub) power(ctx context.Context, r Request) error {
	h.mutex.Lock()
	m := h.machines[r.ID]
	h.mutex.Unlock()
	if m == nil || m.run != r.Run || !m.software.RealFileSystem {
		return errors.New("the run has no such machine that can lose its power")
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	switch {
	case m.released:
		return errors.New("the machine has been released")
	case r.Verb == Sync:
		return m.disk.Sync()
	}
	kubelet, _ := m.client().Control(ctx, KubeletService, sandbox.Query) // A plain scratch machine has none.
	if err := m.disk.CutPower(ctx, r.KeepNames, m.powerOff); err != nil {
		return fmt.Errorf("cutting the power: %w", err)
	}
	err := h.boot(ctx, m)
	// Kubernetes' packages enable the service, so it comes back by itself.
	if err == nil && kubelet.Active {
		_, err = m.client().Control(ctx, KubeletService, sandbox.Start)
	}
	return err
}
