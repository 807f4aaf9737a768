package residue

import (
	"cmp"
	"net"
	"slices"
	"strings"

	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"
)

const (
	// ipsetProtocol is the first that gives the index by which rules refer to a set.
	ipsetProtocol = 7
	ipsetIndex    = 11 // IPSET_ATTR_INDEX
)

// ipsets lists sets and their members, and notes each set's name by its index.
func ipsets(c *connection, names map[uint16]string) ([]Entry, error) {
	var found []Entry
	err := c.dump(unix.NFNL_SUBSYS_IPSET<<8|nl.IPSET_CMD_LIST, netfilterHeader(unix.AF_INET), func(_ []byte, a attributes) {
		name := a.get(nl.IPSET_ATTR_SETNAME).text()
		// A large set takes several messages, and only the first has its type.
		if kind := a.get(nl.IPSET_ATTR_TYPENAME); kind != nil {
			names[uint16(a.get(ipsetIndex).big())] = name
			found = append(found, Entry{Kind: Firewall, Name: "ipset " + name + " type " + kind.text(), Remedy: remedy("ipset", "destroy", name)})
		}
		for _, member := range a.get(nl.IPSET_ATTR_ADT).all() {
			found = append(found, ipsetMember(name, member))
		}
	}, nl.NewRtAttr(nl.IPSET_ATTR_PROTOCOL, []byte{ipsetProtocol}))
	if lacksSubsystem(err) {
		return nil, nil
	}
	// Members come in the order of a hash with a random seed.
	slices.SortFunc(found, func(a, b Entry) int { return cmp.Compare(a.Name, b.Name) })
	return found, err
}

func ipsetMember(set string, a attributes) Entry {
	p := phrase{comment: a.get(nl.IPSET_ATTR_COMMENT).text()}
	var parts []string
	network := func(address, length uint16) {
		for _, value := range a.get(address).all() {
			bits := -1
			if given := a.get(length); given != nil {
				bits = int(given.big())
			}
			parts = append(parts, p.address(value.prefix(bits)))
		}
	}
	network(nl.IPSET_ATTR_IP, nl.IPSET_ATTR_CIDR)
	if port, protocol := a.get(nl.IPSET_ATTR_PORT), a.get(nl.IPSET_ATTR_PROTO); port != nil {
		parts = append(parts, when(protocol != nil, named(protocolNames, protocol.big())+":")+decimal(port.big()))
	}
	network(nl.IPSET_ATTR_IP2, nl.IPSET_ATTR_CIDR2)
	for kind, value := range a.all() {
		switch kind {
		case nl.IPSET_ATTR_ETHER:
			parts = append(parts, net.HardwareAddr(value).String())
		case nl.IPSET_ATTR_IFACE:
			parts = append(parts, p.link(value.text()))
		case nl.IPSET_ATTR_NAME:
			parts = append(parts, value.text())
		case nl.IPSET_ATTR_MARK:
			parts = append(parts, hexadecimal(uint32(value.big())))
		}
	}
	member := strings.Join(parts, ",")
	p.say("ipset", set, "member", member, when(a.get(nl.IPSET_ATTR_CADT_FLAGS).big()&nl.IPSET_FLAG_NOMATCH != 0, "nomatch"))
	entry := p.entry(Firewall)
	entry.Remedy = remedy("ipset", "del", set, member)
	return entry
}
