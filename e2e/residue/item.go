// Package residue finds what is left on a machine: it takes snapshots, compares
// them, and offers Gomega matchers for the difference.
package residue

import (
	"cmp"
	"io/fs"
)

// Kind is a sort of residue.
type Kind string

// The kinds that a snapshot lists.
const (
	Process   Kind = "process"
	Socket    Kind = "socket"
	Mount     Kind = "mount"
	File      Kind = "file"
	Cgroup    Kind = "cgroup"
	Link      Kind = "link"
	Namespace Kind = "namespace"
	Lease     Kind = "lease"
	Container Kind = "container"
)

// The kinds that a snapshot lists only if they are asked for. Each is an Entry.
const (
	Firewall Kind = "firewall"
	Route    Kind = "route"
	Address  Kind = "address"
	Sysctl   Kind = "sysctl"
	IPC      Kind = "ipc"
	Loop     Kind = "loop"
)

// The kinds that specs find by other means.
const (
	// Object is an API object that should be gone, or is not as promised.
	Object Kind = "object"
	// Output is a line that a subject should not have printed.
	Output Kind = "output"
	// Outcome is something that a subject did, or failed to do.
	Outcome Kind = "outcome"
	// Handle is an open file on a Windows node.
	Handle Kind = "handle"
)

// Item is one thing that is there and should not be.
type Item struct {
	Kind Kind `json:"kind"`
	// ID tells the item from others of its kind, and is the same at every look.
	// If it is empty, the description serves.
	ID string `json:"id,omitempty"`
	// Description is one line. A file's or a mount's begins with its path.
	Description string `json:"description"`
	// Remedy says how to clear the item safely.
	Remedy string `json:"remedy,omitempty"`

	// Change is empty for an item that was added.
	Change Change `json:"change,omitempty"`
	// Path is that of a file, mount, cgroup, lease, container bundle or loop device's file, as the description shows it.
	Path string `json:"path,omitempty"`
	// PID is a process's own, or that of the process which holds the item.
	PID int `json:"pid,omitempty"`
	// Address is that of a socket or a lease.
	Address string `json:"address,omitempty"`
	// Mode is a file's type and permissions.
	Mode fs.FileMode `json:"mode,omitempty"`
	// Owner is a file's, as UID:GID.
	Owner string `json:"owner,omitempty"`
	// Hash is a regular file's, if Options.Contents was set. It is left out of
	// JSON, since a short secret could be guessed from it.
	Hash string `json:"-"`
	// Target is a symbolic link's.
	Target string `json:"target,omitempty"`
}

// Change says what became of an item that was there before.
type Change string

const (
	// Changed marks an item that is still there, and differs.
	Changed Change = "changed"
	// Removed marks an item that is gone, or a process that has ended.
	Removed Change = "removed"
)

// Key is the same for one item at every look, and differs between items.
func (i Item) Key() string { return string(i.Kind) + " " + cmp.Or(i.ID, i.Description) }
