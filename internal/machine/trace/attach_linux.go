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
	if r.Fault != nil && r.Fault.Kind == Freeze {
		if err := requireScratchMachine(); err != nil {
			return err
		}
	}
	start := r.startStopped
	if r.needsSteps() || r.WatchFiles {
		start = r.startFiltered
	}
	if err := errors.Join(start(), r.output.Writer.Close()); err != nil {
		return err
	}
	r.began = time.Now()
	if r.helper != nil || r.StageLine != "" || r.listener != noListener {
		if err := ptrace(unix.PTRACE_SEIZE, r.leader, traceOptions); err != nil {
			return err
		}
		r.tasks[r.leader] = &task{own: true, prints: true, program: Program(readArgs(r.leader))}
	}
	return unix.Kill(r.leader, unix.SIGCONT)
}

// startStopped leaves the command before its first instruction, and not traced. Only a seized
// tracee can be stopped and continued by others as usual, and to be seized it must be let go first.
func (r *run) startStopped() (err error) {
	if r.leader, err = probe.StartTraced(r.Command, r.output.Writer); err != nil {
		return err
	}
	if _, err := unix.Wait4(r.leader, nil, unix.WALL, nil); err != nil {
		return os.NewSyscallError("wait4", err)
	}
	if err := ptrace(unix.PTRACE_DETACH, r.leader, uintptr(unix.SIGSTOP)); err != nil {
		return err
	}
	_, err = unix.Wait4(r.leader, nil, unix.WALL|unix.WUNTRACED, nil)
	return os.NewSyscallError("wait4", err)
}

// startFiltered is startStopped from a thread of its own, from which the command inherits the filter.
func (r *run) startFiltered() error {
	// A child that cannot exec says so with a write, while the Go runtime may stand
	// still for it. So see first, with no filter, that the command can start.
	if err := r.startStopped(); err != nil {
		return err
	}
	r.signalGroup(unix.SIGKILL)
	if _, err := unix.Wait4(r.leader, nil, unix.WALL, nil); err != nil {
		return os.NewSyscallError("wait4", err)
	}
	r.leader = 0

	listening, started := make(chan listener, 1), make(chan error, 1)
	go func() {
		defer close(listening)
		started <- probe.InRoot(func() error {
			l, err := filterThread(filterProgram(!r.needsSteps() && r.StageLine == ""))
			if err != nil {
				return err
			}
			listening <- l
			return r.startStopped()
		})
	}()
	l, listens := <-listening
	if !listens {
		return <-started
	}
	r.listener = l
	return errors.Join(l.passAll(shortestNap, func() bool { return len(started) > 0 }), <-started)
}

func requireScratchMachine() error {
	namespace, err := os.Readlink("/proc/self/ns/pid")
	if namespace == hostPIDNamespace {
		return errors.New("this is no scratch machine: it has no PID namespace of its own")
	}
	return err
}

// seizeMachine traces every thread but the probe's, since a helper may be started
// by a daemon such as containerd. It goes round until it finds no new one.
func (r *run) seizeMachine() error {
	if err := requireScratchMachine(); err != nil {
		return err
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
