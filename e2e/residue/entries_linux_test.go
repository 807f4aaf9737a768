package residue_test

import (
	"net/netip"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
)

var tables = residue.Options{Kinds: []residue.Kind{residue.Firewall, residue.Route, residue.Address, residue.Sysctl, residue.IPC, residue.Loop}}

const withLink = `ip link set lo up; ip link add v0 type veth peer name v1; ip link set v0 up; ip link set v1 up; ip address add 198.51.100.1/24 dev v0
`

func (m machine) look(options residue.Options) *residue.Snapshot {
	m.t.Helper()
	snapshot, err := m.take(options)
	m.Expect(err).NotTo(HaveOccurred())
	return snapshot
}

func descriptions(items []residue.Item) []string {
	lines := []string{}
	for _, item := range items {
		lines = append(lines, item.Description)
	}
	return lines
}

// lines matches items whose descriptions match the patterns, one each and whole.
func lines(patterns ...string) OmegaMatcher {
	var matchers []OmegaMatcher
	for _, pattern := range patterns {
		matchers = append(matchers, MatchRegexp("^"+pattern+"$"))
	}
	return WithTransform(descriptions, ConsistOf(matchers))
}

type addition struct {
	setup, add string
	// undo is by default the items' own remedies, last first.
	undo string
	want []string
}

