package trace

import (
	"cmp"
	"encoding/binary"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	// replaceTableOption is how the legacy iptables and ip6tables write a table.
	replaceTableOption = 64
	firewall           = "firewall"
)

// routeObjects names what rtnetlink changes, by the first of each four message types.
var routeObjects = map[uint16]string{
	unix.RTM_NEWLINK: "link", unix.RTM_NEWADDR: "address", unix.RTM_NEWROUTE: "route",
	unix.RTM_NEWNEIGH: "neighbour", unix.RTM_NEWRULE: "rule",
}

// ipsetChanges are create, destroy, flush, rename, swap, add and del.
var ipsetChanges = []uint16{2, 3, 4, 5, 6, 9, 10}

// socketKind is a name such as TCP or NETLINK, or empty if the first argument is no socket.
func (c call) socketKind() string {
	var name [32]byte
	n, _ := unix.Getxattr(c.inProc(descriptorEntry(c.args[0])), "system.sockprotoname", name[:])
	return unix.ByteSliceToString(name[:max(n, 0)])
}

// withSocket lends a copy of the descriptor in the first argument, unless the caller has ended.
func (c call) withSocket(use func(socket int)) {
	status, _ := readStatus(int(c.tid))
	process, err := unix.PidfdOpen(status.process, 0)
	if err != nil {
		return
	}
	if socket, err := unix.PidfdGetfd(process, int(int32(c.args[0])), 0); err == nil {
		use(socket)
		_ = unix.Close(socket)
	}
	_ = unix.Close(process)
}

// sendMessage follows struct msghdr to the first of its buffers.
func (c call) sendMessage() change { return c.send(c.word(c.word(c.args[1] + 16))) }

func (c call) send(message uint64) change {
	if c.socketKind() != "NETLINK" {
		return change{}
	}
	header := c.memory(message, unix.SizeofNlMsghdr)
	if len(header) < unix.SizeofNlMsghdr {
		return change{}
	}
	kind, protocol := binary.NativeEndian.Uint16(header[4:]), none
	c.withSocket(func(socket int) { protocol, _ = unix.GetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_PROTOCOL) })
	switch protocol {
	case unix.NETLINK_ROUTE:
		object := cmp.Or(routeObjects[kind&^3], "network")
		return change{what: "netlink", path: object}.onlyIf(kind >= unix.RTM_BASE && kind&3 != unix.RTM_GETLINK&3)
	case unix.NETLINK_NETFILTER:
		ipset := kind>>8 == unix.NFNL_SUBSYS_IPSET && slices.Contains(ipsetChanges, kind&0xff)
		// A listing ends with an empty batch.
		second := c.memory(message+uint64(binary.NativeEndian.Uint32(header)), unix.SizeofNlMsghdr)
		batch := kind == unix.NFNL_MSG_BATCH_BEGIN && len(second) == unix.SizeofNlMsghdr && binary.NativeEndian.Uint16(second[4:]) != unix.NFNL_MSG_BATCH_END
		return change{what: "netlink", path: firewall}.onlyIf(batch || ipset)
	}
	return change{}
}

// netlinkRefused peeks at the answer, which the kernel has queued by the end of the call.
func (c call) netlinkRefused() (refused bool) {
	c.withSocket(func(socket int) {
		var answer [unix.SizeofNlMsghdr + 4]byte
		n, _ := unix.Poll([]unix.PollFd{{Fd: int32(socket), Events: unix.POLLIN}}, 0)
		if n > 0 {
			_, _, _ = unix.Recvfrom(socket, answer[:], unix.MSG_PEEK|unix.MSG_DONTWAIT)
		}
		refused = binary.NativeEndian.Uint16(answer[4:]) == unix.NLMSG_ERROR && binary.NativeEndian.Uint32(answer[unix.SizeofNlMsghdr:]) != 0
	})
	return refused
}

// connectionRefused is for a connect that did not wait. It can only know of a refusal that came at once.
func (c call) connectionRefused() (refused bool) {
	c.withSocket(func(socket int) { refused = ready(socket)&unix.POLLERR != 0 })
	return refused
}

func (c call) replaceTable() change {
	level := int32(c.args[1])
	return change{what: "netlink", path: firewall}.onlyIf((level == unix.SOL_IP || level == unix.SOL_IPV6) && c.socketKind() != "")
}

// address words the struct sockaddr in the second argument.
func (c call) address() (family uint16, address string) {
	raw := make([]byte, unix.SizeofSockaddrAny)
	copy(raw, c.memory(c.args[1], int(min(max(uint32(c.args[2]), 1), unix.SizeofSockaddrAny))))
	family, port := binary.NativeEndian.Uint16(raw), binary.BigEndian.Uint16(raw[2:])
	switch {
	case family == unix.AF_INET:
		address = netip.AddrPortFrom(netip.AddrFrom4([4]byte(raw[4:])), port).String()
	case family == unix.AF_INET6:
		address = netip.AddrPortFrom(netip.AddrFrom16([16]byte(raw[8:])), port).String()
	case family == unix.AF_UNIX && raw[2] == 0:
		address = "@" + unix.ByteSliceToString(raw[3:])
	case family == unix.AF_UNIX:
		address = unix.ByteSliceToString(raw[2:])
	}
	return family, address
}

// connect leaves out UDP, where the call sends nothing.
func (c call) connect() change {
	_, address := c.address()
	return change{what: "connect", path: address}.onlyIf(address != "" && !strings.HasPrefix(c.socketKind(), "UDP"))
}

func (c call) bind() change {
	family, name := c.address()
	if family != unix.AF_UNIX || strings.HasPrefix(name, "@") {
		return change{}
	}
	path := c.resolve(c.inProc("cwd"), name, false).path
	return change{what: "create", path: path, fresh: true}.onlyIf(path != "")
}

func makesIPC(kind string, flags int) decoder {
	return decoder{other: func(c call) change {
		made := change{what: "ipc", path: kind}
		if int32(c.args[0]) == unix.IPC_PRIVATE {
			return made
		}
		// With no flags, the same call only looks the key up.
		_, _, errno := unix.Syscall(uintptr(c.number), uintptr(c.args[0]), 0, 0)
		return made.onlyIf(c.args[flags]&unix.IPC_CREAT != 0 && errno == unix.ENOENT)
	}}
}

func removesIPC(kind string, command int) decoder {
	return decoder{
		only:  &argumentTest{command, unix.BPF_JEQ, unix.IPC_RMID},
		other: func(call) change { return change{what: "ipc", path: kind} },
	}
}

// signal names its target by program, since a PID is another in the next run.
func (c call) signal(target int) change {
	if int32(c.args[1]) == 0 {
		return change{}
	}
	if target <= 0 {
		return change{what: "signal", path: "group"}
	}
	status, _ := readStatus(int(c.tid))
	return change{what: "signal", path: Program(readArgs(target))}.onlyIf(target != status.process)
}

func (c call) pidOfDescriptor() int {
	info, _ := os.ReadFile(c.inProc("fdinfo/" + strconv.Itoa(int(int32(c.args[0])))))
	_, rest, _ := strings.Cut(string(info), "\nPid:\t")
	number, _, _ := strings.Cut(rest, "\n")
	pid, _ := strconv.Atoi(number)
	return pid
}
