package footprint

import (
	"fmt"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/shell"
)

// emptyNamespace succeeds if the namespace is still mounted, and has no process.
func emptyNamespace(mount string) string {
	return fmt.Sprintf(`[ "$(stat -fc %%T %s)" = nsfs ] && [ "$(stat -Lc %%i /proc/[0-9]*/ns/net 2>/dev/null | grep -cx "$(stat -c %%i %[1]s)")" = 0 ]`, shell.ASCIIWord(mount))
}

func namespaceRemedy(namespace residue.NamespaceInfo) string {
	return fmt.Sprintf("once its sandbox is gone, remove it if no process is in it: %s && umount -- %s && rm -- %[2]s", emptyNamespace(namespace.Path), shell.ASCIIWord(namespace.Path))
}

// Some plugins give the next pod of the same name the same veth name, but never the same index.
func sameLink(link residue.LinkInfo) string {
	return fmt.Sprintf(`[ "$(ip -o link show dev %s | cut -f1 -d:)" = %d ]`, shell.ASCIIWord(link.Name), link.Index)
}

func linkRemedy(link residue.LinkInfo, namespace string) string {
	return fmt.Sprintf("delete it, if it is the same link and no process is at its other end: %s && %s && ip link delete dev %s",
		sameLink(link), emptyNamespace(namespace), shell.ASCIIWord(link.Name))
}

func (n podNetwork) entryRemedy(entry *residue.Entry, owner Owner) string {
	if link, found := n.linkOf(entry); found && entry.Kind != residue.Firewall {
		if entry.Remedy == "" {
			return "it goes with its link, so " + linkRemedy(link.LinkInfo, n.Runtime.Peers[link.Index])
		}
		return fmt.Sprintf("delete it, if its link is the same and no process is at the other end: %s && %s && %s",
			sameLink(link.LinkInfo), emptyNamespace(n.Runtime.Peers[link.Index]), entry.Remedy)
	}
	command := deleteCommand(entry, owner.Address)
	switch {
	case command == "":
		return "no command can name it exactly, so delete it by hand once its pod is gone"
	case !owner.Address.IsValid():
		return "once its sandbox is gone, delete it: " + command
	}
	if lease, leased := n.leases[owner.Address]; leased {
		return "once its sandbox is gone, delete it if no other has taken the address: " + sameLease(lease) + " && " + command
	}
	for _, pool := range n.Runtime.Pools {
		if pool.Has(owner.Address) {
			return fmt.Sprintf("delete it, if no pod has taken the address: [ ! -e %s ] && %s", shell.ASCIIWord(path.Join(pool.Folder, owner.Address.String())), command)
		}
	}
	return fmt.Sprintf("make sure that no pod has taken %s, and delete it: %s", owner.Address, command)
}

// A firewall entry's name begins with where it is.
var firewallPlace = regexp.MustCompile(`^(legacy )?(\w+) ([\w.-]+) (chain|set|map) ([\w./-]+)(?:$| rule| member (.*?)(?: : .*| comment ".*)?$)`)

// deleteCommand never goes by a rule's place or handle alone, since another rule
// may have that by then. The address is unset for what is known by its sandbox.
func deleteCommand(entry *residue.Entry, address netip.Addr) string {
	if entry.Kind != residue.Firewall || strings.HasPrefix(entry.Name, "ipset ") {
		return entry.Remedy // It names the route or the member in full.
	}
	place := firewallPlace.FindStringSubmatch(entry.Name)
	if place == nil {
		return ""
	}
	legacy, family, table, name, member := place[1] != "", place[2], place[3], place[5], place[6]
	mark := commentSandbox(entry)
	if address.IsValid() {
		mark = addressPattern(address)
	}
	// A sandbox's own chain is known by its name. The kernel refuses to delete one that a rule jumps to.
	isChain, inOwnChain := entry.Chain == "" && member == "", !address.IsValid() && isSandboxChain(entry.Chain)

	// nft cannot read all that iptables writes.
	if legacy || (family == "ip" || family == "ip6") && slices.Contains([]string{"filter", "nat", "mangle", "raw"}, table) && member == "" {
		tool := family + "tables-nft"
		if legacy {
			tool = family + "tables-legacy"
		}
		switch {
		case isChain:
			return fmt.Sprintf("%s -w -t %s -X %s", tool, table, name)
		case inOwnChain:
			return fmt.Sprintf("%s -w -t %s -F %s", tool, table, name)
		}
		// The listing must end before the restore takes the lock that both need.
		return fmt.Sprintf(`rules=$(%[2]s -w -t %[1]s -S %[3]s | grep -E -- %[4]s | sed s/^-A/-D/) && printf '%%s\n' '*%[1]s' "$rules" COMMIT | %[2]s-restore -w --noflush`, table, tool, name, shell.ASCIIWord(mark))
	}
	switch {
	case member != "":
		return fmt.Sprintf("nft delete element %s %s %s %s", family, table, name, shell.ASCIIWord("{ "+member+" }"))
	case inOwnChain:
		return fmt.Sprintf("nft flush chain %s %s %s", family, table, name)
	case isChain || entry.Remedy == "":
		return entry.Remedy
	}
	return fmt.Sprintf("nft -a list chain %s %s %s | grep -E -- %s | grep -q ' handle %s$' && %s", family, table, name, shell.ASCIIWord(mark), lastWord(entry.Remedy), entry.Remedy)
}

// addressPattern matches one address, as iptables and nft print it.
func addressPattern(address netip.Addr) string {
	if address.Is4() {
		return " " + strings.ReplaceAll(address.String(), ".", "[.]") + "(/32|:[0-9]+)?([ ,]|$)"
	}
	return "[ []" + address.String() + "(/128|]:[0-9]+)?([ ,]|$)"
}

func lastWord(command string) string { return command[strings.LastIndex(command, " ")+1:] }