func additions() map[string]addition {
	cases := map[string]addition{
		"an nftables table": {
			add: `nft -f - <<< 'table inet app {
				set peers { type ipv4_addr; flags interval; elements = { 192.0.2.0/28, 192.0.2.40-192.0.2.50 }; }
				map services { type ipv4_addr . inet_proto . inet_service : verdict; elements = { 192.0.2.9 . tcp . 80 : drop }; }
				chain in { type filter hook input priority -5; policy accept;
					ip saddr @peers tcp dport { 22, 80 } counter accept comment "let in"
					ip6 daddr 2001:db8::/36 iif v0 ct state established,related meta mark set 7
					limit rate 5/second reject; }; }'`,
			undo: `nft delete table inet app`,
			want: []string{
				`inet app table`, `inet app set peers`, `inet app set peers member 192.0.2.0/28`, `inet app set peers member 192.0.2.40-192.0.2.50`,
				`inet app map services`, `inet app map services member 192.0.2.9 \. tcp \. 80 : drop`,
				`inet app chain in = hook input priority -5 policy accept`,
				`inet app chain in rule .*ip saddr @peers meta l4proto tcp dport \{ 22, 80 \} accept comment "let in"`,
				`inet app chain in rule .*ip6 daddr 2001:db8::/36 iif v0 ct state & established,related != 0x0 meta mark set 0x7`,
				`inet app chain in rule limit #\w+ reject #\w+`,
			},
		},
		"nftables NAT": {
			setup: `nft add table ip app; nft add chain ip app c`, add: `nft add rule ip app c tcp dport 80 dnat to 192.0.2.1:8080`,
			want: []string{`ip app chain c rule meta l4proto tcp dport 80 dnat to 192.0.2.1 \. 8080`},
		},
		"an ipset": {
			add:  `ipset create peers hash:net,port timeout 600 counters comment; ipset add peers 192.0.2.0/24,udp:53 comment dns`,
			undo: `ipset destroy peers`, want: []string{`ipset peers type hash:net,port`, `ipset peers member 192.0.2.0/24,udp:53 comment "dns"`},
		},
		"an ipset's member": {setup: `ipset create s hash:ip family inet6`, add: `ipset add s 2001:db8::1`, want: []string{`ipset s member 2001:db8::1`}},
		"a blackhole":       {add: `ip route add blackhole 192.0.2.0/24 table 77`, want: []string{`blackhole 192.0.2.0/24 table 77`}},
		"routes": {
			add: `ip route add default via 198.51.100.2 metric 5; ip route add unreachable 2001:db8::/32 table 1000; ip route add local 192.0.2.1 dev lo
				ip route add 192.0.2.128/25 nexthop via 198.51.100.2 nexthop via 198.51.100.3 weight 2; ip route add 203.0.113.0/24 dev v0 proto kernel`,
			want: []string{
				`default via 198.51.100.2 dev v0 metric 5`, `unreachable 2001:db8::/32 table 1000 metric 1024`, `local 192.0.2.1 dev lo table local`,
				`192.0.2.128/25 nexthop via 198.51.100.2 dev v0 weight 1 nexthop via 198.51.100.3 dev v0 weight 2`, `203.0.113.0/24 dev v0`,
			},
		},
		"policy rules": {
			add:  `ip rule add pref 9 from 192.0.2.0/24 fwmark 1/3 iif v0 lookup 77; ip -6 rule add pref 8 to 2001:db8::1 prohibit`,
			want: []string{`ip rule pref 9 from 192.0.2.0/24 iif v0 fwmark 0x1/0x3 lookup 77`, `ip6 rule pref 8 from all to 2001:db8::1 prohibit`},
		},
		"addresses, without their routes": {
			add:  `ip address add 192.0.2.7/32 dev lo; ip address add 203.0.113.1/24 dev v1; ip address add 2001:db8::1/64 dev v0; ip address add fe80::1/64 dev v0`,
			want: []string{`192.0.2.7/32 on lo`, `203.0.113.1/24 on v1`, `2001:db8::1/64 on v0`, `fe80::1/64 on v0`},
		},
		"a qdisc": {add: `tc qdisc add dev v0 root tbf rate 1mbit burst 10k latency 1s`, want: []string{`qdisc tbf on v0 root`}},
		"classes and filters": {
			add: `tc qdisc add dev v0 root handle 1: htb; tc class add dev v0 parent 1: classid 1:10 htb rate 1mbit; tc qdisc add dev v1 clsact
				tc filter add dev v0 parent 1: protocol ip pref 3 u32 match ip dst 192.0.2.1 flowid 1:10
				tc filter add dev v1 egress pref 4 bpf bytecode '1,6 0 0 0'`,
			undo: `tc qdisc del dev v0 root; tc qdisc del dev v1 clsact`,
			want: []string{
				`qdisc htb on v0 root`, `class htb :10 on v0 root`, `qdisc clsact on v1`,
				`filter u32 pref 3 match c0000201/ffffffff at 16 on v0 parent 1:0`, `filter bpf pref 4 on v1 egress`,
			},
		},
		"System V objects": {
			add:  `ipcmk -M 100; ipcmk -S 1; ipcmk -Q`,
			want: []string{`shared memory segment id 0, key 0x\w{8}`, `semaphore set id 0, key 0x\w{8}`, `message queue id 0, key 0x\w{8}`},
		},
		"a POSIX queue": {
			add:  `mkdir /dev/mqueue; mount -t mqueue q /dev/mqueue; touch /dev/mqueue/jobs; umount /dev/mqueue`,
			undo: `mount -t mqueue q /dev/mqueue; rm /dev/mqueue/jobs`, want: []string{`POSIX queue /jobs`},
		},
	}
	for backend, prefix := range map[string]string{"nft": "", "legacy": "legacy "} {
		in := strings.NewReplacer("iptables", "iptables-"+backend, "ip6tables", "ip6tables-"+backend).Replace
		const rules = `iptables -A INPUT -s 192.0.2.0/24 -i v0 -p tcp --dport 80 -m comment --comment "my rule" -j DROP
			iptables -t nat -A OUTPUT -d 192.0.2.1 -p udp -j DNAT --to 198.51.100.2:53
			ip6tables -A FORWARD -d 2001:db8::/32 -m conntrack --ctstate NEW -m set --match-set peers src -j APP`
		cases["rules with "+backend] = addition{
			setup: in(`ipset create other hash:ip; ipset create peers hash:ip family inet6; ip6tables -N APP`),
			add:   in(rules), undo: in(strings.ReplaceAll(rules, " -A ", " -D ")),
			want: []string{
				prefix + `ip filter chain INPUT rule .*192.0.2.0/24 .*dport 80 .*(drop|DROP) comment "my rule"`,
				prefix + `ip nat chain OUTPUT rule .*192.0.2.1 .*-j DNAT --to 198.51.100.2 port 53`,
				prefix + `ip6 filter chain FORWARD rule .*2001:db8::/32 -m conntrack --ctstate NEW .*-m set peers .*(jump|-j) APP`,
			},
		}
		cases["a chain with "+backend] = addition{add: in(`ip6tables -N APP`), want: []string{prefix + `ip6 filter chain APP`}}
		cases["a doubled rule with "+backend] = addition{
			setup: in(`iptables -A INPUT -j ACCEPT; iptables -A INPUT -j DROP`), add: in(`iptables -I INPUT -j DROP`), undo: in(`iptables -D INPUT 1`),
			want: []string{prefix + `ip filter chain INPUT rule (drop|-j DROP) \(copy 2\)`},
		}
	}
	return cases
}

