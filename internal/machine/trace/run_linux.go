package trace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"time"

	"golang.org/x/sys/unix"

	"github.com/aftermath-e2e/aftermath/internal/machine/probe"
)

const (
	// SIGCHLD cuts a nap short, unless it came just before. So naps start short,
	// and grow while nothing happens.
	shortestNap = 50 * time.Microsecond
	longestNap  = 10 * time.Millisecond
)

// run is one run of a bootstrap. The kernel ties tracees to one thread, so all
// of it happens on that thread.
type run struct {
	Request
	record     Record
	transcript transcript
	helper     *regexp.Regexp

	output *probe.Pipe
	// outputFile tells the output among a process's descriptors.
	outputFile fs.FileInfo
	outputName string
	buffer     []byte

	began time.Time
	// leader is the command's PID, and so its process group.
	leader int
	ended  bool
	// deadline is when the command is killed or, once it has ended, when the watch ends.
	deadline time.Duration
	nap      time.Duration

	tasks map[int]*task
	// holders counts, for each sighting, the threads that still run its program.
	holders []int
	// relays copy the bootstrap's output from a pipe, as tee does. Held stops wait for them.
	relays    map[int]bool
	held      []stop
	heldSince time.Duration
	// otherPipe is the last one in which a relay was looked for.
	otherPipe string
	// flooding threads run without stops, until a stage begins or the output rests.
	flooding map[int]bool

	// due means that the fault's moment has come, and missed that its stage has gone by.
	due, missed bool
	touched     map[string]string

	listener listener
	steps    *stepLog
	// stepPath is Fault.After's, and matched counts the steps that have matched.
	stepPath *regexp.Regexp
	matched  int
	// deciding is the thread whose call the fault will follow. Other calls wait for it.
	deciding      int
	decidingSince time.Duration
	// turn alternates, so that neither calls nor stops keep the others waiting.
	turn int
}

// Run runs a bootstrap once. Processes that it leaves are let go untouched.
func Run(ctx context.Context, request Request) (Record, error) {
	r := &run{
		Request: request, deadline: request.Limit, buffer: make([]byte, probe.PipeSize), listener: noListener, steps: newStepLog(),
		tasks: map[int]*task{}, relays: map[int]bool{}, flooding: map[int]bool{}, touched: map[string]string{},
	}
	var failures [4]error
	r.transcript.stageLine, failures[0] = compile(request.StageLine)
	r.transcript.errorLine, failures[1] = compile(request.ErrorLine)
	r.helper, failures[2] = compile(request.Helper)
	if request.Fault != nil && request.Fault.After != nil {
		r.stepPath, failures[3] = compile(`^(?:` + request.Fault.After.Path + `)$`)
	}
	if err := errors.Join(failures[:]...); err != nil {
		return Record{}, err
	}

	var err error
	if r.output, err = probe.NewPipe(); err != nil {
		return Record{}, err
	}
	if r.outputFile, err = r.output.Writer.Stat(); err != nil {
		return Record{}, err
	}
	r.outputName = readLink(fmt.Sprint("/proc/self/fd/", r.output.Writer.Fd()))

	// The thread ends with InRoot, and the kernel then detaches every tracee.
	err = probe.InRoot(func() error { return r.watch(ctx) })
	if err != nil && r.leader != 0 && !r.ended {
		r.signalGroup(unix.SIGKILL)
	}
	// On a frozen machine no call must be passed any more.
	if r.listener != noListener && !r.frozen() {
		err = errors.Join(err, r.listener.abandon())
	}
	return r.record, errors.Join(err, r.output.Abandon())
}

func compile(pattern string) (*regexp.Regexp, error) {
	if pattern == "" {
		return nil, nil
	}
	return regexp.Compile(pattern)
}

func (r *run) watch(ctx context.Context) error {
	var digestFailure error
	r.transcript.digests = func() Digests {
		digests, err := digestKept(r.Keep)
		digestFailure = errors.Join(digestFailure, err)
		return digests
	}
	r.record.KeepBefore = r.transcript.digests()

	if err := r.start(); err != nil {
		return err
	}
	for !r.frozen() && (!r.ended || r.now() < r.deadline) {
		if err := errors.Join(ctx.Err(), r.next()); err != nil {
			return err
		}
		if r.transcript.overflowed {
			return fmt.Errorf("stageLine opened more than %d stages; let it match only the lines that open one", maxStages)
		}
		if r.frozen() {
			r.record.Took, r.record.Exit = r.now(), probe.Exit{Code: -1, Signal: "SIGSTOP"}
		} else if !r.ended && !r.record.Overdue && r.now() >= r.deadline {
			r.record.Overdue = true
			r.signalGroup(unix.SIGKILL)
		}
	}

	if err := errors.Join(r.releaseHeld(), r.readOutput()); err != nil {
		return err
	}
	for tid, task := range r.tasks {
		for _, i := range task.ancestors {
			r.record.Sightings[i].Survivors = append(r.record.Sightings[i].Survivors, tid)
		}
	}
	r.transcript.endLine()
	r.record.Output, r.record.ErrorLines, r.record.Stages = r.transcript.output(), r.transcript.errorLines, r.transcript.stages
	r.record.ErrorLinesCut = r.transcript.errorLinesCut
	r.steps.finish(&r.record)
	r.record.KeepAfter = r.transcript.digests()
	return errors.Join(digestFailure, r.listChanges())
}

// next handles one event, or waits a little for one.
func (r *run) next() error {
	if len(r.held) > 0 && r.relaysDrained() {
		return r.releaseHeld()
	}
	calls := r.listener
	if r.deciding != 0 && r.now()-r.decidingSince < relayLimit {
		calls = noListener
	}
	if r.turn++; r.turn%2 == 0 && calls.hasCall() {
		return r.receive()
	}
	var status unix.WaitStatus
	tid, err := unix.Wait4(-1, &status, unix.WALL|unix.WNOHANG, nil)
	if tid > 0 {
		r.nap = 0
	}
	switch {
	case err != nil && !errors.Is(err, unix.ECHILD):
		return os.NewSyscallError("wait4", err)
	case tid > 0 && status.Stopped():
		return r.stopped(stop{tid: tid, status: status})
	case tid > 0:
		return r.exited(tid, status)
	}

	if len(r.held) == 0 {
		if err := r.readOutput(); err != nil {
			return err
		}
	}
	if r.nap == longestNap {
		r.rein()
	}
	r.nap = min(max(2*r.nap, shortestNap), longestNap)
	// Being interrupted is the point. Once the filter has no users, the listener no longer waits.
	if events := await(int(calls), r.nap); events&unix.POLLIN != 0 {
		r.turn = 0
		return r.receive()
	} else if events != 0 {
		await(int(noListener), r.nap)
	}
	return nil
}

func (r *run) receive() error {
	c, received, err := r.listener.receive()
	switch {
	case !received:
		return err
	case r.tasks[int(c.tid)] == nil:
		return r.pass(c)
	}
	r.nap = 0
	return r.stopped(stop{tid: int(c.tid), call: &c})
}

func (r *run) now() time.Duration { return time.Since(r.began) }

// signalGroup is only called before the leader is reaped, so the group is still the command's.
func (r *run) signalGroup(signal unix.Signal) { _ = unix.Kill(-r.leader, signal) }
