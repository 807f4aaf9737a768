package residue

import (
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"
)

const (
	cniConfigFolder = "/etc/cni/net.d"
	taskFolderName  = "io.containerd.runtime.v2.task"
	crioFolder      = "/run/containers/storage/overlay-containers"
	crioDiskFolder  = "/var/lib/containers/storage/overlay-containers"
)

// leases reads host-local's default folder, and those that the CNI configuration names.
func (l *look) leases() ([]LeaseInfo, error) {
	folders := []string{"/var/lib/cni/networks"}
	configs, err := l.readDir(cniConfigFolder)
	if err != nil {
		return nil, err
	}
	for _, config := range configs {
		if !slices.Contains([]string{".conf", ".conflist", ".json"}, path.Ext(config.Name())) || config.IsDir() {
			continue
		}
		content, err := l.readFile(path.Join(cniConfigFolder, config.Name()))
		if err != nil && !absent(err) {
			return nil, err
		}
		folders = append(folders, parseLeaseFolders(content)...)
	}
	var leases []LeaseInfo
	err = l.eachGrandchild(folders, func(folder, network, name string) error {
		if _, notAddress := netip.ParseAddr(name); notAddress == nil {
			lease := LeaseInfo{Network: network, Address: name, Path: path.Join(folder, network, name)}
			content, err := l.readFile(lease.Path)
			if err != nil {
				return err
			}
			lease.ContainerID, lease.Interface = parseLease(string(content))
			leases = append(leases, lease)
		}
		return nil
	})
	return leases, err
}

// containers reads the runtimes' bundles from disk, which works also when the
// runtime is down, and needs no client.
func (l *look) containers() ([]ContainerInfo, error) {
	folders := []string{"/run/containerd/" + taskFolderName, "/run/k3s/containerd/" + taskFolderName}
	for _, m := range l.mounts {
		// A container's root mount gives away a state folder in any other place.
		if state, _, found := strings.Cut(m.Mountpoint, "/"+taskFolderName+"/"); found {
			folders = append(folders, state+"/"+taskFolderName)
		}
	}
	var containers []ContainerInfo
	add := func(c ContainerInfo, pidFile string) error {
		spec, err := l.readFile(path.Join(c.Bundle, "config.json"))
		if err != nil && !absent(err) {
			return err
		}
		pid, err := l.readFile(path.Join(c.Bundle, pidFile))
		if err != nil && !absent(err) {
			return err
		}
		c.describeFrom(spec)
		c.PID, _ = strconv.Atoi(strings.TrimSpace(string(pid)))
		ended, err := l.awaitsCollection(c)
		if !ended {
			containers = append(containers, c)
		}
		return err
	}
	err := l.eachGrandchild(folders, func(folder, namespace, id string) error {
		return add(ContainerInfo{ID: id, Runtime: "containerd", Namespace: namespace, Bundle: path.Join(folder, namespace, id)}, "init.pid")
	})
	if err != nil {
		return nil, err
	}
	err = l.eachGrandchild([]string{crioFolder}, func(folder, id, name string) error {
		if name != "userdata" {
			return nil
		}
		return add(ContainerInfo{ID: id, Runtime: "cri-o", Bundle: path.Join(folder, id, name)}, "pidfile")
	})
	return containers, err
}

// awaitsCollection reports a pod's container or sandbox that CRI-O has stopped. Its
// bundle stays until kubelet collects garbage, as containerd's record of it does.
func (l *look) awaitsCollection(c ContainerInfo) (bool, error) {
	if c.Runtime != "cri-o" || c.PodUID == "" {
		return false, nil
	}
	// A sandbox with no process has its mark in the bundle. conmon notes an exit on disk.
	for _, mark := range []string{path.Join(c.Bundle, "stopped"), path.Join(crioDiskFolder, c.ID, "userdata", "exit")} {
		if _, err := l.readFile(mark); !absent(err) {
			return err == nil, err
		}
	}
	// That folder may be configured to be elsewhere.
	_, err := l.readFile(path.Join("/proc", strconv.Itoa(c.PID), "stat"))
	return c.PID > 0 && absent(err), nil
}

// eachGrandchild visits FOLDER/CHILD/NAME once, however many of the folders
// lead there. What goes away meanwhile is passed over.
func (l *look) eachGrandchild(folders []string, visit func(folder, child, name string) error) error {
	slices.Sort(folders)
	visited := map[string]bool{}
	for _, given := range slices.Compact(folders) {
		folder, err := l.resolve(given)
		if err != nil {
			return err
		}
		if visited[folder] {
			continue
		}
		visited[folder] = true
		children, err := l.readDir(folder)
		if err != nil {
			return err
		}
		for _, child := range children {
			entries, err := l.readDir(path.Join(folder, child.Name()))
			if err != nil {
				return err
			}
			for _, entry := range entries {
				if err := visit(folder, child.Name(), entry.Name()); err != nil && !absent(err) {
					return err
				}
			}
		}
	}
	return nil
}
