package subpath

import (
	"fmt"
	"net/netip"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/harness/workload"
	"github.com/aftermath-e2e/aftermath/internal/machine/footprint"
)

// baseline is what a Linux node held of the running pod. It identifies what
// will no longer name the pod once the rest has gone, such as a lease.
type baseline struct {
	traces []footprint.Trace
	// addresses are the pod's, which the API forgets when the pod ends.
	addresses []netip.Addr
	// networkMounts keep the pod's network namespace alive.
	networkMounts []residue.MountInfo
	// data are the pod's hostPath files.
	data []residue.FileInfo
}

func newBaseline(pod *corev1.Pod, evidence footprint.Evidence) baseline {
	b := baseline{addresses: footprint.Addresses(pod)}
	evidence.PodAddresses = b.addresses
	ids := workload.ContainerIDs(pod)
	b.traces = evidence.Find(func(owner footprint.Owner) bool {
		return isOf(pod, ids, owner) || slices.Contains(b.addresses, owner.Address)
	})
	for _, namespace := range evidence.Namespaces {
		inPod := slices.ContainsFunc(b.traces, func(t footprint.Trace) bool { return t.PID != 0 && t.PID == namespace.PID })
		if i := slices.IndexFunc(evidence.Mounts, func(m residue.MountInfo) bool { return m.Path == namespace.Path }); i >= 0 && inPod && namespace.Type == "net" {
			b.networkMounts = append(b.networkMounts, evidence.Mounts[i])
		}
	}
	written := hostData(pod)
	for _, file := range evidence.Files {
		if slices.Contains(written, file.Path) {
			b.data = append(b.data, file)
		}
	}
	return b
}

func (b baseline) find(pod *corev1.Pod, evidence footprint.Evidence) []footprint.Trace {
	ids := workload.ContainerIDs(pod)
	for _, trace := range b.traces {
		ids = append(ids, trace.Container)
	}
	evidence.PodAddresses = b.addresses
	all := evidence.Find(func(owner footprint.Owner) bool { return owner.Pod == "" || isOf(pod, ids, owner) })
	return slices.DeleteFunc(all, func(trace footprint.Trace) bool { return !isOf(pod, ids, trace.Owner) && !b.had(trace) })
}

func isOf(pod *corev1.Pod, ids []string, owner footprint.Owner) bool {
	return owner.Pod == string(pod.UID) || owner.Container != "" && slices.ContainsFunc(ids, func(id string) bool {
		// A rule's comment may have only the start of the ID.
		return strings.HasPrefix(id, owner.Container)
	})
}

// had reports whether something that no longer names its owner was the running
// pod's. What is for an address that another sandbox has taken is that one's.
func (b baseline) had(trace footprint.Trace) bool {
	if trace.Owner.Address.IsValid() && trace.Container != "" {
		return false
	}
	return slices.ContainsFunc(b.traces, func(t footprint.Trace) bool { return t.Key() == trace.Key() })
}

// premise says what the running pod lacks of the things that remains looks for.
// A lease is not among them: only the host-local plugin records one on the node.
func (b baseline) premise(pod *corev1.Pod) error {
	for _, kind := range []residue.Kind{residue.File, residue.Process, residue.Cgroup} {
		if b.count(kind) == 0 {
			return fmt.Errorf("no %s of it can be seen, only: %s", kind, b.summary())
		}
	}
	for _, container := range pod.Spec.Containers {
		for i, mount := range container.VolumeMounts {
			suffix := fmt.Sprintf("/%s/volume-subpaths/%s/%s/%d", pod.UID, mount.Name, container.Name, i)
			if mount.SubPath != "" && !slices.ContainsFunc(b.traces, func(t footprint.Trace) bool { return strings.HasSuffix(t.Path, suffix) }) {
				return fmt.Errorf("the node has no mount at ...%s for %s; is kubelet in a mount namespace of its own?", suffix, mount.MountPath)
			}
		}
	}
	if written := hostData(pod); len(b.data) != len(written) {
		return fmt.Errorf("the node has %d of the hostPath files %q", len(b.data), written)
	}
	return nil
}

func (b baseline) count(kind residue.Kind) (n int) {
	for _, trace := range b.traces {
		if trace.Kind == kind {
			n++
		}
	}
	return n
}

func (b baseline) summary() string {
	return fmt.Sprintf("folders %d, mounts %d, processes %d, containers %d, cgroups %d, address leases %d, network namespaces %d, veths %d, firewall entries %d, routes %d, loop devices %d",
		b.count(residue.File), b.count(residue.Mount), b.count(residue.Process), b.count(residue.Container),
		b.count(residue.Cgroup), b.count(residue.Lease), len(b.networkMounts),
		b.count(residue.Link), b.count(residue.Firewall), b.count(residue.Route), b.count(residue.Loop))
}

// remains lists what the node still holds of the pod, and the hostPath data that it has lost.
func (b baseline) remains(pod *corev1.Pod, evidence footprint.Evidence) []residue.Item {
	var items []residue.Item
	for _, trace := range b.find(pod, evidence) {
		items = append(items, trace.Item)
	}
	for _, process := range evidence.Processes {
		// One that has left the pod's cgroup is still known by PID and start time.
		item := process.Item()
		same := func(other residue.Item) bool { return other.Key() == item.Key() }
		if slices.ContainsFunc(b.traces, func(t footprint.Trace) bool { return same(t.Item) }) && !slices.ContainsFunc(items, same) {
			items = append(items, item)
		}
	}
	for _, mount := range b.networkMounts {
		if slices.Contains(evidence.Mounts, mount) && !slices.ContainsFunc(items, func(item residue.Item) bool { return item.Path == mount.Path }) {
			items = append(items, mount.Item())
		}
	}
	for _, file := range evidence.Files {
		if path.Dir(file.Path) == podLogsDir && strings.HasSuffix(file.Path, "_"+string(pod.UID)) {
			items = append(items, file.Item())
		}
	}
	for _, was := range b.data {
		if !slices.ContainsFunc(evidence.Files, func(is residue.FileInfo) bool {
			return is.Path == was.Path && is.Size == was.Size && is.Modified == was.Modified
		}) {
			items = append(items, residue.Item{Kind: residue.Outcome, Description: was.Path + ", which is hostPath data, was deleted or changed"})
		}
	}
	return items
}
