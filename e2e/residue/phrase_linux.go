package residue

import (
	"crypto/sha256"
	"encoding/hex"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// phrase builds an entry's name word by word, and notes what it refers to.
type phrase struct {
	words     []string
	addresses []netip.Prefix
	links     []string
	comment   string
}

func (p *phrase) say(words ...string) {
	for _, word := range words {
		if word != "" {
			p.words = append(p.words, word)
		}
	}
}

// address notes an address or a network, and words it.
func (p *phrase) address(prefix netip.Prefix) string {
	p.addresses = append(p.addresses, prefix)
	if prefix.IsSingleIP() {
		return prefix.Addr().String()
	}
	return prefix.String()
}

// masked is address for one that comes with a mask.
func (p *phrase) masked(address, mask attributes) string {
	if ones, bits := net.IPMask(mask).Size(); bits != 0 {
		return p.address(address.prefix(ones))
	}
	return net.IP(address).String() + "/" + net.IP(mask).String()
}

func (p *phrase) link(name string) string {
	p.links = append(p.links, name)
	return name
}

func (p *phrase) String() string {
	if p.comment != "" {
		return strings.Join(p.words, " ") + ` comment "` + p.comment + `"`
	}
	return strings.Join(p.words, " ")
}

func (p *phrase) entry(kind Kind) Entry {
	return Entry{Kind: kind, Name: p.String(), Addresses: p.addresses, Links: p.links, Comment: p.comment}
}

// digest stands for settings that are not put into words, so that two things
// which differ only in those still have different names.
func digest(settings []byte) string {
	if isZero(settings) {
		return ""
	}
	sum := sha256.Sum256(settings)
	return "#" + hex.EncodeToString(sum[:4])
}

func isZero(data []byte) bool { return !slices.ContainsFunc(data, func(b byte) bool { return b != 0 }) }

func decimal[N uint8 | uint16 | uint32 | uint64](number N) string {
	return strconv.FormatUint(uint64(number), 10)
}

func hexadecimal(number uint32) string { return "0x" + strconv.FormatUint(uint64(number), 16) }

// named gives a number's name, or else the number.
func named(names map[uint64]string, number uint64) string {
	if name, known := names[number]; known {
		return name
	}
	return decimal(number)
}

func when(condition bool, word string) string {
	if condition {
		return word
	}
	return ""
}

var plainName = regexp.MustCompile(`^[\w./:=,@-]+$`)

// remedy makes a command, unless a name in it would need quoting: nft and its
// like parse their arguments a second time.
func remedy(words ...string) string {
	if slices.ContainsFunc(words, func(word string) bool { return !plainName.MatchString(word) }) {
		return ""
	}
	return strings.Join(words, " ")
}

var protocolNames = map[uint64]string{1: "icmp", 6: "tcp", 17: "udp", 58: "icmpv6", 132: "sctp"}
