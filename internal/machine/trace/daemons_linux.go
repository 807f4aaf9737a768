package trace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/aftermath-e2e/aftermath/internal/machine/probe"
)

var (
	// containerStarters are let go at their start, since what they do next is the container's.
	containerStarters = []string{"runc", "crun"}
	starterVerbs      = []string{"create", "start", "kill", "delete", "exec", "ps", "state"}
	// frequentCalls are no steps, and too many to decode.
	frequentCalls = []int32{unix.SYS_WRITE, unix.SYS_PWRITE64, unix.SYS_WRITEV, unix.SYS_SPLICE, unix.SYS_CONNECT}
)

// follower stops a daemon at every call, since no filter can be put on a running process.
type follower struct {
	Following
	// mutex is held while a stop is handled, so that none is left half done at the end.
	mutex     sync.Mutex
	log       daemonLog
	landed    bool
	processes map[int]*worker
	threads   map[int]*workerThread
}

// worker is a daemon, or a process that works for one.
type worker struct {
	pid, daemonPID int
	daemon         Daemon
	helper         string
}

type workerThread struct {
	*worker
	running *attempt
}

// Follow returns once the fault has landed or ctx has ended. The caller must
// then exit, which is what lets the daemons go.
func Follow(ctx context.Context, request Following, attached func()) (Followed, error) {
	f := &follower{
		Following: request, processes: map[int]*worker{}, threads: map[int]*workerThread{},
		log: daemonLog{aliases: request.Aliases, counts: map[DaemonStep]int{}, seen: map[DaemonStep]bool{}},
	}
	ctx, cancel := context.WithTimeout(ctx, request.Limit)
	defer cancel()
	ended := make(chan error, 1)
	go func() {
		ended <- probe.InRoot(func() error {
			err := f.attach()
			if err == nil {
				attached()
			}
			for err == nil && !f.landed {
				err = f.next()
			}
			return err
		})
	}()
	var err error
	select {
	case err = <-ended:
	case <-ctx.Done():
	}
	f.mutex.Lock()
	return Followed{Steps: f.log.steps, Landed: f.landed}, err
}

// attach goes round until it finds no new thread.
func (f *follower) attach() error {
	for daemon, pid := range f.PIDs {
		f.processes[pid] = &worker{pid: pid, daemonPID: pid, daemon: daemon}
		for found := true; found; {
			found = false
			threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*", pid)) // The pattern is valid.
			if len(threads) == 0 {
				return fmt.Errorf("the %s (pid %d) has ended", daemon, pid)
			}
			for _, thread := range threads {
				tid, _ := strconv.Atoi(filepath.Base(thread))
				if f.threads[tid] != nil {
					continue
				}
				if err := seize(tid); err != nil {
					return err
				}
				f.threads[tid], found = &workerThread{worker: f.processes[pid]}, true
				_ = ptrace(unix.PTRACE_INTERRUPT, tid, 0) // It may have ended.
			}
		}
	}
	return nil
}

