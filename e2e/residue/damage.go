package residue

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Damage lists what before had that was removed, ended or changed by after.
// Each description ends in ": removed", ": ended" or ": changed (HOW)". Take
// both snapshots with the same options. Without Options.Contents, a file that
// was overwritten in place at the same size is missed.
func Damage(before, after *Snapshot) []Item {
	fresh, gone := compareEntries(before.Entries, after.Entries)
	removed := &Snapshot{
		Processes:  added(after.Processes, before.Processes),
		Sockets:    added(after.Sockets, before.Sockets),
		Mounts:     added(after.Mounts, before.Mounts),
		Cgroups:    addedCgroups(after.Cgroups, before.Cgroups),
		Links:      added(after.Links, before.Links),
		Namespaces: added(after.Namespaces, before.Namespaces),
		Leases:     added(after.Leases, before.Leases),
		Containers: added(after.Containers, before.Containers),
		Entries:    gone,
	}
	changed := &Snapshot{
		Mounts:  remounted(before.Mounts, after.Mounts),
		Entries: slices.DeleteFunc(fresh, func(entry Entry) bool { return entry.Difference == "" }),
	}
	damage := removed.Items()
	for i, item := range damage {
		damage[i] = item.removed()
	}
	return slices.Concat(damage, changed.Items(), stopped(before.Processes, after.Processes), rewired(before.Links, after.Links), fileDamage(before, after))
}

func stopped(before, after []ProcessInfo) []Item {
	var damage []Item
	for _, p := range after {
		if p.State != "T" {
			continue
		}
		if i := slices.IndexFunc(before, func(old ProcessInfo) bool { return old.id() == p.id() }); i >= 0 && before[i].State != "T" {
			damage = append(damage, before[i].Item().changed("stopped"))
		}
	}
	return damage
}

func rewired(before, after []LinkInfo) []Item {
	var damage []Item
	for _, link := range after {
		switch i := slices.IndexFunc(before, func(old LinkInfo) bool { return old.Index == link.Index }); {
		case i < 0:
		case link.Down && !before[i].Down:
			damage = append(damage, link.Item().changed("set down"))
		case link.Master != before[i].Master:
			damage = append(damage, link.Item().changed("its bridge"))
		}
	}
	return damage
}

// tree is what one snapshot knows of a machine's files.
type tree struct {
	files   map[string]*FileInfo
	folders map[string]*ImageFolder
	// named holds the entries of those folders, each with whether it is a folder.
	named map[string]bool
}

func treeOf(s *Snapshot) tree {
	t := tree{files: byPath(s.Files), folders: map[string]*ImageFolder{}, named: map[string]bool{}}
	for i, folder := range s.Image {
		t.folders[folder.Path] = &s.Image[i]
		for _, name := range folder.Names {
			t.named[path.Join(folder.Path, name)] = strings.HasSuffix(name, "/")
		}
	}
	return t
}

func (t tree) has(name string) bool {
	_, named := t.named[name]
	return named || t.files[name] != nil || t.folders[name] != nil
}

// lost reports whether an entry of the image is gone. One beneath a folder that
// nobody wrote to is not, although the tree may not name it.
func (t tree) lost(name string) bool {
	if t.has(name) {
		return false
	}
	parent := path.Dir(name)
	if folder := t.folders[parent]; folder != nil {
		return folder.Merged
	}
	return parent == name || t.files[parent] != nil || t.lost(parent)
}

// leftUnread reports whether a path lay beneath an untouched folder of the
// image, rather than in an overlay that was not there yet.
func (t tree) leftUnread(name string) bool {
	parent := path.Dir(name)
	if folder := t.folders[parent]; folder != nil {
		return !folder.Merged
	}
	return parent != name && t.leftUnread(parent)
}

func fileDamage(before, after *Snapshot) []Item {
	old, now := treeOf(before), treeOf(after)
	// The files of a read-only mount are not listed, and are still there.
	frozen := slices.DeleteFunc(remounted(before.Mounts, after.Mounts), func(m MountInfo) bool { return !m.ReadOnly })
	isFrozen := func(name string) bool {
		return slices.ContainsFunc(frozen, func(m MountInfo) bool {
			return strings.HasPrefix(name+"/", strings.TrimSuffix(printable(m.Path), "/")+"/")
		})
	}
	var damage []Item
	for _, file := range before.Files {
		if current := now.files[file.Path]; current != nil {
			if changes := current.changesFrom(file, before.Contents && after.Contents); len(changes) > 0 {
				damage = append(damage, file.Item().changed(changes...))
			}
		} else if !now.has(file.Path) {
			damage = append(damage, file.Item().removed())
		}
	}
	for name, isFolder := range old.named {
		switch written := now.files[name]; {
		case old.files[name] != nil:
		case now.lost(name):
			damage = append(damage, imageItem(name, isFolder).removed())
		case written == nil:
		case written.Mode.IsDir() != isFolder:
			damage = append(damage, imageItem(name, isFolder).changed("type"))
		case !isFolder:
			damage = append(damage, imageItem(name, isFolder).changed("rewritten"))
		}
	}
	for _, folder := range after.Image {
		var changes []string
		if known := old.folders[folder.Path]; known != nil {
			changes = folder.changesFrom(known.FileInfo, false)
		} else if folder.Deleted > 0 && old.leftUnread(folder.Path) {
			changes = []string{fmt.Sprintf("%d of its entries removed", folder.Deleted)}
		}
		if len(changes) > 0 {
			damage = append(damage, folder.Item().changed(changes...))
		}
	}
	damage = slices.DeleteFunc(damage, func(item Item) bool { return item.Change == Removed && isFrozen(item.Path) })
	slices.SortFunc(damage, func(a, b Item) int { return strings.Compare(a.Path, b.Path) })
	return damage
}

// imageItem describes an entry of which only the name is known.
func imageItem(name string, isFolder bool) Item {
	name = printable(name)
	if isFolder {
		return Item{Kind: File, ID: name, Description: name + " (folder)", Path: name, Mode: fs.ModeDir}
	}
	return Item{Kind: File, ID: name, Description: name + " (in the image)", Path: name}
}
