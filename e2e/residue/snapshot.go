package residue

import (
	"io/fs"
	"time"
)

// Snapshot is what was on a machine at one look. Names and paths are the
// kernel's own bytes, and need not be valid UTF-8.
type Snapshot struct {
	// Taken is the machine's time when the look began.
	Taken time.Time `json:"taken"`
	// Kinds lists what was looked for.
	Kinds []Kind `json:"kinds"`
	// Contents says that files were hashed.
	Contents bool `json:"contents,omitempty"`

	Processes  []ProcessInfo   `json:"processes,omitempty"`
	Sockets    []SocketInfo    `json:"sockets,omitempty"`
	Mounts     []MountInfo     `json:"mounts,omitempty"`
	Files      []FileInfo      `json:"files,omitempty"`
	Cgroups    []CgroupInfo    `json:"cgroups,omitempty"`
	Links      []LinkInfo      `json:"links,omitempty"`
	Namespaces []NamespaceInfo `json:"namespaces,omitempty"`
	Leases     []LeaseInfo     `json:"leases,omitempty"`
	Containers []ContainerInfo `json:"containers,omitempty"`
	// Entries holds the kinds Firewall, Route, Address, Sysctl, IPC and Loop.
	Entries []Entry `json:"entries,omitempty"`

	// Image is what Damage needs to know of the overlays' read-only layers, whose
	// files are not in Files.
	Image []ImageFolder `json:"-"`
}

// ProcessInfo is a process with at least one live thread. Kernel threads, and
// processes that have ended and only wait to be reaped, are not listed.
type ProcessInfo struct {
	PID int `json:"pid"`
	// StartTicks is the start time in clock ticks since boot. With PID it
	// identifies the process.
	StartTicks uint64 `json:"startTicks"`
	PPID       int    `json:"ppid"`
	Group      int    `json:"group"`
	Session    int    `json:"session"`
	// Name is the kernel's name for it, of at most 15 bytes.
	Name string   `json:"name"`
	Args []string `json:"args"`
	// Exe is empty if the kernel does not show it to the caller.
	Exe string `json:"exe"`
	// Cgroup is its path in the pids hierarchy, or else in the unified one.
	Cgroup string `json:"cgroup"`
	// State is the letter that ps shows. Z means that only its first thread has ended.
	State string `json:"state"`
}

// SocketInfo is a listening TCP or Unix socket, or a bound and unconnected UDP one.
type SocketInfo struct {
	// Protocol is tcp, udp or unix.
	Protocol string `json:"protocol"`
	// Address is HOST:PORT, a path, or @NAME.
	Address string `json:"address"`
	Inode   uint64 `json:"inode"`
	// PID is the lowest that holds it, or 0 if none was seen to.
	PID int `json:"pid"`
	// Namespace is the inode of its network namespace, or 0 for the machine's own.
	Namespace uint64 `json:"namespace,omitempty"`
}

// MountInfo is a mount in the machine's own mount namespace.
type MountInfo struct {
	ID   int    `json:"id"`
	Path string `json:"path"`
	// Root is the folder or file of the source filesystem that is mounted.
	Root     string `json:"root"`
	Type     string `json:"type"`
	Source   string `json:"source"`
	ReadOnly bool   `json:"readOnly,omitempty"`
	// Remounted is set by Diff on a mount that became read-only or writable.
	Remounted bool `json:"remounted,omitempty"`
}

// FileInfo is a file of any type, a folder included.
type FileInfo struct {
	Path string `json:"path"`
	// Mode holds the type and the permissions.
	Mode  fs.FileMode `json:"mode"`
	Size  int64       `json:"size"`
	Inode uint64      `json:"inode"`
	// Modified and Changed are mtime and ctime, in nanoseconds since 1970.
	Modified int64  `json:"modified"`
	Changed  int64  `json:"changed"`
	UID      uint32 `json:"uid"`
	GID      uint32 `json:"gid"`
	// Target is a symbolic link's.
	Target string `json:"target,omitempty"`
	// Hash is a regular file's SHA-256 in hex, if Options.Contents was set. That of
	// a file over 256 MiB covers samples of it, and begins with "sampled:".
	Hash string `json:"hash,omitempty"`
	// Rewritten is set by Diff on a file that was there before, and differs.
	Rewritten bool `json:"rewritten,omitempty"`
}

// ImageFolder is a folder that an overlay shows from a read-only layer.
type ImageFolder struct {
	FileInfo
	// Names lists its entries. A folder's name ends in a slash.
	Names []string
	// Merged says that it is in several layers, as it is after a write beneath it.
	Merged bool
	// Deleted counts the entries of a lower layer that a higher one hides.
	Deleted int
}

// CgroupInfo is a cgroup. On cgroup v1 it stands for that path in every hierarchy.
type CgroupInfo struct {
	// Path is relative to the hierarchy's mount, as in /kubepods/besteffort.
	Path string `json:"path"`
	// Hierarchies lists the mount points beneath which it exists.
	Hierarchies []string `json:"hierarchies"`
}

// LinkInfo is a network link in the machine's own network namespace.
type LinkInfo struct {
	Index int    `json:"index"`
	Name  string `json:"name"`
	// Down means that it has been set down, or never up.
	Down bool `json:"down,omitempty"`
	// Master is the index of the bridge or bond that it belongs to, or 0.
	Master int `json:"master,omitempty"`
}

// NamespaceInfo is a namespace, other than the machine's own, that a process
// or a mount keeps alive.
type NamespaceInfo struct {
	// Type is net, mnt, pid, uts, ipc, user, cgroup or time.
	Type  string `json:"type"`
	Inode uint64 `json:"inode"`
	// PID is the lowest in it, or 0.
	PID int `json:"pid,omitempty"`
	// Path is where it is mounted, if it is.
	Path string `json:"path,omitempty"`
}

// LeaseInfo is an address that CNI's host-local plugin has given out.
type LeaseInfo struct {
	Network string `json:"network"`
	Address string `json:"address"`
	// ContainerID is the ID of the pod's sandbox.
	ContainerID string `json:"containerID"`
	Interface   string `json:"interface,omitempty"`
	// Path is the file that records the lease.
	Path string `json:"path"`
}

// ContainerInfo is a container for which containerd or CRI-O keeps a bundle:
// it runs, or has ended and its task has not been deleted. What CRI-O has
// stopped of a pod is left out, since it waits for kubelet's garbage collection.
type ContainerInfo struct {
	ID string `json:"id"`
	// Runtime is containerd or cri-o.
	Runtime string `json:"runtime"`
	// Namespace is containerd's, such as k8s.io.
	Namespace string `json:"namespace,omitempty"`
	// Bundle is the folder with its state.
	Bundle string `json:"bundle"`
	// PID is that of its first process, or 0 if none is recorded.
	PID  int      `json:"pid,omitempty"`
	Args []string `json:"args,omitempty"`

	// The rest comes from the annotations of a container that kubelet asked for.
	Name         string `json:"name,omitempty"`
	Sandbox      bool   `json:"sandbox,omitempty"`
	SandboxID    string `json:"sandboxID,omitempty"`
	PodUID       string `json:"podUID,omitempty"`
	PodName      string `json:"podName,omitempty"`
	PodNamespace string `json:"podNamespace,omitempty"`
}
