package residue

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// operand is what an expression has loaded into a register.
type operand struct {
	name string
	kind nftType
	// mask is set on an address of which only some bits count.
	mask attributes
	// constant is set, and name is not, on a value that the rule itself holds.
	constant attributes
}

var (
	metaOperands = map[uint64]operand{
		unix.NFT_META_PROTOCOL: {name: "meta protocol"}, unix.NFT_META_NFPROTO: {name: "meta nfproto"},
		unix.NFT_META_L4PROTO: {name: "meta l4proto", kind: typeProtocol}, unix.NFT_META_MARK: {name: "meta mark", kind: typeMark},
		unix.NFT_META_IIF: {name: "iif", kind: typeIndex}, unix.NFT_META_OIF: {name: "oif", kind: typeIndex},
		unix.NFT_META_IIFNAME: {name: "iifname", kind: typeLinkName}, unix.NFT_META_OIFNAME: {name: "oifname", kind: typeLinkName},
	}
	trackingOperands = map[uint64]operand{
		unix.NFT_CT_STATE: {name: "ct state", kind: typeState}, unix.NFT_CT_MARK: {name: "ct mark", kind: typeMark},
	}
	comparisons = map[uint64]string{
		unix.NFT_CMP_EQ: "", unix.NFT_CMP_NEQ: "!=", unix.NFT_CMP_LT: "<", unix.NFT_CMP_LTE: "<=", unix.NFT_CMP_GT: ">", unix.NFT_CMP_GTE: ">=",
	}
)

// nftRule words a rule much as nft does, from the small program that the kernel keeps.
type nftRule struct {
	phrase
	*ruleset
	table  nftTable
	isIPv6 bool
	// loaded holds the operands that are not yet in words, and last the latest one.
	loaded []operand
	last   operand
}

func (r *ruleset) describe(table nftTable, a attributes) *phrase {
	rule := &nftRule{ruleset: r, table: table, isIPv6: table.family == unix.NFPROTO_IPV6}
	rule.words, rule.comment = make([]string, 0, 16), userComment(a.get(unix.NFTA_RULE_USERDATA))
	for _, expression := range a.get(unix.NFTA_RULE_EXPRESSIONS).all() {
		rule.add(expression.get(unix.NFTA_EXPR_NAME).text(), expression.get(unix.NFTA_EXPR_DATA))
	}
	rule.say(rule.operands())
	return &rule.phrase
}

func (r *nftRule) load(o operand) { r.loaded, r.last = append(r.loaded, o), o }

// operands words what was loaded for the expression at hand.
func (r *nftRule) operands() string {
	text := ""
	for _, o := range r.loaded {
		text += when(text != "", " . ") + o.name
		if o.constant != nil {
			text += r.value(&r.phrase, o.kind, o.constant)
		} else if o.mask != nil {
			text += " & " + r.value(&r.phrase, typeBytes, o.mask)
		}
	}
	r.loaded = r.loaded[:0]
	return text
}

func (r *nftRule) add(name string, a attributes) {
	switch name {
	case "counter", "last":
		// They only count.
	case "payload":
		r.loadOrStore(r.field(a), a.get(unix.NFTA_PAYLOAD_DREG))
	case "meta":
		r.loadOrStore(operandOf(metaOperands, name, a.get(unix.NFTA_META_KEY).big()), a.get(unix.NFTA_META_DREG))
	case "ct":
		o := operandOf(trackingOperands, name, a.get(unix.NFTA_CT_KEY).big())
		if direction := a.get(unix.NFTA_CT_DIRECTION); direction != nil {
			o.name += " " + named(map[uint64]string{0: "original", 1: "reply"}, direction.big())
		}
		r.loadOrStore(o, a.get(unix.NFTA_CT_DREG))
	case "immediate":
		if data := a.get(unix.NFTA_IMMEDIATE_DATA); data.get(unix.NFTA_DATA_VERDICT) != nil {
			r.say(r.operands(), r.data(&r.phrase, typeBytes, data))
		} else {
			r.load(operand{constant: data.get(unix.NFTA_DATA_VALUE)})
		}
	case "bitwise":
		r.bitwise(a)
	case "cmp":
		r.compare(named(comparisons, a.get(unix.NFTA_CMP_OP).big()), a.get(unix.NFTA_CMP_DATA).get(unix.NFTA_DATA_VALUE))
	case "range":
		from, to := a.get(unix.NFTA_RANGE_FROM_DATA).get(unix.NFTA_DATA_VALUE), a.get(unix.NFTA_RANGE_TO_DATA).get(unix.NFTA_DATA_VALUE)
		r.say(r.operands(), when(a.get(unix.NFTA_RANGE_OP).big() == unix.NFT_RANGE_NEQ, "!="), r.interval(&r.phrase, r.last.kind, from, to))
	case "lookup":
		r.say(r.operands(), when(a.get(unix.NFTA_LOOKUP_FLAGS).big()&unix.NFT_LOOKUP_F_INV != 0, "!="),
			when(a.get(unix.NFTA_LOOKUP_DREG) != nil, "map"), r.set(a.get(unix.NFTA_LOOKUP_SET).text()))
	case "dynset":
		r.say(named(map[uint64]string{0: "add", 1: "update", 2: "delete"}, a.get(unix.NFTA_DYNSET_OP).big()), r.set(a.get(unix.NFTA_DYNSET_SET_NAME).text()), r.operands())
	case "objref":
		r.say(r.operands(), named(nftObjects, a.get(unix.NFTA_OBJREF_IMM_TYPE).big()), "name", a.get(unix.NFTA_OBJREF_IMM_NAME).text())
		if set := a.get(unix.NFTA_OBJREF_SET_NAME); set != nil {
			r.say(r.set(set.text()))
		}
	case "nat":
		for i, o := range r.loaded {
			if o.constant != nil {
				r.loaded[i].kind = map[int]nftType{2: typePort, 4: typeIPv4, 16: typeIPv6}[len(o.constant)]
			}
		}
		const hasAddressOrPort = 3
		flags := uint32(a.get(unix.NFTA_NAT_FLAGS).big()) &^ hasAddressOrPort
		r.say(named(map[uint64]string{0: "snat", 1: "dnat"}, a.get(unix.NFTA_NAT_TYPE).big()), "to", r.operands(), when(flags != 0, "flags "+hexadecimal(flags)))
	case "match", "target":
		size := map[bool]int{false: 4, true: 16}[r.isIPv6]
		r.extension(map[bool]string{true: "-m", false: "-j"}[name == "match"], a.get(unix.NFTA_MATCH_NAME).text(), uint8(a.get(unix.NFTA_MATCH_REV).big()), a.get(unix.NFTA_MATCH_INFO), size, r.ipsets)
	case "quota":
		// The rest says how much of it is used.
		r.say("quota", when(a.get(unix.NFTA_QUOTA_FLAGS).big()&unix.NFT_QUOTA_F_INV != 0, "over"), decimal(a.get(unix.NFTA_QUOTA_BYTES).big()), "bytes")
	case "log":
		r.say("log", `prefix "`+a.get(unix.NFTA_LOG_PREFIX).text()+`"`, digest(a))
	default:
		r.say(r.operands(), name, digest(a))
		r.last = operand{}
	}
}

