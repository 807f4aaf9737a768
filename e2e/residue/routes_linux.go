package residue

import (
	"bytes"
	"net/netip"
	"slices"

	"golang.org/x/sys/unix"
)

var (
	routeTypes = map[uint64]string{
		unix.RTN_UNICAST: "", unix.RTN_LOCAL: "local", unix.RTN_BROADCAST: "broadcast", unix.RTN_ANYCAST: "anycast",
		unix.RTN_MULTICAST: "multicast", unix.RTN_BLACKHOLE: "blackhole", unix.RTN_UNREACHABLE: "unreachable",
		unix.RTN_PROHIBIT: "prohibit", unix.RTN_THROW: "throw",
	}
	tableNames = map[uint64]string{unix.RT_TABLE_MAIN: "main", unix.RT_TABLE_LOCAL: "local", unix.RT_TABLE_DEFAULT: "default"}

	linkLocalNetwork = netip.MustParsePrefix("fe80::/64")
	multicastNetwork = netip.MustParsePrefix("ff00::/8")
)

const routeNextHopID = 30 // RTA_NH_ID

// routes lists routes and policy rules.
func routes() ([]Entry, error) {
	n, err := openNetwork()
	if err != nil {
		return nil, err
	}
	defer n.close()
	addresses, err := n.addresses()
	if err != nil {
		return nil, err
	}
	type subnet struct {
		link    string
		network netip.Prefix
	}
	causes := map[subnet]string{}
	for _, address := range slices.Backward(addresses) {
		causes[subnet{address.Links[0], address.Addresses[1]}] = address.Name
	}

	var found []Entry
	isIP := func(header []byte) bool { return header[0] == unix.AF_INET || header[0] == unix.AF_INET6 }
	err = n.dump(unix.RTM_GETROUTE, make([]byte, unix.SizeofRtMsg), func(header []byte, a attributes) {
		if !isIP(header) {
			return
		}
		r := route{
			family: header[0], destinationBits: header[1], sourceBits: header[2], tos: header[3], protocol: header[5], kind: header[7],
			flags: attributes(header[8:12]).native(), attributes: a,
		}
		if r.comesByItself() {
			return
		}
		entry := r.entry(n)
		if r.protocol == unix.RTPROT_KERNEL && len(entry.Links) > 0 {
			entry.Follows = causes[subnet{entry.Links[0], r.destination()}]
		}
		found = append(found, entry)
	})
	if err != nil {
		return nil, err
	}
	err = n.dump(unix.RTM_GETRULE, make([]byte, unix.SizeofRtMsg), func(header []byte, a attributes) {
		if isIP(header) {
			found = append(found, policyRule(header, a))
		}
	})
	if isLacking(err) {
		err = nil
	}
	return found, err
}

type route struct {
	family, destinationBits, sourceBits, tos, protocol, kind uint8
	flags                                                    uint32
	attributes
}

func (r route) destination() netip.Prefix { return r.get(unix.RTA_DST).prefix(int(r.destinationBits)) }

// comesByItself picks cached routes, those that a router announced, and those
// that the kernel makes for each address and each link that is up.
func (r route) comesByItself() bool {
	byKernel := r.protocol == unix.RTPROT_KERNEL || r.protocol == unix.RTPROT_UNSPEC && r.family == unix.AF_INET6
	isOwn := r.kind == unix.RTN_LOCAL || r.kind == unix.RTN_BROADCAST || r.kind == unix.RTN_ANYCAST
	return r.flags&unix.RTM_F_CLONED != 0 || r.protocol == unix.RTPROT_RA || r.protocol == unix.RTPROT_REDIRECT ||
		byKernel && (isOwn || r.destination() == linkLocalNetwork) ||
		r.destination() == multicastNetwork && r.get(unix.RTA_TABLE).native() == unix.RT_TABLE_LOCAL
}

