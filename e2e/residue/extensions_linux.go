package residue

import (
	"slices"
	"strings"
)

// extensionInfo is the settings of an iptables match or target. What is put
// into words is cleared, so that a digest of the rest can stand for it.
type extensionInfo attributes

func (e extensionInfo) take(offset, size int) attributes {
	taken := make(attributes, size)
	if offset+size <= len(e) {
		copy(taken, e[offset:])
		clear(e[offset : offset+size])
	}
	return taken
}

var connectionStates = []string{"invalid", "established", "related", "new", "", "", "untracked"}

// flagNames words a mask. It gives the number if a bit has no name.
func flagNames(names []string, mask uint32) string {
	var set []string
	rest := mask
	for bit, name := range names {
		if name != "" && mask&(1<<bit) != 0 {
			set, rest = append(set, name), rest&^(1<<bit)
		}
	}
	if rest != 0 || mask == 0 {
		return hexadecimal(mask)
	}
	return strings.Join(set, ",")
}

// extension words a match or a target, of either backend. The offsets are those
// of the structures in the kernel's uapi/linux/netfilter.
func (p *phrase) extension(option, name string, revision uint8, settings attributes, addressSize int, sets map[uint16]string) {
	if name == "comment" && p.comment == "" {
		p.comment = settings.text()
		return
	}
	info := extensionInfo(slices.Clone(settings))
	p.say(option, name)
	switch {
	case name == "tcp", name == "udp":
		for i, ports := range []string{"--sport", "--dport"} {
			if low, high := info.take(4*i, 2).native(), info.take(4*i+2, 2).native(); low != 0 || high != 0xffff {
				p.say(ports, decimal(low)+when(high != low, ":"+decimal(high)))
			}
		}
	case name == "multiport" && revision == 1:
		ports := ""
		option := named(map[uint64]string{0: "--sports", 1: "--dports", 2: "--ports"}, info.take(0, 1).big())
		for i := range min(int(info.take(1, 1)[0]), 15) {
			ports += decimal(info.take(2+2*i, 2).native()) + map[bool]string{false: ",", true: ":"}[info.take(32+i, 1)[0] != 0]
		}
		p.say(option, strings.TrimSuffix(ports, ","))
	case name == "DNAT", name == "SNAT":
		flags, low, high, ports := 0, 4, 20, 36
		if revision == 0 {
			info.take(0, 4)
			flags, low, high, ports = 4, 8, 12, 16
		}
		const hasAddress, hasPort = 1, 2
		given, first, last := info.take(flags, 4).native(), info.take(low, addressSize), info.take(high, addressSize)
		if given&hasAddress != 0 {
			p.say("--to", p.address(first.prefix(-1)))
			if !slices.Equal(first, last) {
				p.say("-", p.address(last.prefix(-1)))
			}
		}
		if first, last := info.take(ports, 2).big(), info.take(ports+2, 2).big(); given&hasPort != 0 {
			p.say("port", decimal(first)+when(last != first, "-"+decimal(last)))
		}
		if given &^= hasAddress | hasPort; given != 0 {
			p.say("flags", hexadecimal(given))
		}
	case name == "conntrack" && revision == 3:
		if states := info.take(150, 2).native(); states != 0 {
			p.say("--ctstate", flagNames([]string{"INVALID", "ESTABLISHED", "RELATED", "NEW", "", "", "SNAT", "DNAT", "UNTRACKED"}, states))
		}
	case name == "mark" && revision == 1, name == "MARK" && revision == 2:
		p.say(hexadecimal(info.take(0, 4).native()) + "/" + hexadecimal(info.take(4, 4).native()))
	case name == "LOG":
		p.say(`--log-prefix "` + info.take(2, 30).text() + `"`)
	case name == "physdev":
		for i, side := range []string{"--physdev-in", "--physdev-out"} {
			if link := info.take(32*i, 16).text(); link != "" {
				p.say(side, p.link(link))
			}
		}
	case name == "set":
		p.say(sets[uint16(info.take(0, 2).native())])
	case name == "SET" && revision > 0:
		for i, action := range []string{"--add-set", "--del-set"} {
			if set, used := sets[uint16(info.take(4*i, 2).native())]; used {
				p.say(action, set)
			}
		}
	}
	p.say(digest(info))
}
