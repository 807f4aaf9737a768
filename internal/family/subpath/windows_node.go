package subpath

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/harness"
	"github.com/aftermath-e2e/aftermath/internal/harness/workload"
	"github.com/aftermath-e2e/aftermath/internal/machine/windows"
)

// windowsNode inspects a node through the HostProcess probe.
type windowsNode struct {
	t       *harness.Trial
	machine proxy.Machine
	before  windows.Report
	// identity is kept from the running pod, whose status loses the addresses later.
	identity windows.Pod
}

func (n *windowsNode) mark(ctx context.Context, pod *corev1.Pod) (err error) {
	n.identity = windowsIdentity(pod)
	if n.before, err = windows.Look(ctx, n.machine, n.identity.Request()); err != nil {
		return err
	}
	n.t.SaveJSON("before.json", n.before)
	return n.identity.Premise(n.before)
}

func (n *windowsNode) remains(ctx context.Context, pod *corev1.Pod) ([]residue.Item, error) {
	if n.identity.UID == "" {
		n.identity = windowsIdentity(pod)
	}
	after, err := windows.Look(ctx, n.machine, n.identity.Request())
	if err != nil {
		return nil, err
	}
	return n.identity.Remains(n.before, after), nil
}

func windowsIdentity(pod *corev1.Pod) windows.Pod {
	identity := windows.Pod{UID: string(pod.UID), Containers: workload.ContainerIDs(pod), Running: workload.BareID(mainStatus(pod).ContainerID), Data: hostData(pod)}
	for _, address := range pod.Status.PodIPs {
		identity.Addresses = append(identity.Addresses, address.IP)
	}
	return identity
}