func operandOf(known map[uint64]operand, expression string, key uint64) operand {
	if o, found := known[key]; found {
		return o
	}
	return operand{name: expression + " key " + decimal(key)}
}

func (r *nftRule) loadOrStore(o operand, destination attributes) {
	if destination != nil {
		r.load(o)
		return
	}
	for i := range r.loaded {
		r.loaded[i].kind = o.kind
	}
	r.say(o.name, "set", r.operands())
}

// field names a part of a packet.
func (r *nftRule) field(a attributes) operand {
	base, offset, size := a.get(unix.NFTA_PAYLOAD_BASE).big(), a.get(unix.NFTA_PAYLOAD_OFFSET).big(), a.get(unix.NFTA_PAYLOAD_LEN).big()
	isNetwork := base == unix.NFT_PAYLOAD_NETWORK_HEADER && r.table.family != unix.NFPROTO_ARP
	isIPv6 := r.isIPv6 || size == 16
	switch {
	case isNetwork && isIPv6 && offset == 8:
		return operand{name: "ip6 saddr", kind: typeIPv6}
	case isNetwork && isIPv6 && offset == 24:
		return operand{name: "ip6 daddr", kind: typeIPv6}
	case isNetwork && !isIPv6 && offset == 12:
		return operand{name: "ip saddr", kind: typeIPv4}
	case isNetwork && !isIPv6 && offset == 16:
		return operand{name: "ip daddr", kind: typeIPv4}
	case isNetwork && !isIPv6 && offset == 9 && size == 1:
		return operand{name: "ip protocol", kind: typeProtocol}
	case base == unix.NFT_PAYLOAD_TRANSPORT_HEADER && offset == 0 && size == 2:
		return operand{name: "sport", kind: typePort}
	case base == unix.NFT_PAYLOAD_TRANSPORT_HEADER && offset == 2 && size == 2:
		return operand{name: "dport", kind: typePort}
	}
	return operand{name: fmt.Sprintf("@%s,%d,%d", named(map[uint64]string{0: "ll", 1: "nh", 2: "th"}, base), 8*offset, 8*size)}
}

func (r *nftRule) bitwise(a attributes) {
	mask, xor := a.get(unix.NFTA_BITWISE_MASK).get(unix.NFTA_DATA_VALUE), a.get(unix.NFTA_BITWISE_XOR).get(unix.NFTA_DATA_VALUE)
	if mask == nil || len(r.loaded) == 0 {
		r.say(r.operands(), "bitwise", digest(a))
		return
	}
	o := &r.loaded[len(r.loaded)-1]
	if isAddress := o.kind == typeIPv4 || o.kind == typeIPv6; isAddress && isZero(xor) && len(mask) == typeSizes[o.kind] && o.mask == nil {
		o.mask = mask
	} else {
		kind := map[bool]nftType{true: o.kind}[o.kind == typeMark || o.kind == typeState]
		o.name += " & " + r.value(&r.phrase, kind, mask) + when(!isZero(xor), " ^ "+r.value(&r.phrase, kind, xor))
	}
	r.last = *o
}

func (r *nftRule) compare(comparison string, data attributes) {
	if o := r.last; len(r.loaded) == 1 && o.mask != nil && len(data) == len(o.mask) {
		r.loaded = r.loaded[:0]
		r.say(o.name, comparison, r.masked(data, o.mask))
		return
	}
	if r.last.name == "meta nfproto" && data.big() == unix.NFPROTO_IPV6 || r.last.name == "meta protocol" && data.big() == unix.ETH_P_IPV6 {
		r.isIPv6 = comparison == ""
	}
	r.say(r.operands(), comparison, r.value(&r.phrase, r.last.kind, data))
}

// set words a set by its name, or by its members if it has none.
func (r *nftRule) set(name string) string {
	members := r.anonymous[nftName{r.table, name}]
	if members == nil {
		return "@" + name
	}
	r.addresses, r.links = slices.Concat(r.addresses, members.addresses), slices.Concat(r.links, members.links)
	return "{ " + strings.Join(members.words, ", ") + " }"
}
