package cgrouptree

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Root is where cgroups are mounted.
const Root = "/sys/fs/cgroup"

// Group is one cgroup: a folder in each v1 hierarchy, or one folder on v2.
type Group struct {
	Unified     bool
	Hierarchies []Hierarchy
}

// Hierarchy is a group's place in one cgroup hierarchy.
type Hierarchy struct {
	// Controllers are a v1 hierarchy's mount options, such as cpu and cpuacct.
	Controllers []string
	Dir         string
}

// Child names a group beneath g.
func (g Group) Child(name string) Group {
	g.Hierarchies = slices.Clone(g.Hierarchies)
	for i := range g.Hierarchies {
		g.Hierarchies[i].Dir = filepath.Join(g.Hierarchies[i].Dir, name)
	}
	return g
}

// Create makes the group, with all the controllers that its parent has.
func (g Group) Create() error {
	for _, hierarchy := range g.Hierarchies {
		parent := filepath.Dir(hierarchy.Dir)
		if g.Unified {
			if err := delegate(parent); err != nil {
				return err
			}
		}
		if err := os.Mkdir(hierarchy.Dir, 0o755); err != nil {
			return err
		}
		if slices.Contains(hierarchy.Controllers, "cpuset") {
			// A new v1 cpuset is empty, and takes no process.
			for _, name := range []string{"cpuset.cpus", "cpuset.mems"} {
				value, err := os.ReadFile(filepath.Join(parent, name))
				if err == nil {
					err = os.WriteFile(filepath.Join(hierarchy.Dir, name), value, 0o644)
				}
				if err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// Vacate moves this process from a v2 cgroup into a new child of it. A cgroup
// can pass controllers on only once it has no process itself.
func Vacate(dir, child string) error {
	leaf := filepath.Join(dir, child)
	if err := os.Mkdir(leaf, 0o755); err != nil {
		return err
	}
	if err := (Group{Hierarchies: []Hierarchy{{Dir: leaf}}}).Add(os.Getpid()); err != nil {
		return err
	}
	return delegate(dir)
}

// delegate passes a v2 cgroup's controllers on to its children, unless they
// already have those that a node needs.
func delegate(dir string) error {
	if len(missing(dir, "cgroup.subtree_control")) == 0 {
		return nil
	}
	available, err := os.ReadFile(filepath.Join(dir, "cgroup.controllers"))
	if err != nil {
		return err
	}
	var enable []string
	for _, controller := range strings.Fields(string(available)) {
		if slices.Contains(needed, controller) || controller == "io" {
			enable = append(enable, "+"+controller)
		}
	}
	return os.WriteFile(filepath.Join(dir, "cgroup.subtree_control"), []byte(strings.Join(enable, " ")), 0o644)
}

// Add moves a process into the group.
func (g Group) Add(pid int) error {
	for _, hierarchy := range g.Hierarchies {
		if err := os.WriteFile(filepath.Join(hierarchy.Dir, "cgroup.procs"), []byte(strconv.Itoa(pid)), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// Weigh gives the group, on a busy machine, the CPU time of so many processes.
func (g Group) Weigh(processes int) error {
	file, unit := "cpu.shares", 1024
	if g.Unified {
		file, unit = "cpu.weight", 100
	}
	for _, hierarchy := range g.Hierarchies {
		if g.Unified || slices.Contains(hierarchy.Controllers, "cpu") {
			return os.WriteFile(filepath.Join(hierarchy.Dir, file), []byte(strconv.Itoa(processes*unit)), 0o644)
		}
	}
	return nil
}

// Thaw wakes the frozen processes in and beneath the group. On v1 they outlive
// SIGKILL until then.
func (g Group) Thaw() {
	for _, hierarchy := range g.Hierarchies {
		if slices.Contains(hierarchy.Controllers, "freezer") {
			for _, dir := range folders(hierarchy.Dir) {
				_ = os.WriteFile(filepath.Join(dir, "freezer.state"), []byte("THAWED"), 0o644) // it may just have gone
			}
		}
	}
}

// Remove deletes the group and those beneath it, which must hold no process.
func (g Group) Remove() error {
	var failures []error
	for _, hierarchy := range g.Hierarchies {
		for _, dir := range slices.Backward(folders(hierarchy.Dir)) {
			if err := os.Remove(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
				failures = append(failures, fmt.Errorf("removing a cgroup: %w", err))
				break
			}
		}
	}
	return errors.Join(failures...)
}

// folders lists dir and the folders beneath it, parents first.
func folders(dir string) []string {
	var found []string
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			found = append(found, path)
		}
		return nil
	})
	return found
}
