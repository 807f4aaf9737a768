package residue

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"

	"github.com/aftermath-e2e/aftermath/internal/shell"
)

// Entry is one thing in the kernel's tables: it is of the kind Firewall, Route,
// Address, Sysctl, IPC or Loop.
type Entry struct {
	Kind Kind `json:"kind"`
	// Name says what it is, and is the same for the same thing on another machine.
	Name string `json:"name"`
	// Copy counts the entries of the same name that come before it.
	Copy int `json:"copy,omitempty"`
	// Value is the part that can change: a sysctl's value, or a chain's policy.
	Value string `json:"value,omitempty"`
	// Default is the Value of an entry that counts as there even if it is not
	// listed, as a built-in chain does.
	Default string `json:"default,omitempty"`
	// Chain is the Name of a firewall rule's chain. Its rules are listed in order.
	Chain string `json:"chain,omitempty"`
	// Follows names the entry that the kernel makes or changes this one along with.
	// When both differ between two snapshots, only that one is reported.
	Follows string `json:"follows,omitempty"`
	Remedy  string `json:"remedy,omitempty"`

	// Addresses are those that it matches, leads to or holds. A single one is a
	// prefix of full length.
	Addresses []netip.Prefix `json:"addresses,omitempty"`
	// Links names the network links that it is on, or refers to.
	Links []string `json:"links,omitempty"`
	// Comment is a firewall rule's or a set member's.
	Comment string `json:"comment,omitempty"`
	// Path is a loop device's backing file.
	Path string `json:"path,omitempty"`

	// Difference is set by Diff on an entry that was there before, and says what changed.
	Difference string `json:"difference,omitempty"`
}

// Item describes the entry as "NAME" or "NAME = VALUE". A second one of the
// same name is "NAME (copy 2)".
func (e Entry) Item() Item {
	id := printable(e.Name)
	if e.Copy > 0 {
		id += " (copy " + strconv.Itoa(e.Copy+1) + ")"
	}
	item := Item{Kind: e.Kind, ID: id, Description: id, Remedy: printable(e.Remedy), Path: printable(e.Path)}
	if e.Value != "" {
		item.Description += " = " + printable(e.Value)
	}
	if e.Difference != "" {
		return item.changed(printable(e.Difference))
	}
	return item
}

func entryItems(wanted []Kind, entries []Entry) []Item {
	var result []Item
	for _, entry := range entries {
		if len(wanted) == 0 || slices.Contains(wanted, entry.Kind) {
			result = append(result, entry.Item())
		}
	}
	return result
}

type entryKey struct {
	kind Kind
	name string
	copy int
}

func (e Entry) key() entryKey { return entryKey{e.Kind, e.Name, e.Copy} }

// compareEntries gives what was added or changed, and what was removed.
func compareEntries(before, after []Entry) (fresh, gone []Entry) {
	unmatched := make(map[entryKey]int, len(before))
	for i, entry := range before {
		unmatched[entry.key()] = i
	}
	for _, entry := range after {
		i, found := unmatched[entry.key()]
		delete(unmatched, entry.key())
		switch {
		case found && before[i].Value != entry.Value:
			fresh = append(fresh, entry.changedFrom(before[i].Value))
		case found, entry.Kind == Sysctl: // A sysctl comes and goes with its link or its module.
		case entry.Default != "":
			fresh = append(fresh, entry.changedFrom(entry.Default))
		default:
			fresh = append(fresh, entry)
		}
	}
	for _, entry := range before {
		switch _, missing := unmatched[entry.key()]; {
		case !missing, entry.Kind == Sysctl:
		case entry.Default != "":
			was := entry.Value
			entry.Value = entry.Default
			fresh = append(fresh, entry.changedFrom(was))
		default:
			gone = append(gone, entry)
		}
	}
	return withoutFollowers(append(fresh, reordered(before, after)...)), withoutFollowers(gone)
}

func (e Entry) changedFrom(was string) Entry {
	e.Difference, e.Remedy = "was "+cmp.Or(was, "empty"), ""
	if e.Kind == Sysctl {
		e.Remedy = "sysctl -w " + shell.Word(e.Name+"="+was)
	}
	return e
}

func withoutFollowers(entries []Entry) []Entry {
	names := make(map[string]bool, len(entries))
	for _, entry := range entries {
		names[entry.Name] = true
	}
	return slices.DeleteFunc(entries, func(entry Entry) bool { return entry.Follows != "" && names[entry.Follows] })
}

// reordered gives the chains whose surviving rules are in another order.
func reordered(before, after []Entry) []Entry {
	old, now := rulesByChain(before), rulesByChain(after)
	var result []Entry
	for chain, rules := range now {
		if !keepsOrder(old[chain], rules) {
			result = append(result, Entry{Kind: Firewall, Name: chain + " rules", Difference: "order"})
		}
	}
	slices.SortFunc(result, func(a, b Entry) int { return cmp.Compare(a.Name, b.Name) })
	return result
}

func rulesByChain(entries []Entry) map[string][]string {
	rules := map[string][]string{}
	for _, entry := range entries {
		if entry.Chain != "" {
			rules[entry.Chain] = append(rules[entry.Chain], entry.Name)
		}
	}
	return rules
}

// keepsOrder cannot tell which copies of a rule came or went. So it asks, each
// way round, that the rules which lost no copy are still there in their order.
func keepsOrder(before, after []string) bool {
	if slices.Equal(before, after) {
		return true
	}
	gained := map[string]int{}
	for _, rule := range before {
		gained[rule]--
	}
	for _, rule := range after {
		gained[rule]++
	}
	kept := slices.DeleteFunc(slices.Clone(before), func(rule string) bool { return gained[rule] < 0 })
	notNew := slices.DeleteFunc(slices.Clone(after), func(rule string) bool { return gained[rule] > 0 })
	return isSubsequence(kept, after) && isSubsequence(notNew, before)
}

func isSubsequence(part, whole []string) bool {
	for _, rule := range whole {
		if len(part) > 0 && part[0] == rule {
			part = part[1:]
		}
	}
	return len(part) == 0
}