func TestWhatIsAddedIsResidueAndItsRemovalIsDamage(t *testing.T) {
	for name, c := range additions() {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.run(withLink + c.setup)
			before := m.look(tables)
			m.run(c.add)
			during := m.look(tables)
			added := residue.Diff(before, during).Items()
			m.Expect(added).To(lines(c.want...))
			m.Expect(residue.Damage(before, during)).To(BeEmpty())

			undo := c.undo
			for _, item := range added {
				if c.undo == "" {
					undo = item.Remedy + "\n" + undo
				}
			}
			m.run(undo)
			after := m.look(tables)
			m.Expect(residue.Diff(before, after)).To(residue.BeClean())
			m.Expect(residue.Damage(before, after)).To(BeEmpty())
			var removed []string
			for _, pattern := range c.want {
				removed = append(removed, pattern+": removed")
			}
			m.Expect(residue.Damage(during, after)).To(And(lines(removed...), HaveEach(HaveField("Change", residue.Removed))))
		})
	}
}

func TestWhatIsChangedIsBothResidueAndDamage(t *testing.T) {
	cases := map[string]struct{ setup, change, want string }{
		"forwarding":    {`echo 0 > /proc/sys/net/ipv4/ip_forward`, `echo 1 > /proc/sys/net/ipv4/ip_forward`, `net.ipv4.ip_forward = 1: changed \(was 0\)`},
		"all IPv6":      {``, `echo 1 > /proc/sys/net/ipv6/conf/all/disable_ipv6`, `net.ipv6.conf.all.disable_ipv6 = 1: changed \(was 0\)`},
		"a default":     {``, `echo 2 > /proc/sys/net/ipv4/conf/default/arp_ignore`, `net.ipv4.conf.default.arp_ignore = 2: changed \(was 0\)`},
		"one link":      {``, `echo 1 > /proc/sys/net/ipv4/conf/v0/proxy_arp`, `net.ipv4.conf.v0.proxy_arp = 1: changed \(was 0\)`},
		"an IPC limit":  {``, `echo 77 > /proc/sys/kernel/msgmni`, `kernel.msgmni = 77: changed \(was \d+\)`},
		"the host name": {``, `echo other > /proc/sys/kernel/hostname`, `kernel.hostname = other: changed \(was .+\)`},
	}
	for backend, prefix := range map[string]string{"nft": "", "legacy": "legacy "} {
		for name, c := range map[string]struct{ setup, change, want string }{
			"a policy":       {``, `iptables -P INPUT DROP`, `ip filter chain INPUT = policy drop: changed \(was policy accept\)`},
			"a policy reset": {`iptables -P INPUT DROP`, `iptables -P INPUT ACCEPT`, `ip filter chain INPUT = policy accept: changed \(was policy drop\)`},
			"the order": {
				`iptables -A INPUT -j ACCEPT; iptables -A INPUT -j DROP`, `iptables -D INPUT 1; iptables -A INPUT -j ACCEPT`,
				`ip filter chain INPUT rules: changed \(order\)`,
			},
		} {
			in := strings.NewReplacer("iptables", "iptables-"+backend).Replace
			c.setup, c.change, c.want = in(c.setup), in(c.change), prefix+c.want
			cases[name+" with "+backend] = c
		}
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			if strings.Contains(c.change, "disable_ipv6") {
				m.run(`ip link add v0 type veth peer name v1`) // With lo up, ::1 would go too.
			} else {
				m.run(withLink + c.setup)
			}
			before := m.look(tables)
			m.run(c.change)
			after := m.look(tables)
			changed := And(lines(c.want), HaveEach(HaveField("Change", residue.Changed)))
			m.Expect(residue.Diff(before, after).Items()).To(changed)
			m.Expect(residue.Damage(before, after)).To(changed)
		})
	}
}

