package residue

import (
	"bytes"
	"encoding/hex"
	"net"
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// nftType is how nft reads a value. The numbers are its own, which it records with a set.
type nftType uint64

const (
	typeBytes    nftType = 0
	typeIPv4     nftType = 7
	typeIPv6     nftType = 8
	typeMAC      nftType = 9
	typeProtocol nftType = 12
	typePort     nftType = 13
	typeMark     nftType = 19
	typeIndex    nftType = 20
	typeState    nftType = 26
	typeLinkName nftType = 41

	typeBits = 6 // for each part of a concatenation
)

var typeSizes = map[nftType]int{
	typeIPv4: 4, typeIPv6: 16, typeMAC: 6, typeProtocol: 1, typePort: 2, typeMark: 4, typeIndex: 4, typeState: 4, typeLinkName: unix.IFNAMSIZ,
}

// value words data of a type, or of a concatenation of types.
func (r *ruleset) value(p *phrase, kind nftType, data attributes) string {
	if rest := kind >> typeBits; rest != 0 {
		size := typeSizes[kind&(1<<typeBits-1)]
		if start := len(data) - (size+3)&^3; size > 0 && start > 0 {
			if rest>>typeBits == 0 && typeSizes[rest] > 0 && typeSizes[rest] <= start {
				return r.value(p, rest, data[:typeSizes[rest]]) + " . " + r.value(p, kind&(1<<typeBits-1), data[start:][:size])
			}
			return r.value(p, rest, data[:start]) + " . " + r.value(p, kind&(1<<typeBits-1), data[start:][:size])
		}
	}
	switch size := typeSizes[kind]; {
	case kind == typeLinkName:
		// A name with no end matches all that begin with it.
		return p.link(data.text() + when(!slices.Contains(data, 0), "*"))
	case len(data) > size, len(data) < size && kind != typeIPv4 && kind != typeIPv6:
	case kind == typeIPv4, kind == typeIPv6:
		// To match a network, it is enough to compare an address's first bytes.
		return p.address(append(slices.Clone(data), make([]byte, size-len(data))...).prefix(8 * len(data)))
	case kind == typeMAC:
		return net.HardwareAddr(data).String()
	case kind == typeProtocol:
		return named(protocolNames, data.big())
	case kind == typePort:
		return decimal(data.big())
	case kind == typeMark:
		return hexadecimal(data.native())
	case kind == typeIndex:
		return p.link(r.network.name(data.native()))
	case kind == typeState:
		return flagNames(connectionStates, data.native())
	}
	return "0x" + hex.EncodeToString(data)
}

// data words an attribute that holds either a value or a verdict.
func (r *ruleset) data(p *phrase, kind nftType, a attributes) string {
	verdict := a.get(unix.NFTA_DATA_VERDICT)
	if verdict == nil {
		return r.value(p, kind, a.get(unix.NFTA_DATA_VALUE))
	}
	return strings.TrimSpace(named(nftVerdicts, verdict.get(unix.NFTA_VERDICT_CODE).big()) + " " + verdict.get(unix.NFTA_VERDICT_CHAIN).text())
}

var nftVerdicts = map[uint64]string{
	0: "drop", 1: "accept", 1<<32 + unix.NFT_CONTINUE: "continue", 1<<32 + unix.NFT_JUMP: "jump",
	1<<32 + unix.NFT_GOTO: "goto", 1<<32 + unix.NFT_RETURN: "return",
}

type nftSet struct {
	nftName
	flags     uint64
	key, data nftType
}

func (r *ruleset) readSets() error {
	var sets []nftSet
	err := r.list(unix.NFT_MSG_GETSET, 0, func(table nftTable, a attributes) {
		sets = append(sets, nftSet{
			nftName: nftName{table, a.get(unix.NFTA_SET_NAME).text()}, flags: a.get(unix.NFTA_SET_FLAGS).big(),
			key: nftType(a.get(unix.NFTA_SET_KEY_TYPE).big()), data: nftType(a.get(unix.NFTA_SET_DATA_TYPE).big()),
		})
	})
	if err != nil {
		return err
	}
	for _, set := range sets {
		members, err := r.members(set)
		if err != nil {
			return err
		}
		if set.flags&unix.NFT_SET_ANONYMOUS != 0 {
			whole := &phrase{}
			for _, member := range members {
				whole.say(member.String())
				whole.addresses, whole.links = append(whole.addresses, member.addresses...), append(whole.links, member.links...)
			}
			r.anonymous[set.nftName] = whole
			continue
		}
		what := map[bool]string{false: "set", true: "map"}[set.flags&unix.NFT_SET_MAP != 0]
		title := set.table.String() + " " + what + " " + set.name
		r.found = append(r.found, Entry{Kind: Firewall, Name: title, Remedy: set.table.remedy(what, set.name)})
		for _, member := range members {
			entry := member.entry(Firewall)
			entry.Name = title + " member " + entry.Name
			r.found = append(r.found, entry)
		}
	}
	return nil
}

const elementKeyEnd = 10 // NFTA_SET_ELEM_KEY_END

func (r *ruleset) members(set nftSet) ([]*phrase, error) {
	type element struct {
		attributes
		key attributes
		// closes marks the first value after an interval.
		closes bool
	}
	var elements []element
	err := r.list(unix.NFT_MSG_GETSETELEM, set.table.family, func(_ nftTable, a attributes) {
		for _, e := range a.get(unix.NFTA_SET_ELEM_LIST_ELEMENTS).all() {
			// Passing packets add such members, and they lapse by themselves.
			if set.flags&unix.NFT_SET_EVAL == 0 || e.get(unix.NFTA_SET_ELEM_EXPIRATION) == nil {
				closes := e.get(unix.NFTA_SET_ELEM_FLAGS).big()&unix.NFT_SET_ELEM_INTERVAL_END != 0
				elements = append(elements, element{e, e.get(unix.NFTA_SET_ELEM_KEY).get(unix.NFTA_DATA_VALUE), closes})
			}
		}
	}, textAttribute(unix.NFTA_SET_ELEM_LIST_TABLE, set.table.name), textAttribute(unix.NFTA_SET_ELEM_LIST_SET, set.name))
	slices.SortFunc(elements, func(a, b element) int {
		if order := bytes.Compare(a.key, b.key); order != 0 || a.closes == b.closes {
			return order
		} else if a.closes {
			return -1
		}
		return 1
	})
	// A hash table that grows while it is read can repeat a member.
	elements = slices.CompactFunc(elements, func(a, b element) bool { return bytes.Equal(a.attributes, b.attributes) })

	var members []*phrase
	for i, e := range elements {
		if e.closes {
			continue
		}
		last := e.get(elementKeyEnd).get(unix.NFTA_DATA_VALUE)
		if last == nil && set.flags&unix.NFT_SET_INTERVAL != 0 && set.key>>typeBits == 0 {
			last = bytes.Repeat([]byte{0xff}, len(e.key))
			if i+1 < len(elements) {
				last = oneLess(elements[i+1].key)
			}
		}
		p := &phrase{comment: userComment(e.get(unix.NFTA_SET_ELEM_USERDATA))}
		p.say(r.interval(p, set.key, e.key, last))
		if data := e.get(unix.NFTA_SET_ELEM_DATA); data != nil {
			p.say(":", r.data(p, set.data, data))
		} else if object := e.get(unix.NFTA_SET_ELEM_OBJREF); object != nil {
			p.say(":", object.text())
		}
		members = append(members, p)
	}
	return members, err
}

func (r *ruleset) interval(p *phrase, kind nftType, first, last attributes) string {
	switch {
	case first == nil:
		return "*"
	case last == nil, bytes.Equal(first, last):
		return r.value(p, kind, first)
	case (kind == typeIPv4 || kind == typeIPv6) && len(first) == len(last):
		mask := make(net.IPMask, len(first))
		for i := range mask {
			mask[i] = ^(first[i] ^ last[i])
		}
		ones, bits := mask.Size()
		if network := first.prefix(ones); bits != 0 && network != (netip.Prefix{}) && network == network.Masked() {
			return p.address(network)
		}
	}
	return r.value(p, kind, first) + "-" + r.value(p, kind, last)
}

func oneLess(number attributes) attributes {
	less := slices.Clone(number)
	for i := len(less) - 1; i >= 0; i-- {
		if less[i]--; less[i] != 0xff {
			break
		}
	}
	return less
}
