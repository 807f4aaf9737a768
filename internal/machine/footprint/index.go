package footprint

import (
	"iter"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
)

// index joins the parts of a snapshot.
type index struct {
	// pods maps a container or a sandbox to its pod.
	pods map[string]string
	// foreign holds the running containers that belong to no pod, such as Podman's.
	foreign map[string]bool
	// running holds the pods that have a process in their cgroup.
	running map[string]bool
	// processes and cgroups hold the owners of the snapshot's, in the same order.
	processes []Owner
	cgroups   []Owner
}

// unrecorded is the Container of what the runtime or a plugin made, and nothing names.
const unrecorded = "unrecorded"

func newIndex(evidence Evidence) index {
	snapshot := evidence.Snapshot
	x := index{pods: map[string]string{}, foreign: map[string]bool{}, running: map[string]bool{}}
	var nodeCgroup string
	if i := slices.IndexFunc(snapshot.Processes, func(p residue.ProcessInfo) bool { return p.PID == 1 }); i >= 0 {
		nodeCgroup = snapshot.Processes[i].Cgroup
	}

	for _, cgroup := range snapshot.Cgroups {
		owner := cgroupOwner(cgroup.Path, nodeCgroup)
		x.cgroups = append(x.cgroups, owner)
		x.learn(owner.Container, owner.Pod)
	}
	for _, container := range snapshot.Containers {
		x.learn(container.ID, container.PodUID)
		x.learn(container.SandboxID, container.PodUID)
		if container.PodUID == "" {
			// nerdctl puts the namespace in the name that it gives to CNI.
			x.foreign[container.ID], x.foreign[container.Namespace+"-"+container.ID] = true, true
		}
	}

	podOfChildren := map[int]string{}
	for _, process := range snapshot.Processes {
		owner := cgroupOwner(process.Cgroup, nodeCgroup)
		x.processes = append(x.processes, owner)
		if owner.Pod != "" {
			podOfChildren[process.PPID], x.running[owner.Pod] = owner.Pod, true
		} else if id := containerID(strings.TrimPrefix(process.Cgroup, nodeCgroup)); id != "" {
			x.foreign[id] = true
		}
	}
	for i, process := range snapshot.Processes {
		if id := shimContainer(process); id != "" && x.processes[i].Pod == "" {
			x.learn(id, podOfChildren[process.PID])
			x.processes[i] = x.containerOwner(id)
		}
	}
	x.learnStarting(evidence)
	return x
}

// learnStarting notes the sandboxes that have their network and no process yet.
// CNI's record alone proves nothing: it leaks along with the rest. So the pod must
// have its cgroup and run in no other sandbox, and the namespace must be there.
func (x index) learnStarting(evidence Evidence) {
	for _, attachment := range evidence.Runtime.Attachments {
		if _, known := x.pods[attachment.Sandbox]; known || x.running[attachment.Pod] {
			continue
		}
		isItsNamespace := func(n residue.NamespaceInfo) bool {
			return n.Path != "" && path.Base(n.Path) == path.Base(attachment.Namespace)
		}
		if slices.Contains(x.cgroups, Owner{Pod: attachment.Pod}) && slices.ContainsFunc(evidence.Namespaces, isItsNamespace) {
			x.learn(attachment.Sandbox, attachment.Pod)
		}
	}
}

// wholeID completes an ID that was cut short, if the node has that container.
func (x index) wholeID(start string) string {
	if len(start) == idLength {
		return start
	}
	for _, ids := range []iter.Seq[string]{maps.Keys(x.pods), maps.Keys(x.foreign)} {
		for id := range ids {
			if strings.HasPrefix(id, start) {
				return id
			}
		}
	}
	return start
}

func (x index) learn(container, pod string) {
	if container != "" && pod != "" {
		x.pods[container] = pod
	}
}

func (x index) containerOwner(id string) Owner {
	pod, known := x.pods[id]
	if !known && x.foreign[id] {
		return Owner{}
	}
	return Owner{Pod: pod, Container: id}
}

// mountOwner knows volumes, and what the runtime mounts under a container's ID.
func (x index) mountOwner(mount residue.MountInfo) Owner {
	if uid := volumePod(mount.Path); uid != "" {
		return Owner{Pod: uid}
	}
	if isTemporary(mount.Path) {
		return Owner{Container: unrecorded}
	}
	id := containerID(mount.Path)
	if pod, known := x.pods[id]; known {
		return Owner{Pod: pod, Container: id}
	}
	if id != "" && !x.foreign[id] && (strings.Contains(mount.Path, "/k8s.io/"+id) || strings.Contains(mount.Path, "/sandboxes/"+id)) {
		return Owner{Container: id}
	}
	return Owner{}
}

func (x index) leaseOwner(lease residue.LeaseInfo) Owner {
	if lease.ContainerID == "" {
		// A crash between creating the file and writing it leaves the address taken.
		return Owner{Container: unrecorded}
	}
	return x.containerOwner(lease.ContainerID)
}
