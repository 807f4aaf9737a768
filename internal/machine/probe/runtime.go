package probe

import "net/netip"

// Runtime is what a node's container runtime and CNI plugins know, and a
// snapshot does not show.
type Runtime struct {
	// Attachments has one for each network that a pod's sandbox has joined, or is joining.
	Attachments []Attachment
	// Peers maps the index of a veth to the mount of the namespace that has its other end.
	Peers map[int]string
	// Pools are those of the node's pod network, if the host-local plugin runs them.
	Pools []Pool
	// Unpacking says that containerd is at work on an image's layer.
	Unpacking bool
}

// Attachment ties a sandbox to its pod before any container of it exists.
type Attachment struct {
	Sandbox, Pod string
	// Namespace is the path of the sandbox's network namespace.
	Namespace string
}

// Pool is a range of addresses that only this node's pods get.
type Pool struct {
	First, Last, Gateway netip.Addr
	// Folder has a file for each address that is leased.
	Folder string
}

// Has reports whether a pod can get the address from the pool.
func (p Pool) Has(address netip.Addr) bool {
	return address != p.Gateway && p.First.Compare(address) <= 0 && address.Compare(p.Last) <= 0
}