func TestWhatComesAndGoesByItselfIsNotListed(t *testing.T) {
	m := newMachine(t)
	m.run(`ip link set lo up; ip link add gone type veth peer name too
		for tool in iptables-nft iptables-legacy; do $tool -A OUTPUT -m limit --limit 9/s -m quota --quota 99999 -m statistic --mode nth --every 2 --packet 0 -j ACCEPT; done
		ipset create s hash:ip timeout 600 counters; ipset add s 127.0.0.1; iptables-nft -I OUTPUT -m set --match-set s dst
		nft -f - <<< 'table ip t { set seen { type ipv4_addr; flags dynamic; timeout 1h; }
			chain c { type filter hook output priority 0; counter quota 1 mbytes update @seen { ip daddr }; }; }'`)
	before := m.look(tables)
	m.run(`for i in 1 2 3; do echo > /dev/udp/127.0.0.1/9; done
		for tool in ip{,6}tables-{nft,legacy}; do for table in filter nat mangle raw; do $tool -t $table -S > /dev/null 2>&1; done; done
		ip link del gone; ip link add v0 type veth peer name v1; ip link set v0 up; ip link set v1 up
		until ip -6 route show table local | grep -q 'local fe80'; do sleep 0.1; done`)
	after := m.look(tables)
	m.Expect(residue.Diff(before, after)).To(residue.BeClean())
	m.Expect(residue.Damage(before, after)).To(BeEmpty())
}

func TestLookingMakesNoTable(t *testing.T) {
	m := newMachine(t)
	m.look(residue.Options{Kinds: residue.AllKinds()})
	m.run(`test -z "$(cat /proc/net/ip{,6}_tables_names; nft list ruleset)"`)
}

func TestRulesThatDifferOnlyInWhatIsNotWordedAreToldApart(t *testing.T) {
	m := newMachine(t)
	m.run(`for ttl in 1 2; do iptables-legacy -A INPUT -m ttl --ttl-eq $ttl; iptables-nft -A INPUT -m length --length $ttl; done`)
	m.Expect(m.look(tables).Items(residue.Firewall)).To(And(HaveLen(4), Not(residue.HaveResidue(residue.Firewall, `copy`))))
}

func TestTheSameThingsHaveTheSameDescriptionsOnAnotherMachine(t *testing.T) {
	var seen [][]string
	for _, history := range []string{``, `ip link add x type veth peer name y; ip link del x; ipset create first hash:ip; nft add table t; nft delete table t`} {
		m := newMachine(t)
		m.run(history + "\n" + withLink)
		for _, name := range []string{"an nftables table", "a qdisc", "routes", "rules with nft"} {
			m.run(additions()[name].setup + "\n" + additions()[name].add)
		}
		m.run(`ipset destroy first 2> /dev/null || true`)
		seen = append(seen, descriptions(m.look(tables).Items(residue.Firewall, residue.Route, residue.Address)))
	}
	NewWithT(t).Expect(seen[1]).To(ConsistOf(seen[0]))
}

func TestAnEntrySaysWhatItRefersTo(t *testing.T) {
	m := newMachine(t)
	m.run(withLink + `for tool in iptables-nft iptables-legacy; do $tool -t nat -A POSTROUTING -s 192.0.2.5 -o v0 -m comment --comment pod -j MASQUERADE; done`)
	refers := And(
		HaveField("Addresses", ConsistOf(netip.MustParsePrefix("192.0.2.5/32"))), HaveField("Links", ConsistOf("v0")), HaveField("Comment", "pod"),
	)
	m.Expect(m.look(residue.Options{Kinds: []residue.Kind{residue.Firewall}}).Entries).To(ConsistOf(refers, refers))
}

func TestALoopDeviceBelongsToTheMachineThatHasItsFile(t *testing.T) {
	m, other := newMachine(t), newMachine(t)
	if _, err := os.Stat("/dev/loop-control"); err != nil {
		t.Skip("needs loop devices")
	}
	other.run(`truncate -s 1M /tmp/disk`)
	before := m.look(tables)
	m.run(`mknod /dev/loop-control c 10 237; for i in {0..255}; do mknod /dev/loop$i b 7 $i; done
		truncate -s 1M /tmp/disk; losetup --find --show /tmp/disk > /run/device`)
	detach := `if [ -s /run/device ]; then losetup -d "$(cat /run/device)"; : > /run/device; fi`
	defer m.run(detach)
	m.Expect(residue.Diff(before, m.look(tables)).Items()).To(And(lines(`loop device backed by /tmp/disk`), HaveEach(HaveField("Path", "/tmp/disk"))))
	m.Expect(other.look(tables)).To(residue.BeClean(residue.Loop))

	m.run(`rm /tmp/disk`)
	during := m.look(tables)
	m.Expect(during.Items(residue.Loop)).To(lines(`loop device backed by /tmp/disk`))
	m.Expect(other.look(tables)).To(residue.BeClean(residue.Loop))
	m.run(detach)
	m.Eventually(func() []residue.Item { return residue.Damage(during, m.look(tables)) }, patience, poll).Should(lines(`loop device backed by /tmp/disk: removed`))
}
