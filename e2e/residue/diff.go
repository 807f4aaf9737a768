package residue

import (
	"slices"
	"strings"
)

// Diff returns what after has and before had not. That includes what changed,
// such as a file that was written to or replaced. What went away is no residue:
// see Damage. Take both snapshots with the same options.
func Diff(before, after *Snapshot) *Snapshot {
	entries, _ := compareEntries(before.Entries, after.Entries)
	return &Snapshot{
		Contents:   after.Contents,
		Entries:    entries,
		Taken:      after.Taken,
		Kinds:      slices.Clone(after.Kinds),
		Processes:  added(before.Processes, after.Processes),
		Sockets:    added(before.Sockets, after.Sockets),
		Mounts:     append(added(before.Mounts, after.Mounts), remounted(before.Mounts, after.Mounts)...),
		Files:      addedOrRewritten(before.Files, after.Files, before.Contents && after.Contents),
		Cgroups:    addedCgroups(before.Cgroups, after.Cgroups),
		Links:      added(before.Links, after.Links),
		Namespaces: added(before.Namespaces, after.Namespaces),
		Leases:     added(before.Leases, after.Leases),
		Containers: added(before.Containers, after.Containers),
	}
}

func added[T interface{ id() string }](before, after []T) []T {
	known := make(map[string]bool, len(before))
	for _, entry := range before {
		known[entry.id()] = true
	}
	var result []T
	for _, entry := range after {
		if !known[entry.id()] {
			result = append(result, entry)
		}
	}
	return result
}

func remounted(before, after []MountInfo) []MountInfo {
	known := make(map[int]MountInfo, len(before))
	for _, mount := range before {
		known[mount.ID] = mount
	}
	var result []MountInfo
	for _, mount := range after {
		if old, found := known[mount.ID]; found && old.ReadOnly != mount.ReadOnly && old.id() == mount.id() {
			mount.Remounted = true
			result = append(result, mount)
		}
	}
	return result
}

func byPath(files []FileInfo) map[string]*FileInfo {
	known := make(map[string]*FileInfo, len(files))
	for i := range files {
		known[files[i].Path] = &files[i]
	}
	return known
}

func addedOrRewritten(before, after []FileInfo, hashed bool) []FileInfo {
	known := byPath(before)
	var result []FileInfo
	for _, file := range after {
		old, found := known[file.Path]
		if found && !file.differsFrom(*old, hashed) {
			continue
		}
		file.Rewritten = found
		result = append(result, file)
	}
	return result
}

// sampled begins the hash of a file that was too large to read whole.
const sampled = "sampled:"

// changesFrom names what differs, leaving times aside.
func (f FileInfo) changesFrom(old FileInfo, hashed bool) []string {
	if f.Mode.Type() != old.Mode.Type() {
		return []string{"type"}
	}
	var changes []string
	switch {
	case !f.Mode.IsRegular():
	case f.Size != old.Size, hashed && f.Hash != old.Hash:
		changes = append(changes, "content")
	case !hashed && f.Inode != old.Inode:
		changes = append(changes, "replaced")
	}
	if f.Mode != old.Mode {
		changes = append(changes, "mode")
	}
	if f.UID != old.UID || f.GID != old.GID {
		changes = append(changes, "owner")
	}
	if f.Target != old.Target {
		changes = append(changes, "target")
	}
	return changes
}

func (f FileInfo) differsFrom(old FileInfo, hashed bool) bool {
	switch {
	case len(f.changesFrom(old, hashed)) > 0:
		return true
	case hashed && !strings.HasPrefix(f.Hash, sampled):
		return false
	case f.Mode.IsRegular():
		// ctime, because a writer can put mtime back.
		return f.Inode != old.Inode || f.Size != old.Size || f.Modified != old.Modified || f.Changed != old.Changed
	case f.Mode.IsDir():
		// Its times move with its entries, which are listed themselves.
		return false
	case f.Mode.Type() == symlink:
		return f.Inode != old.Inode || f.Size != old.Size || f.Modified != old.Modified
	default:
		// Using a device or a pipe moves its times and leaves nothing.
		return f.Inode != old.Inode
	}
}

// addedCgroups also finds a known path that appeared in a further hierarchy.
func addedCgroups(before, after []CgroupInfo) []CgroupInfo {
	known := make(map[string][]string, len(before))
	for _, cgroup := range before {
		known[cgroup.Path] = cgroup.Hierarchies
	}
	var result []CgroupInfo
	for _, cgroup := range after {
		fresh := slices.DeleteFunc(slices.Clone(cgroup.Hierarchies), func(hierarchy string) bool {
			return slices.Contains(known[cgroup.Path], hierarchy)
		})
		if len(fresh) > 0 {
			result = append(result, CgroupInfo{Path: cgroup.Path, Hierarchies: fresh})
		}
	}
	return result
}
