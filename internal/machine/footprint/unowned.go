package footprint

import (
	"net/netip"
	"slices"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
)

// Unowned gives what a node has gained since an earlier look, and no name ties
// to a pod or a container. What network daemons keep rewriting is left out.
func (e Evidence) Unowned(earlier Evidence) *residue.Snapshot {
	owned, ownedMounts := map[string]bool{}, map[string]bool{}
	for _, trace := range e.Find(func(Owner) bool { return true }) {
		owned[trace.Key()] = true
		if trace.Kind == residue.Namespace {
			ownedMounts[trace.Path] = true
		}
	}
	gained := residue.Diff(earlier.Snapshot, e.Snapshot)
	return &residue.Snapshot{
		Processes: slices.DeleteFunc(gained.Processes, func(p residue.ProcessInfo) bool { return owned[p.Item().Key()] }),
		Links:     slices.DeleteFunc(gained.Links, func(l residue.LinkInfo) bool { return owned[l.Item().Key()] }),
		Files:     slices.DeleteFunc(gained.Files, func(f residue.FileInfo) bool { return owned[f.Item().Key()] || f.Rewritten }),
		Mounts: slices.DeleteFunc(gained.Mounts, func(m residue.MountInfo) bool {
			// After a boot, the same mount has another ID.
			return owned[m.Item().Key()] || ownedMounts[m.Path] || slices.ContainsFunc(earlier.Mounts, func(old residue.MountInfo) bool { return old.Path == m.Path })
		}),
		Entries: slices.DeleteFunc(gained.Entries, func(entry residue.Entry) bool {
			toOtherNode := entry.Kind == residue.Route && slices.ContainsFunc(entry.Addresses, func(p netip.Prefix) bool { return !p.IsSingleIP() })
			return owned[entry.Item().Key()] || entry.Follows != "" || entry.Difference != "" || toOtherNode || networkDaemon.MatchString(entry.Name)
		}),
	}
}

// Daemons lists the node's own processes with one of the names. Those in pods,
// and a child that has not become another program yet, are left out.
func (e Evidence) Daemons(names ...string) []residue.ProcessInfo {
	var found []residue.ProcessInfo
	owners := newIndex(e).processes
	for i, process := range e.Processes {
		if slices.Contains(names, process.Name) && owners[i] == (Owner{}) {
			found = append(found, process)
		}
	}
	return slices.DeleteFunc(slices.Clone(found), func(child residue.ProcessInfo) bool {
		return slices.ContainsFunc(found, func(parent residue.ProcessInfo) bool { return parent.PID == child.PPID })
	})
}