func (r route) entry(n *network) Entry {
	var p phrase
	p.say(named(routeTypes, uint64(r.kind)))
	if r.destinationBits == 0 {
		p.say(map[uint8]string{unix.AF_INET: "default", unix.AF_INET6: "::/0"}[r.family])
	} else {
		p.say(p.address(r.destination()))
	}
	if r.sourceBits != 0 {
		p.say("from", p.address(r.get(unix.RTA_SRC).prefix(int(r.sourceBits))))
	}
	if r.tos != 0 {
		p.say("tos", hexadecimal(uint32(r.tos)))
	}
	hop := func(a attributes, link uint32) {
		if gateway := a.get(unix.RTA_GATEWAY); gateway != nil {
			p.say("via", p.address(gateway.prefix(-1)))
		} else if gateway := a.get(unix.RTA_VIA); len(gateway) > 2 {
			p.say("via", when(len(gateway) > 6, "inet6"), p.address(gateway[2:].prefix(-1)))
		}
		// IPv6 puts a route that leads nowhere on lo.
		if link != 0 && r.kind < unix.RTN_BLACKHOLE {
			p.say("dev", p.link(n.name(link)))
		}
	}
	hop(r.attributes, r.get(unix.RTA_OIF).native())
	if id := r.get(routeNextHopID); id != nil {
		p.say("nhid", decimal(id.native()))
	}
	if table := r.get(unix.RTA_TABLE).native(); table != unix.RT_TABLE_MAIN {
		p.say("table", named(tableNames, uint64(table)))
	}
	if source := r.get(unix.RTA_PREFSRC); source != nil {
		p.say("src", p.address(source.prefix(-1)))
	}
	if metric := r.get(unix.RTA_PRIORITY).native(); metric != 0 {
		p.say("metric", decimal(metric))
	}
	for hops := r.get(unix.RTA_MULTIPATH); len(hops) >= unix.SizeofRtNexthop; {
		length := int(hops[:2].native())
		p.say("nexthop")
		hop(hops[unix.SizeofRtNexthop:length], hops[4:8].native())
		p.say("weight", decimal(uint32(hops[3])+1))
		hops = hops[min(len(hops), (length+3)&^3):]
	}
	command := remedy(slices.Concat([]string{"ip", familyFlag(r.family), "route", "del"}, p.words)...)
	p.say(digest(slices.Concat(r.get(unix.RTA_METRICS), r.get(unix.RTA_ENCAP))))
	entry := p.entry(Route)
	entry.Remedy = command
	return entry
}

func familyFlag(family uint8) string {
	if family == unix.AF_INET6 {
		return "-6"
	}
	return "-4"
}

var ruleActions = map[uint64]string{
	unix.FR_ACT_TO_TBL: "", unix.FR_ACT_GOTO: "", unix.FR_ACT_NOP: "nop",
	unix.FR_ACT_BLACKHOLE: "blackhole", unix.FR_ACT_UNREACHABLE: "unreachable", unix.FR_ACT_PROHIBIT: "prohibit",
}

func policyRule(header []byte, a attributes) Entry {
	family, destinationBits, sourceBits, tos, action := header[0], int(header[1]), int(header[2]), header[3], header[7]
	var p phrase
	p.say("pref", decimal(a.get(unix.FRA_PRIORITY).native()), when(attributes(header[8:12]).native()&unix.FIB_RULE_INVERT != 0, "not"), "from")
	if sourceBits == 0 {
		p.say("all")
	} else {
		p.say(p.address(a.get(unix.FRA_SRC).prefix(sourceBits)))
	}
	if tos != 0 {
		p.say("tos", hexadecimal(uint32(tos)))
	}
	var others []byte
	for kind, value := range a.all() {
		switch kind {
		case unix.FRA_PRIORITY, unix.FRA_SRC, unix.FRA_TABLE, unix.FRA_FWMASK, unix.FRA_PROTOCOL, unix.FRA_PAD:
		case unix.FRA_DST:
			p.say("to", p.address(value.prefix(destinationBits)))
		case unix.FRA_IIFNAME:
			p.say("iif", p.link(value.text()))
		case unix.FRA_OIFNAME:
			p.say("oif", p.link(value.text()))
		case unix.FRA_FWMARK:
			mask := a.get(unix.FRA_FWMASK).native()
			p.say("fwmark", hexadecimal(value.native())+when(mask != 1<<32-1, "/"+hexadecimal(mask)))
		case unix.FRA_GOTO:
			p.say("goto", decimal(value.native()))
		case unix.FRA_SUPPRESS_PREFIXLEN:
			if !bytes.Equal(value, []byte{0xff, 0xff, 0xff, 0xff}) {
				p.say("suppress_prefixlength", decimal(value.native()))
			}
		default:
			others = append(append(others, byte(kind)), value...)
		}
	}
	if table := a.get(unix.FRA_TABLE).native(); table != 0 {
		p.say("lookup", named(tableNames, uint64(table)))
	}
	p.say(named(ruleActions, uint64(action)))
	command := when(others == nil, remedy(slices.Concat([]string{"ip", familyFlag(family), "rule", "del"}, p.words)...))
	p.words = slices.Insert(p.words, 0, "ip"+when(family == unix.AF_INET6, "6"), "rule")
	p.say(digest(others))
	entry := p.entry(Route)
	entry.Remedy = command
	return entry
}
