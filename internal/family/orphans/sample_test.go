package orphans

import (
	"fmt"
	"io/fs"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/footprint"
)

const podsDir = "/var/lib/kubelet/pods"

// tracesPerPod is the number of things that addPod puts on a node.
const tracesPerPod = 14

func uidOf(n int) string { return fmt.Sprintf("%08x-0000-4000-8000-000000000000", n) }

// madeUpNode is a node that runs these pods under containerd.
func madeUpNode(uids ...string) footprint.Evidence {
	snapshot := &residue.Snapshot{
		Processes: []residue.ProcessInfo{{PID: 1, Name: "systemd", Cgroup: "/init.scope"}},
		Mounts:    []residue.MountInfo{{Path: "/", Root: "/"}},
		Files:     []residue.FileInfo{{Path: podsDir, Mode: fs.ModeDir}},
		Cgroups:   []residue.CgroupInfo{{Path: "/kubepods"}},
	}
	for _, uid := range uids {
		addPod(snapshot, uid)
	}
	return footprint.Evidence{Snapshot: snapshot, PodsDirs: []string{podsDir}}
}

func addPod(s *residue.Snapshot, uid string) {
	sandbox, container := fmt.Sprintf("%.8s%056d", uid, 1), fmt.Sprintf("%.8s%056d", uid, 2)
	folder, cgroup, shim := podsDir+"/"+uid, "/kubepods/burstable/pod"+uid, len(s.Processes)+1
	s.Files = append(s.Files, residue.FileInfo{Path: folder, Mode: fs.ModeDir})
	s.Mounts = append(s.Mounts,
		residue.MountInfo{Path: folder + "/volumes/kubernetes.io~projected/kube-api-access", Root: "/", Type: "tmpfs"},
		residue.MountInfo{Path: folder + "/volume-subpaths/config/app/0", Root: "/data", Type: "ext4"})
	s.Cgroups = append(s.Cgroups, residue.CgroupInfo{Path: cgroup})
	s.Leases = append(s.Leases, residue.LeaseInfo{ContainerID: sandbox, Path: "/var/lib/cni/networks/pods/" + uid})
	s.Processes = append(s.Processes, residue.ProcessInfo{
		PID: shim, PPID: 1, Cgroup: "/system.slice/containerd.service",
		Args: []string{"/usr/bin/containerd-shim-runc-v2", "-namespace", "k8s.io", "-id", sandbox},
	})
	for _, id := range []string{sandbox, container} {
		bundle := "/run/containerd/io.containerd.runtime.v2.task/k8s.io/" + id
		s.Containers = append(s.Containers, residue.ContainerInfo{ID: id, Bundle: bundle, SandboxID: sandbox, PodUID: uid})
		s.Mounts = append(s.Mounts, residue.MountInfo{Path: bundle + "/rootfs", Root: "/", Type: "overlay"})
		s.Cgroups = append(s.Cgroups, residue.CgroupInfo{Path: cgroup + "/" + id})
		s.Processes = append(s.Processes, residue.ProcessInfo{PID: len(s.Processes) + 1, PPID: shim, Cgroup: cgroup + "/" + id})
	}
}
