package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"sync/atomic"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

const insideLink = "eth0"

// Link is a sandbox's network interface.
type Link struct {
	Address netip.Prefix
	Gateway netip.Addr
	// Bridge is the caller's bridge to plug into. Without one the link leads nowhere.
	Bridge string
	// Behind is a further network that the caller reaches through the sandbox.
	Behind netip.Prefix
}

// links numbers the outer ends, since a dead sandbox's link lingers for a moment.
var links atomic.Uint32

// NewBridge sets up the caller's own, new network namespace: loopback with the
// given further address, and a bridge that routes between sandboxes.
func NewBridge(name string, address netip.Prefix, local netip.Addr) error {
	if err := prepareNamespace(); err != nil {
		return err
	}
	if err := addBridge(name, hardwareAddress(address.Addr())); err != nil {
		return err
	}
	return errors.Join(raise(name, address), raise("lo", netip.PrefixFrom(local, local.BitLen())))
}

// AddBridge makes a further bridge in that namespace. It has no address, so its sandboxes reach only each other.
func AddBridge(name string) error { return addBridge(name, nil) }

// RemoveBridge undoes AddBridge.
func RemoveBridge(name string) error {
	return netlink.LinkDel(&netlink.Bridge{LinkAttrs: netlink.LinkAttrs{Name: name}})
}

func addBridge(name string, address net.HardwareAddr) error {
	bridge := &netlink.Bridge{LinkAttrs: netlink.NewLinkAttrs()}
	bridge.Name, bridge.HardwareAddr, bridge.Flags = name, address, net.FlagUp
	if err := netlink.LinkAdd(bridge); err != nil {
		return fmt.Errorf("making a network bridge (is the kernel's bridge module there?): %w", err)
	}
	return nil
}

func (l *Link) plugIn(pid int) error {
	veth := &netlink.Veth{
		LinkAttrs: netlink.NewLinkAttrs(), PeerName: insideLink, PeerNamespace: netlink.NsPid(pid),
		PeerHardwareAddr: hardwareAddress(l.Address.Addr()), PeerTxQLen: -1,
	}
	veth.Name, veth.Flags = fmt.Sprintf("veth%d", links.Add(1)), net.FlagUp
	if l.Bridge != "" {
		bridge, err := netlink.LinkByName(l.Bridge)
		if err != nil {
			return err
		}
		veth.MasterIndex = bridge.Attrs().Index
	}
	if err := netlink.LinkAdd(veth); err != nil {
		return fmt.Errorf("making a network link (is the kernel's veth module there?): %w", err)
	}
	if !l.Behind.IsValid() {
		return nil
	}
	return netlink.RouteReplace(&netlink.Route{Dst: ipNet(l.Behind), Gw: l.Address.Addr().AsSlice()})
}

func joinNetwork(spec Spec) error {
	if err := unix.Sethostname([]byte(spec.Hostname)); err != nil || spec.Link == nil {
		return os.NewSyscallError("sethostname", err)
	}
	if err := errors.Join(prepareNamespace(), raise(insideLink, spec.Link.Address)); err != nil {
		return err
	}
	return netlink.RouteAdd(&netlink.Route{Gw: spec.Link.Gateway.AsSlice()})
}

// prepareNamespace sets only what belongs to the current network namespace.
func prepareNamespace() error {
	for setting, value := range map[string]string{
		"ipv4/ip_forward": "1",
		// IPv6 would configure addresses by itself, a second or two after boot.
		"ipv6/conf/default/disable_ipv6": "1", "ipv6/conf/" + insideLink + "/disable_ipv6": "1",
		// Else each listing of a machine's sockets searches the host's whole table.
		"ipv4/tcp_child_ehash_entries": "1024", "ipv4/udp_child_hash_entries": "128",
	} {
		if err := os.WriteFile("/proc/sys/net/"+setting, []byte(value), 0o644); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	loopback, err := netlink.LinkByName("lo")
	if err != nil {
		return err
	}
	return netlink.LinkSetUp(loopback)
}

func raise(name string, address netip.Prefix) error {
	link, err := netlink.LinkByName(name)
	if err == nil {
		err = errors.Join(netlink.AddrAdd(link, &netlink.Addr{IPNet: ipNet(address)}), netlink.LinkSetUp(link))
	}
	if err != nil {
		return fmt.Errorf("giving %s the address %s: %w", name, address, err)
	}
	return nil
}

// hardwareAddress follows from the IP address, so that no ARP entry goes stale.
func hardwareAddress(address netip.Addr) net.HardwareAddr {
	return append(net.HardwareAddr{0x02, 0x00}, address.AsSlice()...)
}

func ipNet(prefix netip.Prefix) *net.IPNet {
	return &net.IPNet{IP: prefix.Addr().AsSlice(), Mask: net.CIDRMask(prefix.Bits(), prefix.Addr().BitLen())}
}
