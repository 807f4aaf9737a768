package footprint

import (
	"context"
	"fmt"
	"path"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/machine/probe"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote/remotetest"
	"github.com/aftermath-e2e/aftermath/internal/shell"
)

const (
	namespaceA = "cni-" + podA
	namespaceB = "cni-" + podB
)

// testNode is a test machine with the real probe, the real CNI plugins, and no runtime.
type testNode struct {
	*WithT
	t    *testing.T
	host *remote.Host
}

func newTestNode(t *testing.T) testNode {
	n := testNode{WithT: NewWithT(t), t: t, host: remotetest.NewMachine(t).Attach(t)}
	n.must("mkdir -p /var/lib/kubelet/pods /etc/cni /opt/cni /sys && mount -t sysfs sys /sys && rm -rf /etc/cni/net.d && mkdir /etc/cni/net.d")
	for _, program := range []programs.Program{programs.CNIPtp, programs.CNIHostLocal} {
		placed, err := n.host.PutProgram(t.Context(), program)
		n.Expect(err).NotTo(HaveOccurred())
		n.must("cp " + placed + " /opt/cni/" + string(program))
	}
	n.configure("iptables")
	return n
}

func (n testNode) run(script string) error {
	_, err := n.host.Do(n.t.Context(), "bash", "-ec", script)
	return err
}

func (n testNode) must(script string) {
	n.t.Helper()
	if err := n.run(script); err != nil {
		n.t.Fatal(err)
	}
}

// configure gives the network a name so long that nftables' comments lose the end of the ID.
func (n testNode) configure(backend string) {
	n.must(fmt.Sprintf(`echo '{"cniVersion": "1.0.0", "name": "a-long-network-name", "type": "ptp", "ipMasq": true, "ipMasqBackend": %q,
		"ipam": {"type": "host-local", "ranges": [[{"subnet": "192.0.2.0/24"}], [{"subnet": "2001:db8::/64"}]]}}' > /etc/cni/net.d/10-pods.conf`, backend))
}

// addSandbox sets up a sandbox's network, as a runtime does.
func (n testNode) addSandbox(id, namespace string) {
	n.must(fmt.Sprintf(`ip netns add %s
		CNI_COMMAND=ADD CNI_CONTAINERID=%s CNI_NETNS=/run/netns/%[1]s CNI_IFNAME=eth0 CNI_PATH=/opt/cni /opt/cni/ptp < /etc/cni/net.d/10-pods.conf`, namespace, id))
}

// addLivePod makes podB, with the first addresses of the pools.
func (n testNode) addLivePod() {
	n.addSandbox(otherID, namespaceB)
	n.must(fmt.Sprintf(`bundle=/run/containerd/io.containerd.runtime.v2.task/k8s.io/%s; mkdir -p $bundle /var/lib/cni/results
		echo '{"annotations": {"io.kubernetes.cri.sandbox-uid": "%s"}}' > $bundle/config.json
		echo '{"containerId": "%[1]s", "netns": "/var/run/netns/%[3]s", "cniArgs": [["K8S_POD_UID", "%[2]s"]]}' > /var/lib/cni/results/pods-%[1]s-eth0`, otherID, podB, namespaceB))
}

func (n testNode) look() Evidence {
	evidence, err := NewSurvey(n.host).Look(n.t.Context(), residue.Options{})
	n.Expect(err).NotTo(HaveOccurred())
	return evidence
}

func (n testNode) leftovers() []Trace {
	return n.look().Find(func(owner Owner) bool { return owner.Pod != podB })
}

// clear runs the remedies in their order, and requires that the node is then as it was before.
func (n testNode) clear(traces []Trace, before Evidence) {
	n.t.Helper()
	for _, trace := range traces {
		n.must(commandOf(trace.Remedy))
	}
	n.Expect(n.leftovers()).To(BeEmpty())
	state := func(e Evidence) (lines []string) {
		for _, item := range e.Items(residue.Firewall, residue.Route, residue.Address, residue.Link, residue.Namespace, residue.Lease, residue.Loop, residue.Mount) {
			lines = append(lines, item.Description)
		}
		return lines
	}
	n.Expect(state(n.look())).To(ConsistOf(state(before)))
}

func (n testNode) expectNamed(traces []Trace, patterns ...string) {
	n.t.Helper()
	var lines []string
	for _, trace := range traces {
		lines = append(lines, string(trace.Kind)+" "+trace.Description)
	}
	for _, pattern := range patterns {
		n.Expect(lines).To(ContainElement(MatchRegexp(pattern)))
	}
}

