package cgrouptree

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/sys/mountinfo"
	"github.com/opencontainers/cgroups"
)

// needed lists the v2 controllers without which a kubelet does not run pods.
var needed = []string{"cpu", "cpuset", "memory", "pids"}

// neededV1 is the same for v1.
var neededV1 = []string{"cpu", "cpuacct", "cpuset", "memory", "pids", "devices", "freezer"}

// SystemdOwned reports whether systemd manages a v2 tree here. Others may then
// write only to a part that it has delegated.
func SystemdOwned() bool {
	_, err := os.Stat("/run/systemd/system")
	return err == nil && cgroups.IsCgroup2UnifiedMode()
}

// Own returns the group of this process.
func Own() (Group, error) {
	paths, err := cgroups.ParseCgroupFile("/proc/self/cgroup")
	if err != nil {
		return Group{}, err
	}
	if cgroups.IsCgroup2UnifiedMode() {
		return Group{Unified: true, Hierarchies: []Hierarchy{{Dir: filepath.Join(Root, paths[""])}}}, nil
	}
	mounts, err := mountinfo.GetMounts(mountinfo.FSTypeFilter("cgroup"))
	if err != nil {
		return Group{}, err
	}
	return ownV1(paths, mounts)
}

func ownV1(paths map[string]string, mounts []*mountinfo.Info) (Group, error) {
	var group Group
	var seen []string
	for _, mount := range mounts {
		controllers := slices.DeleteFunc(strings.Split(mount.VFSOptions, ","), func(option string) bool {
			return paths[option] == "" || slices.Contains(seen, option)
		})
		if len(controllers) == 0 || filepath.Dir(mount.Mountpoint) != Root {
			continue
		}
		// In a container the mount shows only a part of the hierarchy.
		relative, err := filepath.Rel(mount.Root, paths[controllers[0]])
		if err != nil || !filepath.IsLocal(relative) {
			return Group{}, fmt.Errorf("this process's cgroup %s is not beneath %s", paths[controllers[0]], mount.Mountpoint)
		}
		seen = append(seen, controllers...)
		group.Hierarchies = append(group.Hierarchies, Hierarchy{controllers, filepath.Join(mount.Mountpoint, relative)})
	}
	for _, controller := range neededV1 {
		if !slices.Contains(seen, controller) {
			return Group{}, fmt.Errorf("the %s cgroup controller is not mounted under %s", controller, Root)
		}
	}
	return group, nil
}

// Parent returns the nearest group, from this process's own upwards, in which
// groups with controllers can be made. It changes nothing.
func Parent() (Group, error) {
	group, err := Own()
	if err != nil || !group.Unified {
		return group, err
	}
	group.Hierarchies[0].Dir, err = parentV2(Root, group.Hierarchies[0].Dir)
	return group, err
}

// parentV2 has to look upwards, because on v2 only the true root may have both
// processes and children with controllers.
func parentV2(root, own string) (string, error) {
	for dir := own; strings.HasPrefix(dir, root); dir = filepath.Dir(dir) {
		if len(missing(dir, "cgroup.subtree_control")) == 0 {
			return dir, nil
		}
	}
	if absent := missing(root, "cgroup.controllers"); len(absent) > 0 {
		return "", fmt.Errorf("%s lacks the controllers %s", root, strings.Join(absent, ", "))
	}
	_, err := os.Stat(filepath.Join(root, "cgroup.type")) // every cgroup but the true root has it
	if processes, _ := os.ReadFile(filepath.Join(root, "cgroup.procs")); err == nil && len(processes) > 0 {
		return "", fmt.Errorf("this container's processes are in its top cgroup, which keeps controllers from any new one; "+
			"move them with: mkdir %[1]s/init && xargs -n1 <%[1]s/cgroup.procs >%[1]s/init/cgroup.procs", root)
	}
	return root, nil
}

// missing returns the needed controllers that a list in dir does not name.
func missing(dir, list string) []string {
	content, _ := os.ReadFile(filepath.Join(dir, list)) // an unreadable list names none
	present := strings.Fields(string(content))
	return slices.DeleteFunc(slices.Clone(needed), func(controller string) bool { return slices.Contains(present, controller) })
}
