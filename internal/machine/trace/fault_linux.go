package trace

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// inFaultStage reports whether the fault may land now. Once its stage has gone
// by, the run is of no use, and is ended.
func (r *run) inFaultStage() bool {
	if r.Fault == nil || r.Fault.After != nil || !r.inStep() {
		return false
	}
	index, last := r.transcript.find(r.Fault.Stage, r.Fault.Visit), len(r.transcript.stages)-1
	if index >= 0 && index < last && !r.transcript.opened {
		r.missed = true
		r.signalGroup(unix.SIGKILL)
	}
	return index >= 0 && index == last
}

func (r *run) afterOutput() {
	if !r.inFaultStage() || r.Fault.Kind == Child {
		return
	}
	lines := r.transcript.current().Lines
	r.due = r.due || r.Fault.At.Program == "" && lines >= r.Fault.At.Count
	r.deal(-r.leader, fmt.Sprintf("after line %d of the stage", lines))
}

func (r *run) afterStart(pid int, moment Moment, args []string) {
	if !r.inFaultStage() {
		return
	}
	r.due = r.due || moment == r.Fault.At
	target := -r.leader
	if r.Fault.Kind == Child {
		target = pid
	}
	r.deal(target, fmt.Sprintf("as it started %.200q", strings.Join(args, " ")))
}

// deal sends the signal if it is due. Whoever printed the line or started the
// program still stands still, so the stage cannot have ended.
func (r *run) deal(target int, where string) {
	if !r.due || r.Fault.After == nil && r.Fault.While != nil && !r.helperRuns() {
		return
	}
	var err error
	switch r.Fault.Kind {
	case Freeze:
		err = freezeMachine()
	case Term:
		err = unix.Kill(target, unix.SIGTERM)
	default:
		err = unix.Kill(target, unix.SIGKILL)
	}
	if err == nil {
		r.record.Landing, r.deadline = &Landing{At: r.now(), Where: where}, r.now()+r.ExitLimit
	}
}

// freezeMachine spares PID 1, the probe, and those that wait to report the probe's end.
func freezeMachine() error {
	err := unix.Kill(-1, unix.SIGSTOP)
	for pid := unix.Getppid(); pid > 1 && err == nil; {
		status, _ := readStatus(pid)
		pid, err = status.parent, unix.Kill(pid, unix.SIGCONT)
	}
	return err
}

func (r *run) frozen() bool { return r.record.Landing != nil && r.Fault.Kind == Freeze }

func (r *run) matches(step change) bool {
	return r.stepPath != nil && r.record.Landing == nil && step.what == r.Fault.After.Call &&
		r.transcript.stageName() == r.Fault.After.Stage && r.stepPath.MatchString(step.path)
}

// decides reports whether the fault is to follow this change.
func (r *run) decides(next change) bool {
	return r.stepPath != nil && r.matched+1 == r.Fault.After.Ordinal && r.matches(next)
}

func (r *run) afterStep(tid int, step change) {
	if !r.matches(step) {
		return
	}
	if r.matched++; r.matched != r.Fault.After.Ordinal {
		return
	}
	target := -r.leader
	if status, alive := readStatus(tid); r.Fault.Kind == Child && alive && status.process != r.leader {
		target = status.process
	}
	r.due = true
	r.deal(target, fmt.Sprintf("after %s %s", step.what, step.path))
}

func (r *run) helperRuns() bool {
	return slices.ContainsFunc(r.record.Sightings, func(s Sighting) bool {
		return s.Ended == 0 && r.Fault.While.Is(r.helper, s.Args)
	})
}
