package residue_test

import (
	"runtime"
	"testing"
	"unsafe"

	. "github.com/onsi/gomega"
	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
)

func callBPF[T any](command uintptr, argument *T) (int, error) {
	result, _, errno := unix.Syscall(unix.SYS_BPF, command, uintptr(unsafe.Pointer(argument)), unsafe.Sizeof(*argument))
	if errno != 0 {
		return 0, errno
	}
	return int(result), nil
}

// loadProgram loads one that returns 2: in XDP, "pass".
func loadProgram(m machine, kind uint32) int {
	code, licence := &[16]byte{0: 0xb7, 4: 2, 8: 0x95}, &[1]byte{}
	var pinner runtime.Pinner
	defer pinner.Unpin()
	pinner.Pin(code)
	pinner.Pin(licence)
	program, err := callBPF(unix.BPF_PROG_LOAD, &struct {
		kind, count   uint32
		code, licence uint64
		_             [3]uint64
		name          [16]byte
	}{kind: kind, count: 2, code: uint64(uintptr(unsafe.Pointer(code))), licence: uint64(uintptr(unsafe.Pointer(licence))), name: [16]byte{'a', 'p', 'p'}})
	m.Expect(err).NotTo(HaveOccurred())
	m.t.Cleanup(func() { _ = unix.Close(program) })
	return program
}

func TestProgramsOnALinkAreFound(t *testing.T) {
	m := newMachine(t)
	m.run(withLink)
	before := m.look(tables)
	xdp, classifier := loadProgram(m, unix.BPF_PROG_TYPE_XDP), loadProgram(m, unix.BPF_PROG_TYPE_SCHED_CLS)
	want := []string{`bpf program "app" \(tag \w{16}\) on v0 xdp`}
	m.Expect(m.Inside(func() error {
		link, err := netlink.LinkByName("v0")
		if err != nil {
			return err
		}
		attachment := [4]uint32{uint32(link.Attrs().Index), uint32(classifier), unix.BPF_TCX_EGRESS}
		if _, err := callBPF(unix.BPF_PROG_ATTACH, &attachment); err == nil { // Since Linux 6.6.
			want = append(want, `bpf program "app" \(tag \w{16}\) on v0 tcx egress`)
		}
		return netlink.LinkSetXdpFd(link, xdp)
	})).To(Succeed())
	m.Expect(residue.Diff(before, m.look(tables)).Items()).To(lines(want...))
}
