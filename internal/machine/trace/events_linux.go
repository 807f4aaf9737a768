package trace

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

const (
	syscallStop = unix.SIGTRAP | 0x80
	// relayLimit is how long a relay may stay busy before it is taken for something else.
	relayLimit = 2 * time.Second
	// floodSize is how much a thread may print before it is let run without stops.
	// Stopping at each write of a gigabyte would take minutes.
	floodSize = 4 << 20
)

// task is a traced thread.
type task struct {
	// own means that it descends from the command, and prints that it can write to its output.
	own, prints bool
	// forked means that it is a process which has not started a program of its own.
	forked bool
	// printed counts its output since the last call to rein.
	printed int64
	// starts and sighting are where its end is to be recorded.
	starts   []startIndex
	sighting *int
	// ancestors are the sightings that it is, or descends from.
	ancestors []int
	program   string
	stepper
}

type startIndex struct{ stage, child int }

// stop is a thread that stands still until it is resumed.
type stop struct {
	tid    int
	status unix.WaitStatus
	// call is set if it waits for the listener, and not for the tracer.
	call *call
}

func (s stop) event() int { return int(s.status >> 16) }

func (r *run) task(tid int) *task {
	if r.tasks[tid] == nil {
		status, _ := readStatus(tid)
		maker := r.tasks[status.process]
		if status.process == tid {
			maker = r.tasks[status.parent]
		}
		born := &task{forked: status.process == tid && tid != r.leader}
		if maker != nil {
			born.own, born.prints, born.sighting = maker.own, maker.prints, maker.sighting
			born.ancestors, born.program = slices.Clip(maker.ancestors), maker.program
		}
		// A helper that daemonises lives on in its child.
		if born.sighting != nil {
			r.holders[*born.sighting]++
		}
		r.tasks[tid] = born
	}
	return r.tasks[tid]
}

// inStep reports whether the output is still followed write by write.
func (r *run) inStep() bool {
	return r.StageLine != "" && r.record.Landing == nil && !r.missed && !r.ended
}

// stopped holds a stop back while a line may be on its way through a relay.
func (r *run) stopped(s stop) error {
	if len(r.relays) > 0 && r.inStep() && r.task(s.tid).own && !r.relays[s.tid] {
		if len(r.held) == 0 {
			r.heldSince = r.now()
		}
		r.held = append(r.held, s)
		return nil
	}
	return r.handle(s)
}

func (r *run) releaseHeld() error {
	held := r.held
	r.held = nil
	for _, s := range held {
		// One that was killed meanwhile is forgotten already.
		if r.tasks[s.tid] != nil && !r.frozen() {
			if err := r.handle(s); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *run) handle(s stop) error {
	task := r.task(s.tid)
	// A write to the output is followed to its end, so at a call only a flood can be unread.
	if task.own && (s.call == nil || len(r.flooding) > 0) {
		known := r.transcript.size
		if err := r.readOutput(); err != nil {
			return err
		}
		// Beside a flood, the output could be anybody's.
		if len(r.flooding) == 0 {
			task.printed += r.transcript.size - known
		}
	}
	if s.call != nil {
		return r.called(*s.call)
	}

	request, deliver := unix.PTRACE_CONT, unix.Signal(0)
	var err error
	switch signal := s.status.StopSignal(); {
	case signal == syscallStop:
		if task.followed {
			err = r.atCall(s.tid)
		} else if len(r.relays) == 0 && r.inStep() {
			// With no filter, any call may be a write.
			r.expectRelay(s.tid, readLink(fmt.Sprintf("/proc/%d/fd/1", s.tid)))
		}
	case s.event() == 0:
		deliver, task.signalled = signal, true
		if task.own && r.listener != noListener {
			hideInterruption(s.tid)
		}
	case s.event() == unix.PTRACE_EVENT_EXEC:
		err = r.executed(s.tid)
	case s.event() == unix.PTRACE_EVENT_STOP:
		if signal != unix.SIGTRAP {
			request = unix.PTRACE_LISTEN
		}
	default:
		// A fork. Learn whose the child is now, while its parent cannot exit.
		r.otherPipe = "" // The child may be its reader.
		if child, err := unix.PtraceGetEventMsg(s.tid); err == nil {
			if _, alive := readStatus(int(child)); alive {
				r.task(int(child))
			}
		}
	}
	if r.frozen() {
		return nil
	}
	// With no filter to report a thread's writes, it must stop at every call.
	if request == unix.PTRACE_CONT && (task.followed || r.listener == noListener && task.own && task.prints && r.inStep() && !r.floods(s.tid)) {
		request = unix.PTRACE_SYSCALL
	}
	if err == nil {
		err = ptrace(request, s.tid, uintptr(deliver))
	}
	// SIGKILL ends a thread even while it stands still.
	if errors.Is(err, unix.ESRCH) {
		return nil
	}
	return err
}
