package footprint

import (
	"net/netip"
	"path"
	"regexp"
	"slices"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/probe"
)

var (
	sandboxNamespace = regexp.MustCompile(`^cni-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	// These programs rewrite their tables, chains, sets and routes all day, from
	// the API, and the addresses in them need not be a pod's.
	networkDaemon = regexp.MustCompile(`(?i)(?:^| )(?:kube-|kindnet|cali|cilium|flannel|antrea|weave|docker|ovn|lxc_health|tunl0|\S+\.cali)`)
)

// podNetwork joins what a node has of pods' networks.
type podNetwork struct {
	Evidence
	index
	// namespaces goes by the path of the mount, and links by the name.
	namespaces map[string]Owner
	links      map[string]ownedLink
	leases     map[netip.Addr]residue.LeaseInfo
	// local holds the node's own addresses.
	local map[netip.Addr]bool
	// chains holds the owner of each chain that CNI's plugins made for one sandbox.
	chains map[string]Owner
}

type ownedLink struct {
	residue.LinkInfo
	Owner
}

// networkTraces lists what points at a link before the link, and that before its namespace.
func (e Evidence) networkTraces(x index, wanted func(Owner) bool) []Trace {
	if len(e.Entries) == 0 && len(e.Namespaces) == 0 {
		return nil
	}
	n := newPodNetwork(e, x)
	var jumps, rest, chains []Trace
	for _, kind := range []residue.Kind{residue.Firewall, residue.Route, residue.Address} {
		for i := range e.Entries {
			entry := &e.Entries[i]
			if entry.Kind != kind {
				continue
			}
			owner := n.entryOwner(entry)
			if !wanted(owner) {
				continue
			}
			trace := newTrace(entry.Item(), owner, n.entryRemedy(entry, owner))
			switch {
			case kind == residue.Firewall && isSandboxChain(entry.Name):
				chains = append(chains, trace)
			case kind == residue.Firewall && !isSandboxChain(entry.Chain):
				jumps = append(jumps, trace)
			default:
				rest = append(rest, trace)
			}
		}
	}
	traces := slices.Concat(jumps, rest, chains)
	for _, link := range e.Links {
		if owner := n.links[link.Name].Owner; wanted(owner) {
			item := link.Item()
			item.Description += ", the veth of " + path.Base(e.Runtime.Peers[link.Index])
			traces = append(traces, newTrace(item, owner, linkRemedy(link, e.Runtime.Peers[link.Index])))
		}
	}
	for _, namespace := range e.Namespaces {
		if owner := n.namespaces[namespace.Path]; wanted(owner) {
			item := namespace.Item()
			item.ID += " " + item.Path // The kernel gives a freed inode to the next namespace.
			traces = append(traces, newTrace(item, owner, namespaceRemedy(namespace)))
		}
	}
	return traces
}

func newPodNetwork(e Evidence, x index) podNetwork {
	n := podNetwork{
		Evidence: e, index: x, namespaces: map[string]Owner{}, links: map[string]ownedLink{},
		leases: map[netip.Addr]residue.LeaseInfo{}, local: map[netip.Addr]bool{},
	}
	sandboxes := map[string]string{}
	for _, attachment := range e.Runtime.Attachments {
		// It may lead through /var/run.
		sandboxes[path.Base(attachment.Namespace)] = attachment.Sandbox
	}
	for _, namespace := range e.Namespaces {
		if namespace.Type == "net" && namespace.Path != "" {
			n.namespaces[namespace.Path] = n.namespaceOwner(namespace, sandboxes[path.Base(namespace.Path)])
		}
	}
	for _, link := range e.Links {
		if owner := n.namespaces[e.Runtime.Peers[link.Index]]; owner != (Owner{}) {
			n.links[link.Name] = ownedLink{link, owner}
		}
	}
	for _, lease := range e.Leases {
		if address, err := netip.ParseAddr(lease.Address); err == nil {
			n.leases[address] = lease
		}
	}
	for i := range e.Entries {
		if entry := &e.Entries[i]; entry.Kind == residue.Address && len(entry.Addresses) > 0 {
			n.local[entry.Addresses[0].Addr()] = true
		}
	}
	n.chains = chainOwners(e.Entries, x)
	return n
}

func (n podNetwork) namespaceOwner(namespace residue.NamespaceInfo, sandbox string) Owner {
	switch {
	case sandbox != "":
		return n.containerOwner(sandbox)
	case !sandboxNamespace.MatchString(path.Base(namespace.Path)):
		return Owner{}
	case namespace.PID == 0:
		return Owner{Container: unrecorded}
	}
	if i := slices.IndexFunc(n.Processes, func(p residue.ProcessInfo) bool { return p.PID == namespace.PID }); i >= 0 {
		return n.processes[i]
	}
	return Owner{}
}

func (n podNetwork) entryOwner(entry *residue.Entry) Owner {
	if entry.Kind == residue.Firewall {
		if id := commentSandbox(entry); id != "" {
			return n.containerOwner(n.wholeID(id))
		}
		for _, chain := range []string{entry.Name, entry.Chain} {
			if owner, found := n.chains[chain]; found {
				return owner
			}
		}
	} else if link, found := n.linkOf(entry); found {
		if entry.Follows != "" {
			return Owner{}
		}
		return link.Owner
	}
	address := n.podAddressIn(entry)
	if !address.IsValid() || networkDaemon.MatchString(entry.Name) {
		return Owner{}
	}
	var owner Owner
	if lease, leased := n.leases[address]; leased {
		if owner = n.leaseOwner(lease); owner == (Owner{}) {
			return owner
		}
	}
	owner.Address = address
	return owner
}

// linkOf finds the pod's veth that a route or an address is on.
func (n podNetwork) linkOf(entry *residue.Entry) (ownedLink, bool) {
	if len(entry.Links) != 1 {
		return ownedLink{}, false
	}
	link, found := n.links[entry.Links[0]]
	return link, found
}

// podAddressIn gives the one pod address that an entry is for. An entry for
// several is no single pod's.
func (n podNetwork) podAddressIn(entry *residue.Entry) (found netip.Addr) {
	for _, prefix := range entry.Addresses {
		address := prefix.Addr()
		if !prefix.IsSingleIP() || n.local[address] || !n.isPodAddress(address) {
			continue
		}
		if found.IsValid() && found != address {
			return netip.Addr{}
		}
		found = address
	}
	return found
}

func (n podNetwork) isPodAddress(address netip.Addr) bool {
	return slices.Contains(n.PodAddresses, address) || slices.ContainsFunc(n.Runtime.Pools, func(pool probe.Pool) bool { return pool.Has(address) })
}
