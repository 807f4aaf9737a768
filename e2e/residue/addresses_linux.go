package residue

import (
	"net/netip"

	"golang.org/x/sys/unix"
)

// network reads links, and what the routing side of netlink knows of them.
type network struct {
	*connection
	names map[uint32]string
	// xdp holds the IDs of each link's XDP programs.
	xdp     map[uint32][]uint32
	indexes []uint32
}

func openNetwork() (*network, error) {
	c, err := dial(unix.NETLINK_ROUTE)
	if err != nil {
		return nil, err
	}
	n := &network{connection: c, names: map[uint32]string{}, xdp: map[uint32][]uint32{}}
	err = c.dump(unix.RTM_GETLINK, make([]byte, unix.SizeofIfInfomsg), func(header []byte, a attributes) {
		index := attributes(header[4:8]).native()
		n.indexes, n.names[index] = append(n.indexes, index), a.get(unix.IFLA_IFNAME).text()
		for _, mode := range []uint16{unix.IFLA_XDP_DRV_PROG_ID, unix.IFLA_XDP_SKB_PROG_ID, unix.IFLA_XDP_HW_PROG_ID} {
			if id := a.get(unix.IFLA_XDP).get(mode); id != nil {
				n.xdp[index] = append(n.xdp[index], id.native())
			}
		}
	})
	if err != nil {
		c.close()
		return nil, err
	}
	return n, nil
}

// name gives a link's name. One that came or went since they were listed has none.
func (n *network) name(index uint32) string {
	if name, known := n.names[index]; known {
		return name
	}
	return "(unknown link)"
}

func addressesAndAttachments() ([]Entry, error) {
	n, err := openNetwork()
	if err != nil {
		return nil, err
	}
	defer n.close()
	var found []Entry
	for _, read := range []func() ([]Entry, error){n.addresses, n.trafficControl, n.programs} {
		entries, err := read()
		if err != nil {
			return nil, err
		}
		found = append(found, entries...)
	}
	return found, nil
}

// IFA_PROTO, and the IFAPROT values that say why the kernel made an address.
const (
	addressOrigin     = 11
	originRouter      = 2
	originLinkLocal   = 3
	interfaceIDMarker = "\xff\xfe" // the middle of one that is made from a MAC address
)

// addresses gives each with two Addresses: itself, and its network.
func (n *network) addresses() ([]Entry, error) {
	var found []Entry
	err := n.dump(unix.RTM_GETADDR, make([]byte, unix.SizeofIfAddrmsg), func(header []byte, a attributes) {
		family, bits, link := header[0], int(header[1]), n.name(attributes(header[4:8]).native())
		local, peer := a.get(unix.IFA_LOCAL), a.get(unix.IFA_ADDRESS)
		if local == nil {
			local = peer
		}
		if family != unix.AF_INET && (family != unix.AF_INET6 || isAutoconfigured(local, a)) {
			return
		}
		name := local.prefix(bits).String()
		addresses := []netip.Prefix{local.prefix(-1), peer.prefix(bits).Masked()}
		command := []string{"ip", "address", "del", name}
		if string(peer) != string(local) {
			command = []string{"ip", "address", "del", local.prefix(-1).Addr().String(), "peer", peer.prefix(bits).String()}
			name = command[3] + " peer " + command[5]
		}
		found = append(found, Entry{
			Kind: Address, Name: name + " on " + link, Addresses: addresses, Links: []string{link},
			Remedy: remedy(append(command, "dev", link)...),
		})
	})
	return found, err
}

// isAutoconfigured reports whether the kernel gave a link this IPv6 address by
// itself. Before Linux 5.18 it does not say, and the address's form has to.
func isAutoconfigured(address, a attributes) bool {
	origin, flags := a.get(addressOrigin).native(), a.get(unix.IFA_FLAGS).native()
	return origin == originRouter || origin == originLinkLocal || flags&(unix.IFA_F_TEMPORARY|unix.IFA_F_STABLE_PRIVACY) != 0 ||
		address.prefix(-1).Addr().IsLinkLocalUnicast() && string(address[11:13]) == interfaceIDMarker
}
