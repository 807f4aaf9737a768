package trace

import "golang.org/x/sys/unix"

const nativeArchitecture = unix.AUDIT_ARCH_X86_64

// olderCalls are those that newer architectures never had.
var olderCalls = map[int32]decoder{
	unix.SYS_OPEN:    opens(named(0), 1),
	unix.SYS_CREAT:   {file: func(c call) change { return c.open(named(0), unix.O_CREAT|unix.O_TRUNC) }},
	unix.SYS_MKDIR:   makes("mkdir", named(0)),
	unix.SYS_MKNOD:   makes("create", named(0)),
	unix.SYS_SYMLINK: makes("link", named(1)),
	unix.SYS_LINK:    makes("link", named(1)),
	unix.SYS_RMDIR:   removes(named(0)),
	unix.SYS_UNLINK:  removes(named(0)),
	unix.SYS_RENAME:  renames(named(0), named(1)),
	unix.SYS_CHMOD:   setsMode(named(0).followed(), 1),
	unix.SYS_CHOWN:   setsOwner(named(0).followed(), 1),
	unix.SYS_LCHOWN:  setsOwner(named(0), 1),
}

// hideInterruption has the kernel repeat a call that a signal met while it waited
// for the listener. Else mkdir or kill could fail with EINTR, which nobody expects.
func hideInterruption(tid int) {
	var registers unix.PtraceRegs
	if unix.PtraceGetRegs(tid, &registers) != nil || int64(registers.Rax) != -restartIfAsked {
		return
	}
	c := call{tid: int32(tid), number: int32(registers.Orig_rax), args: [6]uint64{
		registers.Rdi, registers.Rsi, registers.Rdx, registers.R10, registers.R8, registers.R9,
	}}
	const userCode64 = 0x33
	if registers.Cs == userCode64 && c.neverWaits() {
		always := int64(-restartAlways)
		registers.Rax = uint64(always)
		_ = unix.PtraceSetRegs(tid, &registers) // It may have been killed.
	}
}
