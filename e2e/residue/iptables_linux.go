package residue

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unsafe"

	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"
)

// legacyFamily says where ipt_entry and ip6t_entry differ.
type legacyFamily struct {
	name, tool, tableNames string
	domain, level          int
	addressSize            int
	// These are offsets in an entry.
	flags, targetOffset, matches int
	gotoFlag                     byte
}

var legacyFamilies = []legacyFamily{
	{"ip", "iptables-legacy", "ip_tables_names", unix.AF_INET, unix.SOL_IP, 4, 82, 88, 112, 0x02},
	{"ip6", "ip6tables-legacy", "ip6_tables_names", unix.AF_INET6, unix.SOL_IPV6, 16, 131, 140, 168, 0x04},
}

const (
	legacyGetInfo    = 64 // IPT_SO_GET_INFO
	legacyGetEntries = 65 // IPT_SO_GET_ENTRIES
	// extensionHeader holds a match's or a target's size, name and revision.
	extensionHeader = 32
)

var (
	hookNames      = []string{"PREROUTING", "INPUT", "FORWARD", "OUTPUT", "POSTROUTING"}
	legacyVerdicts = map[int32]string{-1: "DROP", -2: "ACCEPT", -4: "QUEUE", -5: "RETURN"}
)

func legacyTables(sets map[uint16]string) ([]Entry, error) {
	var found []Entry
	for _, family := range legacyFamilies {
		// Asking for a table that is not named here would make it.
		names, err := os.ReadFile("/proc/thread-self/net/" + family.tableNames)
		if err != nil && !absent(err) {
			return nil, err
		}
		for _, table := range slices.Sorted(strings.FieldsSeq(string(names))) {
			chains, err := family.read(table)
			if err != nil {
				return nil, fmt.Errorf("%s table %s: %w", family.name, table, err)
			}
			found = append(found, family.entries(table, chains, sets)...)
		}
	}
	return found, nil
}

type legacyChain struct {
	name    string
	builtIn bool
	// offset is that of its first rule in the table, by which others jump to it.
	offset int32
	// rules ends with the policy.
	rules []attributes
}

func (f legacyFamily) read(table string) ([]legacyChain, error) {
	socket, err := unix.Socket(f.domain, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = unix.Close(socket) }()
	get := func(option uintptr, buffer []byte) error {
		copy(buffer[:31], table)
		size := uint32(len(buffer))
		_, _, errno := unix.Syscall6(unix.SYS_GETSOCKOPT, uintptr(socket), uintptr(f.level), option, uintptr(unsafe.Pointer(&buffer[0])), uintptr(unsafe.Pointer(&size)), 0)
		if errno != 0 {
			return errno
		}
		return nil
	}
	// ipt_getinfo: the name, a mask of hooks, where each one's chain starts and ends, a count and a size.
	info, again := make(attributes, 84), make(attributes, 84)
	if err := get(legacyGetInfo, info); err != nil {
		return nil, err
	}
	// ipt_get_entries: the name, the size, and the entries.
	answer := make(attributes, 40+info[80:].native())
	copy(answer[32:], info[80:])
	err = errors.Join(get(legacyGetEntries, answer), get(legacyGetInfo, again))
	if errors.Is(err, unix.EAGAIN) || err == nil && !bytes.Equal(info, again) {
		return nil, nl.ErrDumpInterrupted
	} else if err != nil {
		return nil, err
	}

	hooks := map[int32]string{}
	for i, name := range hookNames {
		if info[32:36].native()&(1<<i) != 0 {
			hooks[int32(info[36+4*i:][:4].native())] = name
		}
	}
	var chains []legacyChain
	for offset, rest := int32(0), answer[40:]; len(rest) > 0; {
		rule := rest[:rest[f.targetOffset+2:][:2].native()]
		if name, starts := hooks[offset]; starts {
			chains = append(chains, legacyChain{name: name, builtIn: true, offset: offset})
		}
		offset, rest = offset+int32(len(rule)), rest[len(rule):]
		switch target := f.target(rule); {
		case len(rest) == 0: // The last entry only marks the end.
		case target[2:].text() == "ERROR":
			chains = append(chains, legacyChain{name: target[extensionHeader:].text(), offset: offset})
		case len(chains) > 0:
			chains[len(chains)-1].rules = append(chains[len(chains)-1].rules, rule)
		}
	}
	return chains, nil
}

func (f legacyFamily) target(rule attributes) attributes {
	return rule[rule[f.targetOffset:][:2].native():]
}

func (f legacyFamily) verdict(rule attributes) int32 {
	return int32(binary.NativeEndian.Uint32(f.target(rule)[extensionHeader:]))
}

func (f legacyFamily) entries(table string, chains []legacyChain, sets map[uint16]string) []Entry {
	jumps := make(map[int32]string, len(chains))
	for _, chain := range chains {
		jumps[chain.offset] = chain.name
	}
	var found []Entry
	for _, chain := range chains {
		name, last := "legacy "+f.name+" "+table+" chain "+chain.name, max(len(chain.rules)-1, 0)
		if chain.builtIn {
			found = append(found, builtInChain(name, "policy "+strings.ToLower(legacyVerdicts[f.verdict(chain.rules[last])]))...)
		} else {
			found = append(found, Entry{Kind: Firewall, Name: name, Remedy: remedy(f.tool, "-t", table, "-X", chain.name)})
		}
		for _, rule := range chain.rules[:last] {
			found = append(found, f.describe(rule, jumps, sets).rule(name))
		}
	}
	return found
}

// describe words a rule much as iptables -S does.
func (f legacyFamily) describe(rule attributes, jumps map[int32]string, sets map[uint16]string) *phrase {
	p, size := &phrase{}, f.addressSize
	flags, inverted := rule[f.flags], rule[f.flags+1]
	not := func(bit byte) string { return when(inverted&bit != 0, "!") }
	for i, option := range []string{"-s", "-d"} {
		if mask := rule[(2+i)*size:][:size]; !isZero(mask) || not(0x08<<i) != "" {
			p.say(not(0x08<<i), option, p.masked(rule[i*size:][:size], mask))
		}
	}
	for i, option := range []string{"-i", "-o"} {
		if name := rule[4*size+i*unix.IFNAMSIZ:][:unix.IFNAMSIZ].text(); name != "" {
			p.say(not(0x01<<i), option, p.link(name))
		}
	}
	if protocol := rule[4*size+4*unix.IFNAMSIZ:][:2].native(); protocol != 0 {
		p.say(not(0x40), "-p", named(protocolNames, uint64(protocol)))
	}
	if f.domain == unix.AF_INET && flags&0x01 != 0 {
		p.say(not(0x20), "-f")
	}
	extension := func(option string, block attributes) {
		p.extension(option, block[2:extensionHeader-1].text(), block[extensionHeader-1], block[extensionHeader:block[:2].native()], size, sets)
	}
	target := f.target(rule)
	for matches := rule[f.matches : len(rule)-len(target)]; len(matches) > 0; matches = matches[matches[:2].native():] {
		extension("-m", matches)
	}
	if target[2] != 0 {
		extension("-j", target)
	} else if verdict := f.verdict(rule); verdict < 0 {
		p.say("-j", legacyVerdicts[verdict])
	} else if chain, jumps := jumps[verdict]; jumps && flags&f.gotoFlag != 0 {
		p.say("-g", chain)
	} else if jumps {
		p.say("-j", chain)
	}
	return p
}
