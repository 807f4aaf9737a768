package residue

import (
	"errors"
	"fmt"
	"slices"

	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"
)

var (
	nftFamilies = map[uint64]string{
		unix.NFPROTO_INET: "inet", unix.NFPROTO_IPV4: "ip", unix.NFPROTO_ARP: "arp",
		unix.NFPROTO_NETDEV: "netdev", unix.NFPROTO_BRIDGE: "bridge", unix.NFPROTO_IPV6: "ip6",
	}
	nftHooks   = map[uint64]string{0: "prerouting", 1: "input", 2: "forward", 3: "output", 4: "postrouting", 5: "ingress"}
	nftObjects = map[uint64]string{
		1: "counter", 2: "quota", 3: "ct helper", 4: "limit", 5: "connlimit", 6: "tunnel", 7: "ct timeout", 8: "secmark", 9: "ct expectation", 10: "synproxy",
	}
)

type nftTable struct {
	family uint8
	name   string
}

func (t nftTable) familyName() string { return named(nftFamilies, uint64(t.family)) }
func (t nftTable) String() string     { return t.familyName() + " " + t.name }

// isBuiltIn reports whether iptables and its kin make the table unasked.
func (t nftTable) isBuiltIn() bool {
	return t.family != unix.NFPROTO_INET && t.family != unix.NFPROTO_NETDEV &&
		slices.Contains([]string{"filter", "nat", "mangle", "raw", "security", "broute"}, t.name)
}

func (t nftTable) remedy(what string, rest ...string) string {
	return remedy(append([]string{"nft", "delete", what, t.familyName(), t.name}, rest...)...)
}

// nftName is that of a chain or a set.
type nftName struct {
	table nftTable
	name  string
}

// ruleset is one reading of nftables.
type ruleset struct {
	*connection
	ipsets map[uint16]string
	// anonymous holds the sets that are part of a rule. Their names are the kernel's choice.
	anonymous map[nftName]*phrase
	network   *network
	found     []Entry
}

func nftables(c *connection, ipsets map[uint16]string) ([]Entry, error) {
	r := &ruleset{connection: c, ipsets: ipsets, anonymous: map[nftName]*phrase{}}
	began, err := r.generation()
	if lacksSubsystem(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if r.network, err = openNetwork(); err != nil {
		return nil, err
	}
	defer r.network.close()
	err = errors.Join(r.readTables(), r.readSets(), r.readChains())
	// A change between two requests interrupts neither, and may remove what the second asks for.
	if ended, generationErr := r.generation(); generationErr != nil {
		return nil, generationErr
	} else if ended != began {
		return nil, nl.ErrDumpInterrupted
	}
	return r.found, err
}

func (r *ruleset) generation() (id uint64, err error) {
	err = r.ask(unix.NFNL_SUBSYS_NFTABLES<<8|unix.NFT_MSG_GETGEN, 0, netfilterHeader(0), func(_ []byte, a attributes) { id = a.get(unix.NFTA_GEN_ID).big() })
	return id, err
}

// list relies on every object's first attribute being its table's name.
func (r *ruleset) list(request int, family uint8, each func(nftTable, attributes), filter ...*nl.RtAttr) error {
	return r.dump(unix.NFNL_SUBSYS_NFTABLES<<8|request, netfilterHeader(family), func(header []byte, a attributes) {
		each(nftTable{header[0], a.get(1).text()}, a)
	}, filter...)
}

func textAttribute(kind int, text string) *nl.RtAttr {
	return nl.NewRtAttr(kind, nl.ZeroTerminated(text))
}

// readTables lists tables, and the named counters, quotas and flowtables in them.
func (r *ruleset) readTables() error {
	add := func(name, command string) {
		r.found = append(r.found, Entry{Kind: Firewall, Name: name, Remedy: command})
	}
	return errors.Join(
		r.list(unix.NFT_MSG_GETTABLE, 0, func(table nftTable, a attributes) {
			if dormant := a.get(unix.NFTA_TABLE_FLAGS).big()&unix.NFT_TABLE_F_DORMANT != 0; dormant || !table.isBuiltIn() {
				add(table.String()+" table"+when(dormant, ", dormant"), when(!table.isBuiltIn(), table.remedy("table")))
			}
		}),
		r.list(unix.NFT_MSG_GETOBJ, 0, func(table nftTable, a attributes) {
			add(table.String()+" "+named(nftObjects, a.get(unix.NFTA_OBJ_TYPE).big())+" "+a.get(unix.NFTA_OBJ_NAME).text(), "")
		}),
		r.list(unix.NFT_MSG_GETFLOWTABLE, 0, func(table nftTable, a attributes) {
			const flowtableName = 2
			add(table.String()+" flowtable "+a.get(flowtableName).text(), table.remedy("flowtable", a.get(flowtableName).text()))
		}),
	)
}

// readChains asks for one chain's rules at a time. The kernel finds its place
// in a dump by counting from the start, so one dump of all takes quadratic time.
func (r *ruleset) readChains() error {
	var chains []nftName
	err := r.list(unix.NFT_MSG_GETCHAIN, 0, func(table nftTable, a attributes) {
		name, hook := a.get(unix.NFTA_CHAIN_NAME).text(), a.get(unix.NFTA_CHAIN_HOOK)
		chains = append(chains, nftName{table, name})
		entry := Entry{Kind: Firewall, Name: table.String() + " chain " + name, Remedy: table.remedy("chain", name)}
		if hook != nil {
			policy := "policy " + named(map[uint64]string{0: "drop", 1: "accept"}, a.get(unix.NFTA_CHAIN_POLICY).big())
			if table.isBuiltIn() && (slices.Contains(hookNames, name) || name == "BROUTING") {
				r.found = append(r.found, builtInChain(entry.Name, policy)...)
				return
			}
			point := named(nftHooks, hook.get(unix.NFTA_HOOK_HOOKNUM).big())
			if table.family == unix.NFPROTO_NETDEV || table.family == unix.NFPROTO_ARP {
				point = decimal(hook.get(unix.NFTA_HOOK_HOOKNUM).big())
			}
			entry.Value = fmt.Sprintf("hook %s priority %d %s", point, int32(hook.get(unix.NFTA_HOOK_PRIORITY).big()), policy)
		}
		r.found = append(r.found, entry)
	})
	for _, chain := range chains {
		if err != nil {
			break
		}
		title, command := chain.table.String()+" chain "+chain.name, chain.table.remedy("rule", chain.name, "handle")
		err = r.list(unix.NFT_MSG_GETRULE, chain.table.family, func(_ nftTable, a attributes) {
			entry := r.describe(chain.table, a).rule(title)
			entry.Remedy = when(command != "", command+" "+decimal(a.get(unix.NFTA_RULE_HANDLE).big()))
			r.found = append(r.found, entry)
		}, textAttribute(unix.NFTA_RULE_TABLE, chain.table.name), textAttribute(unix.NFTA_RULE_CHAIN, chain.name))
	}
	return err
}

// userComment finds the comment in the data that nft keeps with a rule or a member.
func userComment(data attributes) string {
	for len(data) >= 2 && len(data) >= 2+int(data[1]) {
		if data[0] == 0 {
			return data[2 : 2+int(data[1])].text()
		}
		data = data[2+int(data[1]):]
	}
	return ""
}
