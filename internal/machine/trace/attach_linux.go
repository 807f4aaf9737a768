package trace

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/aftermath-e2e/aftermath/internal/machine/probe"
)

const (
	traceOptions = unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORK | unix.PTRACE_O_TRACECLONE |
		unix.PTRACE_O_TRACEEXEC | unix.PTRACE_O_TRACESYSGOOD
	// hostPIDNamespace is the name that the kernel gives its first one.
	hostPIDNamespace = "pid:[4026531836]"
)

func (r *run) start() error {
	if r.helper != nil {
		if err := r.seizeMachine(); err != nil {
			return fmt.Errorf("watching the machine's processes: %w", err)
		}
	}
	var err error
	if r.leader, err = probe.StartTraced(r.Command, r.output.Writer); err != nil {
		return err
	}
	if err := r.output.Writer.Close(); err != nil {
		return err
	}
	r.began = time.Now()
	if _, err := unix.Wait4(r.leader, nil, unix.WALL, nil); err != nil {
		return os.NewSyscallError("wait4", err)
	}
	if r.helper == nil && r.StageLine == "" && !r.WatchFiles {
		return ptrace(unix.PTRACE_DETACH, r.leader, 0)
	}

	// Only a seized tracee can be stopped and continued by others as usual, and
	// to be seized it must be let go first.
	if err := ptrace(unix.PTRACE_DETACH, r.leader, uintptr(unix.SIGSTOP)); err != nil {
		return err
	}
	if _, err := unix.Wait4(r.leader, nil, unix.WALL|unix.WUNTRACED, nil); err != nil {
		return os.NewSyscallError("wait4", err)
	}
	if err := ptrace(unix.PTRACE_SEIZE, r.leader, traceOptions); err != nil {
		return err
	}
	r.tasks[r.leader] = &task{own: true, prints: true}
	return unix.Kill(r.leader, unix.SIGCONT)
}

// seizeMachine traces every thread but the probe's, since a helper may be started
// by a daemon such as containerd. It goes round until it finds no new one.
func (r *run) seizeMachine() error {
	namespace, err := os.Readlink("/proc/self/ns/pid")
	if err != nil {
		return err
	}
	if namespace == hostPIDNamespace {
		return errors.New("this is no scratch machine: it has no PID namespace of its own")
	}
	for found := true; found; {
		found = false
		threads, err := filepath.Glob("/proc/[0-9]*/task/*")
		if err != nil {
			return err
		}
		for _, thread := range threads {
			tid, err := strconv.Atoi(filepath.Base(thread))
			if err != nil {
				return err
			}
			if r.tasks[tid] != nil || filepath.Dir(thread) == fmt.Sprintf("/proc/%d/task", os.Getpid()) {
				continue
			}
			if err := seize(tid); err != nil {
				return err
			}
			r.tasks[tid], found = &task{}, true
		}
	}
	return nil
}

func seize(tid int) error {
	err := ptrace(unix.PTRACE_SEIZE, tid, traceOptions)
	if err == nil {
		return nil
	}
	// It has ended, or was born to a thread that is seized already.
	if status, alive := readStatus(tid); !alive || status.tracer == unix.Gettid() {
		return nil
	}
	return fmt.Errorf("thread %d: %w (kernel.yama.ptrace_scope must be below 3, and no debugger attached)", tid, err)
}

func ptrace(request, tid int, data uintptr) error {
	if _, _, errno := unix.Syscall6(unix.SYS_PTRACE, uintptr(request), uintptr(tid), 0, data, 0, 0); errno != 0 {
		return os.NewSyscallError("ptrace", errno)
	}
	return nil
}
