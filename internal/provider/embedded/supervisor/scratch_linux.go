package supervisor

import (
	"context"
	"fmt"

	"github.com/aftermath-e2e/aftermath/internal/machine/sandbox"
	"github.com/aftermath-e2e/aftermath/internal/provider/embedded/nodeconfig"
)

// kubeadmKubelet does what the systemd unit in Kubernetes' packages does.
const kubeadmKubelet = `[ ! -e /var/lib/kubelet/kubeadm-flags.env ] || . /var/lib/kubelet/kubeadm-flags.env
exec kubelet --config=` + nodeconfig.KubeletPath + ` --kubeconfig=` + kubeletKubeconfig + ` --bootstrap-kubeconfig=` + bootstrapKubeconfig + ` $KUBELET_KUBEADM_ARGS`

func (h *hub) scratch(ctx context.Context, run string, software Software) (*machine, error) {
	m := &machine{run: run, software: software}
	return h.create(m, func() error { return h.buildScratch(ctx, m, "scratch") })
}

func (h *hub) buildScratch(ctx context.Context, m *machine, purpose string) error {
	if err := h.format(m, fmt.Sprintf("%s-%d", purpose, m.id), &sandbox.Link{Address: scratchAddress, Gateway: scratchGateway}); err != nil {
		return err
	}
	var further []string
	if m.software.KubeadmVersion != "" {
		further = []string{nodeconfig.CNIPath, nodeconfig.KubeadmPath}
		m.services = append(m.services, sandbox.Service{Name: KubeletService, Args: []string{"sh", "-c", kubeadmKubelet}})
	}
	settings := nodeconfig.Machine{Address: scratchAddress.Addr(), Pods: scratchPods, KubernetesVersion: m.software.KubeadmVersion}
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