func TestADeadSandboxsNetworkIsFoundAndCleared(t *testing.T) {
	for backend, rule := range map[string]string{"iptables": `^firewall .*ip6 nat chain CNI-\w{24}$`, "nftables": `^firewall inet cni_plugins_masquerade .* id: a1a1`} {
		t.Run(backend, func(t *testing.T) {
			n := newTestNode(t)
			n.configure(backend)
			n.addLivePod()
			n.Expect(n.leftovers()).To(BeEmpty())
			before := n.look()

			n.addSandbox(sandboxA, namespaceA)
			traces := n.leftovers()
			n.expectNamed(traces, rule, `^route 192.0.2.3 dev veth`, `^route 2001:db8::3 dev veth`, `^address 192.0.2.1/32 on veth`,
				`^link veth.*, the veth of `+namespaceA, `^namespace .*/run/netns/`+namespaceA, `^lease 192.0.2.3 `)
			n.clear(traces, before)
		})
	}
}

// The rules are those of portmap, the bridge's macspoofchk and the firewall plugin.
func TestRulesForAGoneSandboxOrAddressAreFoundAndCleared(t *testing.T) {
	const shared = `
		for tool in iptables-nft iptables-legacy; do $tool -t nat -N CNI-HOSTPORT-DNAT; $tool -N CNI-FORWARD; done
		nft 'add table ip cni_hostport; add chain ip cni_hostport hostports; add table bridge nat; add chain bridge nat PREROUTING'
		nft 'add table inet mine; add set inet mine pods { type ipv4_addr; }; add chain inet mine rules'
		ipset create pods hash:ip; ip link set lo up`
	const perPod = `
		for tool in iptables-nft iptables-legacy; do
			$tool -t nat -N $chain
			$tool -t nat -A $chain -p tcp --dport 80 -j DNAT --to-destination 192.0.2.$n:80
			$tool -t nat -A CNI-HOSTPORT-DNAT -p tcp -m comment --comment "dnat name: \"pods\" id: \"$id\"" -m multiport --dports 80 -j $chain
			$tool -A CNI-FORWARD -s 192.0.2.$n -j ACCEPT
		done
		ip6tables-nft -A FORWARD -d 2001:db8::$n -j ACCEPT
		nft "add rule ip cni_hostport hostports tcp dport 80 dnat to 192.0.2.$n:80 comment \"$id\""
		nft "add chain bridge nat cni-br-iface-$id-eth0; add rule bridge nat cni-br-iface-$id-eth0 drop comment \"macspoofchk-$id-eth0\""
		nft "add rule bridge nat PREROUTING iifname veth$n jump cni-br-iface-$id-eth0 comment \"macspoofchk-$id-eth0\""
		nft "add element inet mine pods { 192.0.2.$n }; add rule inet mine rules ip saddr 192.0.2.$n accept"
		ipset add pods 192.0.2.$n; ip rule add to 192.0.2.$n lookup main pref 512; ip route add blackhole 192.0.2.$n table 7`
	// None of these is one pod's, or else a daemon keeps it.
	const healthy = `
		iptables-nft -t nat -N KUBE-SEP-ABCDEFGH; iptables-nft -t nat -A KUBE-SEP-ABCDEFGH -p tcp -m comment --comment app/web -j DNAT --to 192.0.2.77:80
		nft 'add table ip kube-proxy; add chain ip kube-proxy endpoint-X; add rule ip kube-proxy endpoint-X ip saddr 192.0.2.77 accept'
		for set in KUBE-LOOP-BACK cali40all-ipam-pools; do ipset create $set hash:ip; ipset add $set 192.0.2.77; done
		for link in cilium_host lxc_health; do ip link add $link up type veth peer name p_$link; done
		ip route add 192.0.2.78 dev cilium_host; ip route add 192.0.2.79 dev lxc_health; ip route add 198.51.100.0/24 dev lo; ip route add 198.51.100.7 dev lo
		iptables-nft -A FORWARD -s 192.0.2.0/24 -d 192.0.2.1 -j ACCEPT; nft 'add rule inet mine rules ip daddr { 192.0.2.2, 192.0.2.77 } accept'
		iptables-nft -A FORWARD -m comment --comment $(printf %064d 7) -j ACCEPT
		iptables-nft -t nat -N CNI-DN-ccccccccccccccccccccc
		iptables-nft -t nat -A CNI-HOSTPORT-DNAT -m comment --comment 'dnat name: "bridge" id: "default-web"' -j CNI-DN-ccccccccccccccccccccc
		ip netns add mine; ip link add to-mine type veth peer name eth0 netns mine
		mkdir -p /var/lib/docker/containerd/daemon/tmpmounts/containerd-mount1; mount -t tmpfs layer /var/lib/docker/containerd/daemon/tmpmounts/containerd-mount1`
	n := newTestNode(t)
	n.addLivePod()
	n.must(shared)
	n.must("n=2 id=" + otherID + " chain=CNI-DN-" + strings.Repeat("b", 21) + perPod + healthy)
	n.Expect(n.leftovers()).To(BeEmpty())
	before := n.look()

	n.must("n=20 id=" + sandboxA + " chain=CNI-DN-" + strings.Repeat("a", 21) + perPod + "\niptables-nft -t nat -N CNI-" + strings.Repeat("d", 24))
	traces := n.leftovers()
	n.expectNamed(traces, `^firewall legacy ip nat chain CNI-HOSTPORT-DNAT rule`, `^firewall ip nat chain CNI-DN-a+$`, `^firewall ip nat chain CNI-d+$`,
		`CNI-FORWARD rule .*192.0.2.20`, `cni_hostport`, `cni-br-iface`, `mine set pods member 192.0.2.20`, `ipset pods member 192.0.2.20`, `^route ip rule .*192.0.2.20`)

	const lease = "/var/lib/cni/networks/a-long-network-name/192.0.2.20"
	n.must("echo " + otherID + " > " + lease)
	for _, trace := range traces {
		if trace.Owner.Address.Is4() {
			n.Expect(n.run(commandOf(trace.Remedy))).NotTo(Succeed(), "a new pod has the address")
		}
	}
	n.must("rm " + lease)
	n.clear(traces, before)
}