func (f *follower) next() error {
	// Taking the stop would drop its signal, were the follower to end just then.
	if err := unix.Waitid(unix.P_ALL, 0, new(unix.Siginfo), unix.WEXITED|unix.WALL|unix.WNOWAIT, nil); err != nil && !errors.Is(err, unix.EINTR) {
		return os.NewSyscallError("waitid", err)
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	var status unix.WaitStatus
	tid, err := unix.Wait4(-1, &status, unix.WALL|unix.WNOHANG, nil)
	switch {
	case tid <= 0:
		return os.NewSyscallError("wait4", err)
	case !status.Stopped():
		f.forget(tid)
		return nil
	}
	// SIGKILL ends a thread even while it stands still.
	if err := f.handle(stop{tid: tid, status: status}); !errors.Is(err, unix.ESRCH) {
		return err
	}
	return nil
}

func (f *follower) forget(tid int) {
	delete(f.threads, tid)
	delete(f.processes, tid)
}

// thread is nil for one whose maker has gone before it was seen.
func (f *follower) thread(tid int) *workerThread {
	if f.threads[tid] == nil {
		status, _ := readStatus(tid)
		if maker := f.processes[status.parent]; f.processes[status.process] == nil && maker != nil {
			f.processes[status.process] = &worker{pid: status.process, daemonPID: maker.daemonPID, daemon: maker.daemon, helper: maker.helper}
		}
		if process := f.processes[status.process]; process != nil {
			f.threads[tid] = &workerThread{worker: process}
		}
	}
	return f.threads[tid]
}

func (f *follower) handle(s stop) (err error) {
	request, deliver := unix.PTRACE_SYSCALL, unix.Signal(0)
	switch thread, signal := f.thread(s.tid), s.status.StopSignal(); {
	case thread == nil:
		request = unix.PTRACE_DETACH
	case signal == syscallStop:
		err = f.atCall(s.tid, thread)
	case s.event() == 0:
		deliver = signal
	case s.event() == unix.PTRACE_EVENT_STOP && signal != unix.SIGTRAP:
		request = unix.PTRACE_LISTEN
	case s.event() == unix.PTRACE_EVENT_EXEC:
		var follow bool
		if follow, err = f.executed(thread); !follow {
			request = unix.PTRACE_DETACH
			f.forget(s.tid)
		}
	}
	if err != nil || f.landed {
		return err
	}
	return ptrace(request, s.tid, uintptr(deliver))
}

func (f *follower) atCall(tid int, thread *workerThread) error {
	info, err := readSyscall(tid)
	if err != nil {
		return err
	}
	ended := thread.running
	thread.running = nil
	if info.op == unix.PTRACE_SYSCALL_INFO_ENTRY {
		c := call{tid: int32(tid), number: int32(info.result), args: info.args}
		if next := c.daemonChange(); next.what != "" && next.what != printing && next.what != "write" {
			thread.running = &attempt{c, next}
		}
	} else if ended != nil && ended.tookEffect(info.result) {
		return f.stepped(thread.worker, ended.what, ended.path)
	}
	return nil
}

func (c call) daemonChange() change {
	d, decoded := decoders[c.number]
	switch {
	case !decoded || slices.Contains(frequentCalls, c.number) || !d.only.holds(c):
		return change{}
	case c.number == unix.SYS_FSYNC || c.number == unix.SYS_FDATASYNC:
		synced := c.find(opened(0)).path
		return change{what: "sync", path: synced}.onlyIf(synced != "")
	}
	return c.change()
}

// holds is what the filter would find.
func (t *argumentTest) holds(c call) bool {
	if t == nil {
		return true
	}
	argument := uint32(c.args[t.index])
	return t.jump == unix.BPF_JSET && argument&t.value != 0 || t.jump == unix.BPF_JEQ && argument == t.value
}

func (f *follower) executed(thread *workerThread) (follow bool, err error) {
	args := readArgs(thread.pid)
	program := Program(args)
	isShim := strings.HasPrefix(program, "containerd-shim") || program == "conmon"
	follow = isShim || thread.daemon != Shim && !slices.Contains(containerStarters, program)
	name := program
	if i := slices.IndexFunc(args, func(arg string) bool { return slices.Contains(starterVerbs, arg) }); i > 0 && (isShim || !follow) {
		name += " " + args[i]
	}
	err = f.stepped(thread.worker, "start", name)
	if thread.running, thread.helper = nil, program; isShim {
		thread.daemon, thread.daemonPID, thread.helper = Shim, thread.pid, ""
	}
	return follow, err
}

func (f *follower) stepped(by *worker, what, path string) error {
	step, isStep := f.log.add(DaemonStep{Daemon: by.daemon, Helper: by.helper, Call: what, Path: strings.ToValidUTF8(path, "?")})
	if !isStep || f.After == nil || step != *f.After {
		return nil
	}
	if f.Victim == "" {
		for pid := range f.processes {
			_ = unix.Kill(pid, unix.SIGSTOP) // It may have ended.
		}
		f.landed = true
		return nil
	}
	victim := f.PIDs[f.Victim]
	if f.Victim == by.daemon {
		victim = by.daemonPID
	}
	if victim <= 1 {
		return fmt.Errorf("there is no %s to kill", f.Victim)
	}
	err := unix.Kill(victim, unix.SIGKILL)
	f.landed = err == nil
	return os.NewSyscallError("kill", err)
}
