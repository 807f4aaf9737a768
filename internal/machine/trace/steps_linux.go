package trace

import (
	"fmt"
	"path"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// The kernel's ERESTARTSYS and ERESTARTNOINTR, which only a tracer sees.
	restartIfAsked = 512
	restartAlways  = 513

	// bulkAfter is how many steps in a row a thread must make before its routine
	// calls are taken to succeed. Seeing a result takes five stops in place of one.
	bulkAfter = 200
)

// stepper is what is known of a thread's filtered calls.
//
// The listener hears of a call before it begins. To see it end, the thread is
// interrupted, which takes the call back, and then repeats it under PTRACE_SYSCALL.
type stepper struct {
	// followed means that it stops at calls, and entered that it has begun one in that way.
	followed, entered bool
	// running is that call, if it matters.
	running *attempt

	// streak counts its steps since a call failed, and last is the latest.
	streak int
	last   change
	// assumed means that nobody saw last end, and signalled that a signal came since.
	assumed, signalled bool
}

type attempt struct {
	call
	change
}

// syscallInfo is the kernel's struct ptrace_syscall_info, as it is at the end of a call.
// At the start, result is the call's number.
type syscallInfo struct {
	op     uint8
	_      [23]byte
	result int64
	args   [6]uint64
}

func readSyscall(tid int) (info syscallInfo, _ error) {
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GET_SYSCALL_INFO, uintptr(tid), unsafe.Sizeof(info), uintptr(unsafe.Pointer(&info)), 0, 0)
	if errno != 0 {
		return info, fmt.Errorf("reading a system call: %w", errno)
	}
	return info, nil
}

func (r *run) needsSteps() bool { return r.Steps || r.stepPath != nil }

func (r *run) countsSteps() bool {
	return !r.ended && (r.Steps || r.stepPath != nil && r.record.Landing == nil)
}

// called handles a call that the filter has reported.
func (r *run) called(c call) error {
	task := r.tasks[int(c.tid)]
	if task == nil || !r.WatchFiles && !r.countsSteps() {
		return r.pass(c)
	}
	next := c.change()
	if r.Steps {
		r.steps.noteSync(next.syncs, next.syncsWrites)
	}
	if r.WatchFiles && decoders[c.number].file != nil {
		if err := r.touch(next.path, next.from); err != nil {
			return err
		}
	}
	if next.what == printing {
		if r.inStep() {
			r.expectRelay(int(c.tid), next.path)
		}
		if next.path != r.outputName || !r.inStep() || r.floods(int(c.tid)) {
			return r.pass(c)
		}
	} else if next.what == "" || !r.countsSteps() {
		return r.pass(c)
	}

	// A signal can take a call back even after it was passed.
	repeated := task.assumed && task.signalled && next == task.last
	task.assumed, task.signalled = repeated, false
	switch {
	case repeated:
		return r.pass(c)
	case task.entered:
		task.running = &attempt{c, next}
		if r.decides(next) {
			r.deciding, r.decidingSince = int(c.tid), r.now()
		}
		return r.pass(c)
	case task.inBulk(next) && !r.decides(next):
		passed, err := r.listener.pass(c)
		if passed {
			task.assumed = true
			r.stepped(int(c.tid), next)
		}
		return err
	}
	task.followed = true
	if ptrace(unix.PTRACE_INTERRUPT, int(c.tid), 0) != nil {
		return r.pass(c) // It was killed.
	}
	return nil
}

func (r *run) pass(c call) error {
	_, err := r.listener.pass(c)
	return err
}

func (s *stepper) inBulk(next change) bool {
	nextFolder, _ := path.Split(next.path)
	lastFolder, _ := path.Split(s.last.path)
	return s.streak >= bulkAfter && next.routine && next.what != printing && next != s.last && nextFolder == lastFolder
}

// atCall handles a followed thread at the start or the end of a call.
func (r *run) atCall(tid int) error {
	info, err := readSyscall(tid)
	if err != nil {
		return err
	}
	task := r.tasks[tid]
	if task.entered = info.op == unix.PTRACE_SYSCALL_INFO_ENTRY; task.entered {
		return nil
	}
	ended, restarts := task.running, info.result == -restartIfAsked
	task.running, task.followed = nil, restarts
	if r.deciding == tid {
		r.deciding = 0
	}
	switch {
	case ended == nil || ended.what == printing || restarts:
	case ended.tookEffect(info.result):
		r.stepped(tid, ended.change)
	case info.result < 0:
		task.streak = 0
	}
	return nil
}

func (a attempt) tookEffect(result int64) bool {
	switch {
	case a.what == "connect" && result == -int64(unix.EINPROGRESS):
		return !a.connectionRefused()
	case a.what == "netlink" && result > 0:
		return !a.netlinkRefused()
	}
	return result > 0 || result == 0 && !a.counts
}

func (r *run) stepped(tid int, made change) {
	if !r.countsSteps() {
		return
	}
	task := r.tasks[tid]
	task.streak, task.last = task.streak+1, made
	if r.Steps {
		r.steps.add(Step{Stage: r.transcript.stageName(), Call: made.what, Path: made.path, At: r.now(), Program: task.program})
		switch made.what {
		case "remove":
			r.steps.gone(made.path)
		case "rename":
			r.steps.gone(made.from)
		}
		if made.fresh {
			r.steps.made(made.path)
		}
	}
	r.afterStep(tid, made)
}