func TestANamespaceThatGotAProcessIsSpared(t *testing.T) {
	n := newTestNode(t)
	n.addSandbox(sandboxA, namespaceA)
	for _, trace := range n.leftovers() {
		if trace.Kind != residue.Firewall && trace.Kind != residue.Lease {
			// The outer shell stays in the namespace while the remedy runs on the node.
			inside := "nsenter --net=/run/netns/" + namespaceA + ` bash -c 'nsenter -t 1 --net bash -c "$0"; exit $?' `
			n.Expect(n.run(inside+shell.ASCIIWord(commandOf(trace.Remedy)))).NotTo(Succeed(), trace.Description)
		}
	}
	n.expectNamed(n.leftovers(), `^route `, `^address `, `^link `, `^namespace `)
}

func TestLoopDevicesAndTemporaryMountsAreFoundAndCleared(t *testing.T) {
	n := newTestNode(t)
	n.must("mount -t devtmpfs dev /mnt")
	before := n.look()
	volume, block := defaultPodsDir+"/"+podA+"/volumes/kubernetes.io~empty-dir/disk/image", "/var/lib/kubelet/plugins/kubernetes.io/csi/volumeDevices/pv/dev/"+podA
	for _, file := range []string{volume, block} {
		device, err := n.host.Do(t.Context(), "bash", "-ec", fmt.Sprintf(`mkdir -p %s; truncate -s 1M %s; cp -an /mnt/loop* /dev/; losetup -f >/dev/null; cp -an /mnt/loop* /dev/; losetup --show -f %[2]s`, path.Dir(file), file))
		n.Expect(err).NotTo(HaveOccurred())
		// The kernel's devices outlast the machine. After the remedy, this one may be another's.
		t.Cleanup(func() {
			_, _ = n.host.Do(context.Background(), "bash", "-c", commandOf(loopRemedy(Owner{Pod: podA}, residue.Entry{Remedy: "losetup -d " + strings.TrimSpace(string(device))})))
		})
	}
	n.must("mkdir -p /var/lib/containerd/tmpmounts/containerd-mount42; mount -t tmpfs layer /var/lib/containerd/tmpmounts/containerd-mount42")
	traces := n.leftovers()
	n.expectNamed(traces, `^loop .*/disk/image`, `^loop .*/volumeDevices/`, `^mount .*containerd-mount42`)
	n.Expect(traces).To(HaveEach(HaveField("InUse", false)))
	n.clear(traces, before)
}

// A copy of bash stands in for containerd, in the middle of a pull and of a sandbox's set-up.
func TestWorkInProgressIsSeen(t *testing.T) {
	n := newTestNode(t)
	n.must(fmt.Sprintf(`cp /bin/bash /opt/containerd; mkdir -p /opt/io.containerd.content.v1.content /opt/tmpmounts/containerd-mount42; mkfifo /opt/started
		mount -t tmpfs layer /opt/tmpmounts/containerd-mount42
		setsid -f /opt/containerd -c 'CNI_COMMAND=ADD CNI_CONTAINERID=%s CNI_NETNS=/var/run/netns/%s CNI_ARGS="A=b;K8S_POD_UID=%s" bash -c "echo > /opt/started; sleep 600; :"; :' \
			3> /opt/io.containerd.content.v1.content/blob < /dev/null &> /dev/null
		read -r < /opt/started`, sandboxA, namespaceA, podA))
	n.Expect(n.look().Runtime.Attachments).To(ConsistOf(probe.Attachment{Sandbox: sandboxA, Pod: podA, Namespace: "/var/run/netns/" + namespaceA}))
	n.Expect(n.leftovers()).To(ConsistOf(HaveField("InUse", true)))
}
