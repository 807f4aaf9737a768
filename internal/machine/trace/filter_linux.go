package trace

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/aftermath-e2e/aftermath/internal/machine/probe"
)

// PassSubcommand is the subcommand that must call PassCalls.
const PassSubcommand = "pass-calls"

// Offsets in the kernel's struct seccomp_data.
const (
	numberOffset       = 0
	architectureOffset = 4
	argumentsOffset    = 16
)

// listener is where a seccomp filter reports calls. Each waits until it is passed.
type listener int

const noListener listener = -1

// filterProgram reports the calls on files, or all that have a decoder. It lets those of another ABI go by.
func filterProgram(filesOnly bool) []unix.SockFilter {
	load := func(offset int) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: uint32(offset)}
	}
	skipUnless := func(jump uint16, value uint32, skipped int) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | jump | unix.BPF_K, K: value, Jf: uint8(skipped)}
	}
	allow := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW}
	report := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_USER_NOTIF}

	program := []unix.SockFilter{
		load(architectureOffset), {Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: nativeArchitecture, Jt: 1}, allow, load(numberOffset),
	}
	for _, number := range slices.Sorted(maps.Keys(decoders)) {
		d, verdict := decoders[number], []unix.SockFilter{report}
		if filesOnly && d.file == nil {
			continue
		}
		if d.only != nil {
			verdict = []unix.SockFilter{load(argumentsOffset + 8*d.only.index), skipUnless(d.only.jump, d.only.value, 1), report, allow}
		}
		program = append(append(program, skipUnless(unix.BPF_JEQ, uint32(number), len(verdict))), verdict...)
	}
	return append(program, allow)
}

// filterThread puts a filter on the calling thread, and so on all that it starts, for good.
func filterThread(program []unix.SockFilter) (listener, error) {
	header := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	// The filter is no sandbox, so it should not turn on the slow defences of one.
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&header)))
	if errno != 0 {
		return noListener, fmt.Errorf("setting a seccomp filter, which needs Linux 5.8, root, and no other seccomp listener around the machine: %w", errno)
	}
	// Caller and listener take turns on one core, which is several times faster. Linux before 6.6 cannot.
	_ = unix.IoctlSetInt(int(fd), unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	return listener(fd), nil
}

func ready(fd int) (events int16) { return await(fd, 0) }

// await ends early at a signal. A negative descriptor is never ready.
func await(fd int, limit time.Duration) (events int16) {
	polled, timeout := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, unix.NsecToTimespec(int64(limit))
	_, _ = unix.Ppoll(polled, &timeout, nil)
	return polled[0].Revents
}

func (l listener) hasCall() bool { return l != noListener && ready(int(l))&unix.POLLIN != 0 }

// receive is for when a call is there. A signal may have taken it back since.
func (l listener) receive() (c call, received bool, err error) {
	received, err = l.control(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&c))
	return c, received, err
}

// pass lets a call go on, unless a signal has taken it back.
func (l listener) pass(c call) (passed bool, err error) {
	answer := struct {
		id    uint64
		_     [12]byte
		flags uint32
	}{id: c.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
	return l.control(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&answer))
}

func (l listener) control(request uintptr, data unsafe.Pointer) (done bool, err error) {
	for {
		switch _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(l), request, uintptr(data)); errno {
		case unix.EINTR:
		case 0, unix.ENOENT:
			return errno == 0, nil
		default:
			return false, os.NewSyscallError("seccomp listener", errno)
		}
	}
}

// passAll passes every call until no thread has the filter, or until done says so.
func (l listener) passAll(poll time.Duration, done func() bool) error {
	for !done() {
		events := await(int(l), poll)
		if events&unix.POLLIN == 0 {
			if events&(unix.POLLHUP|unix.POLLNVAL) != 0 {
				break
			}
			continue
		}
		c, received, err := l.receive()
		if received {
			_, err = l.pass(c)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// abandon leaves the listener to a probe that lingers, if daemons have the
// filter. With no listener their calls would fail.
func (l listener) abandon() error {
	file := os.NewFile(uintptr(l), "listener")
	if ready(int(l))&unix.POLLHUP != 0 {
		return file.Close()
	}
	return errors.Join(probe.Linger(PassSubcommand, file), file.Close())
}

// PassCalls serves the listener on stdin until the last process with its filter has ended.
func PassCalls() error {
	return listener(unix.Stdin).passAll(time.Hour, func() bool { return false })
}
