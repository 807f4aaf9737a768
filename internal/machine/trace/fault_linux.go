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
	if r.Fault == nil || !r.inStep() {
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
	if !r.due || r.Fault.While != nil && !r.helperRuns() {
		return
	}
	signal := unix.SIGKILL
	if r.Fault.Kind == Term {
		signal, r.deadline = unix.SIGTERM, r.now()+r.ExitLimit
	}
	if unix.Kill(target, signal) == nil {
		r.record.Landing = &Landing{At: r.now(), Where: where}
	}
}

func (r *run) helperRuns() bool {
	return slices.ContainsFunc(r.record.Sightings, func(s Sighting) bool {
		return s.Ended == 0 && r.Fault.While.Is(r.helper, s.Args)
	})
}
