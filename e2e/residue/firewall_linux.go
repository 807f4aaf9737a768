package residue

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

// acceptPolicy is the Value of a chain that lets packets pass.
const acceptPolicy = "policy accept"

func firewall() ([]Entry, error) {
	var sets, modern []Entry
	setNames := map[uint16]string{}
	c, err := dial(unix.NETLINK_NETFILTER)
	if err == nil {
		defer c.close()
		if sets, err = ipsets(c, setNames); err != nil {
			return nil, fmt.Errorf("ipsets: %w", err)
		}
		if modern, err = nftables(c, setNames); err != nil {
			return nil, fmt.Errorf("nftables: %w", err)
		}
	} else if !isLacking(err) {
		return nil, err
	}
	legacy, err := legacyTables(setNames)
	if err != nil {
		return nil, fmt.Errorf("legacy iptables: %w", err)
	}
	return append(append(modern, legacy...), sets...), nil
}

// isLacking reports whether the kernel was built without what was asked for.
func isLacking(err error) bool {
	return errors.Is(err, unix.EPROTONOSUPPORT) || errors.Is(err, unix.EOPNOTSUPP)
}

// lacksSubsystem is isLacking for the first request to a part of netfilter.
func lacksSubsystem(err error) bool { return isLacking(err) || errors.Is(err, unix.EINVAL) }

// netfilterHeader is the kernel's nfgenmsg.
func netfilterHeader(family uint8) []byte { return []byte{family, unix.NFNETLINK_V0, 0, 0} }

// builtInChain lists a chain that iptables makes unasked, and never deletes,
// only while it has another policy than it starts with.
func builtInChain(name, policy string) []Entry {
	if policy == acceptPolicy {
		return nil
	}
	return []Entry{{Kind: Firewall, Name: name, Value: policy, Default: acceptPolicy}}
}

func (p *phrase) rule(chain string) Entry {
	entry := p.entry(Firewall)
	entry.Name, entry.Chain = chain+" rule"+when(entry.Name != "", " ")+entry.Name, chain
	return entry
}
