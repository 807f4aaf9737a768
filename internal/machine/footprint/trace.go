package footprint

import (
	"fmt"
	"net/netip"
	"path"
	"slices"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
)

// Owner says whose something is. A shim or a lease that has outlived all else
// of its pod has only a Container.
type Owner struct {
	// Pod is a UID.
	Pod string `json:"pod,omitempty"`
	// Container is the ID of a container or a sandbox.
	Container string `json:"container,omitempty"`
	// Address is set on a rule, route or set member that is known by a pod's address.
	// The rest is then its lease's, if it has one.
	Address netip.Addr `json:"podAddress,omitzero"`
}

// Trace is something on a node that was made for a pod.
type Trace struct {
	residue.Item
	Owner
	// StartTicks goes with PID, and Shim says that the process looks after a pod's containers.
	StartTicks uint64 `json:"-"`
	Shim       bool   `json:"-"`
	// InUse says that its pod has a process, or that it is a temporary mount and
	// containerd is at work on an image.
	InUse bool `json:"-"`
}

func newTrace(item residue.Item, owner Owner, remedy string) Trace {
	item.Remedy = remedy
	return Trace{Item: item, Owner: owner}
}

// Find lists the traces whose owner is wanted, each with a remedy, in the order
// in which it is safe to clear them.
func (e Evidence) Find(wanted func(Owner) bool) []Trace {
	index := newIndex(e)
	var traces []Trace
	matches := func(owner Owner) bool { return owner != Owner{} && wanted(owner) }
	add := func(trace Trace, remedy string) {
		trace.Remedy = remedy
		traces = append(traces, trace)
	}

	for _, container := range e.Containers {
		if owner := (Owner{Pod: container.PodUID, Container: container.ID}); owner.Pod != "" && matches(owner) {
			add(Trace{Item: container.Item(), Owner: owner}, stopRemedy(owner))
		}
	}
	for i, process := range e.Processes {
		if owner := index.processes[i]; matches(owner) {
			add(Trace{Item: process.Item(), Owner: owner, StartTicks: process.StartTicks, Shim: shimContainer(process) != ""},
				processRemedy(owner, process))
		}
	}
	// A loop device keeps the volume that has its file busy.
	for i := range e.Entries {
		if loop := &e.Entries[i]; loop.Kind == residue.Loop {
			if owner := (Owner{Pod: volumePod(loop.Path)}); matches(owner) {
				add(Trace{Item: loop.Item(), Owner: owner}, loopRemedy(owner, *loop))
			}
		}
	}
	mountsBeneath := map[string]int{}
	// Later mounts may sit on earlier ones.
	for _, mount := range slices.Backward(e.Mounts) {
		if owner := index.mountOwner(mount); matches(owner) {
			remedy := stopRemedy(owner)
			temporary := isTemporary(mount.Path)
			if owner.Container == "" || temporary {
				remedy = mountRemedy(mount)
				mountsBeneath[path.Join(splitVolumePath(mount.Path))]++
			}
			add(Trace{Item: mount.Item(), Owner: owner, InUse: temporary && e.Runtime.Unpacking}, remedy)
		}
	}
	for _, folder := range e.podFolders() {
		if owner := (Owner{Pod: path.Base(folder.Path)}); matches(owner) {
			add(Trace{Item: folderItem(folder, mountsBeneath[folder.Path]), Owner: owner}, folderRemedy(owner, folder))
		}
	}
	for i, cgroup := range slices.Backward(e.Cgroups) {
		if owner := index.cgroups[i]; matches(owner) {
			add(Trace{Item: cgroup.Item(), Owner: owner}, cgroupRemedy(cgroup))
		}
	}
	// The lease goes last, or a new pod could get an address that rules still name.
	traces = append(traces, e.networkTraces(index, matches)...)
	for _, lease := range e.Leases {
		if owner := index.leaseOwner(lease); matches(owner) {
			add(Trace{Item: lease.Item(), Owner: owner}, leaseRemedy(lease))
		}
	}
	for i := range traces {
		traces[i].InUse = traces[i].InUse || index.running[traces[i].Pod]
	}
	return traces
}

// podFolders lists each pod's folder once, however many paths lead to it.
func (e Evidence) podFolders() []residue.FileInfo {
	type identity struct {
		name  string
		inode uint64
	}
	var folders []residue.FileInfo
	seen := map[identity]bool{}
	for _, dir := range e.PodsDirs {
		for _, file := range e.Files {
			id := identity{path.Base(file.Path), file.Inode}
			if path.Dir(file.Path) == dir && IsUID(id.name) && !seen[id] {
				seen[id] = true
				folders = append(folders, file)
			}
		}
	}
	return folders
}

func folderItem(folder residue.FileInfo, mounts int) residue.Item {
	item := folder.Item()
	item.Description = item.Path + " (pod folder)"
	if mounts > 0 {
		item.Description = fmt.Sprintf("%s (pod folder; mounts beneath it: %d)", item.Path, mounts)
	}
	return item
}
