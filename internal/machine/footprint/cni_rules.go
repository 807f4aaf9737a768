package footprint

import (
	"regexp"
	"strings"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
)

var (
	// In order: portmap and ipMasq on iptables, ipMasq on nftables, which cuts a
	// long comment short, and the bridge's macspoofchk.
	sandboxComment = regexp.MustCompile(`^(?:(?:dnat )?name: ".*" id: "([0-9a-f]{64})"|` +
		`[0-9a-f]{16}-[0-9a-f]{16}, net: .*, id: ([0-9a-f]{12,64})|macspoofchk-([0-9a-f]{64})-\S+)$`)
	// portmap and ipMasq name a chain by a hash of the sandbox's ID.
	sandboxChain = regexp.MustCompile(`(?:CNI-(?:[DS]N-[0-9a-f]{21}|[0-9a-f]{24})|cni-br-iface-[0-9a-f]{64}-\S+)\b`)
)

// commentSandbox gives the ID in a CNI plugin's comment, or its beginning.
func commentSandbox(entry *residue.Entry) string {
	comment := entry.Comment
	if strings.Contains(entry.Chain, " cni_hostport chain ") { // portmap on nftables
		if containerID(comment) == comment {
			return comment
		}
		return ""
	}
	// Most of a node's rules are kube-proxy's, and a regular expression is slow.
	if !strings.Contains(comment, " id: ") && !strings.HasPrefix(comment, "macspoofchk-") {
		return ""
	}
	if match := sandboxComment.FindStringSubmatch(comment); match != nil {
		return strings.Join(match[1:], "")
	}
	return ""
}

// sandboxChainIn finds a sandbox's chain in an entry's name.
func sandboxChainIn(name string) string {
	if !strings.Contains(name, "CNI-") && !strings.Contains(name, "cni-br-") {
		return ""
	}
	return sandboxChain.FindString(name)
}

// isSandboxChain takes an entry's name.
func isSandboxChain(name string) bool {
	chain := sandboxChainIn(name)
	return chain != "" && strings.HasSuffix(name, " chain "+chain)
}

// chainOwners goes by the comments of the rules in a chain and of those that jump
// to it. A chain that none names is the rest of a teardown that was cut short.
func chainOwners(entries []residue.Entry, x index) map[string]Owner {
	named := map[string]Owner{}
	var chains []string
	for i := range entries {
		entry := &entries[i]
		switch chain := sandboxChainIn(entry.Name); {
		case chain == "" || entry.Kind != residue.Firewall:
		case entry.Chain == "" && isSandboxChain(entry.Name):
			chains = append(chains, entry.Name)
		case commentSandbox(entry) != "":
			named[chain] = x.containerOwner(x.wholeID(commentSandbox(entry)))
		case !isSandboxChain(entry.Chain):
			named[chain] = Owner{} // Another engine's, whose IDs have another form.
		}
	}
	owners := map[string]Owner{}
	for _, name := range chains {
		owner, found := named[sandboxChainIn(name)]
		if id := containerID(name); !found && id != "" {
			owner = x.containerOwner(id)
		} else if !found {
			owner = Owner{Container: unrecorded}
		}
		owners[name] = owner
	}
	return owners
}
