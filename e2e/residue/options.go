package residue

import (
	"fmt"
	"path"
	"slices"
)

// Options narrows a snapshot. The zero value lists the default kinds, everywhere.
type Options struct {
	// Kinds lists what to look for; empty means all but Firewall, Route, Address,
	// Sysctl, IPC and Loop.
	Kinds []Kind
	// Folders lists where to look for files. Empty means every writable
	// filesystem that holds ordinary files.
	Folders []Folder
	// Skip lists paths at and beneath which no file or mount is listed.
	Skip []string
	// FromInit looks at the root and namespaces of PID 1 instead of the caller's
	// own. That is how a privileged pod sees its node.
	FromInit bool
	// Contents hashes regular files, so that they are compared by what they hold.
	Contents bool
	// WholeImage records every name in an overlay's read-only layers, so that
	// Damage can name what was removed or rewritten at any depth. That is slow,
	// and only the earlier snapshot needs it.
	WholeImage bool
}

// Folder is a folder to list, itself included. One that is absent is empty.
// Symbolic links on the way to it are followed; those beneath it are not.
type Folder struct {
	Path string
	// Depth limits the listing: 1 is the folder's own entries. 0 is no limit.
	Depth int
	// OneFilesystem lists mount points beneath the folder, but neither enters nor
	// touches them, so that a dead network volume cannot hang the look.
	OneFilesystem bool
}

var (
	defaultKinds = []Kind{Process, Socket, Mount, File, Cgroup, Link, Namespace, Lease, Container}
	entryKinds   = []Kind{Firewall, Route, Address, Sysctl, IPC, Loop}
)

// AllKinds returns every kind that a snapshot can list.
func AllKinds() []Kind { return slices.Concat(defaultKinds, entryKinds) }

func (o Options) kinds() []Kind {
	if len(o.Kinds) == 0 {
		return slices.Clone(defaultKinds)
	}
	return slices.Clone(o.Kinds)
}

func (o Options) validate() error {
	for _, kind := range o.Kinds {
		if !slices.Contains(AllKinds(), kind) {
			return fmt.Errorf("a snapshot cannot list %q: choose among %v", kind, AllKinds())
		}
	}
	for _, folder := range o.Folders {
		if !path.IsAbs(folder.Path) {
			return fmt.Errorf("folder %q must be an absolute path", folder.Path)
		}
		if folder.Depth < 0 {
			return fmt.Errorf("folder %q has depth %d: use 0 for no limit", folder.Path, folder.Depth)
		}
	}
	for _, skip := range o.Skip {
		if !path.IsAbs(skip) {
			return fmt.Errorf("skipped path %q must be absolute", skip)
		}
	}
	return nil
}
