package trace

import (
	"fmt"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/aftermath-e2e/aftermath/internal/machine/probe"
)

const (
	maxChildren  = 200
	maxSightings = 10_000
)

// executed handles a process that has just become another program.
func (r *run) executed(pid int) error {
	if former, err := unix.PtraceGetEventMsg(pid); err == nil && int(former) != pid && r.tasks[int(former)] != nil {
		r.endSighting(r.tasks[int(former)])
		delete(r.tasks, int(former))
	}
	task, args := r.tasks[pid], readArgs(pid)
	r.endSighting(task)
	task.forked = false
	if args == nil {
		return nil
	}
	if r.helper != nil && pid != r.leader && r.helper.MatchString(strings.Join(args, " ")) {
		if len(r.record.Sightings) == maxSightings {
			return fmt.Errorf("helper.process matched more than %d command lines; make it narrower", maxSightings)
		}
		task.sighting, r.holders = new(len(r.record.Sightings)), append(r.holders, 1)
		task.ancestors = append(task.ancestors, *task.sighting)
		r.record.Sightings = append(r.record.Sightings, Sighting{PID: pid, Args: shorten(args), Began: r.now()})
	}
	if task.own {
		task.stepper = stepper{}
		r.stepped(pid, change{what: "start", path: Program(args)})
		task.program = Program(args)
	}
	if !task.own || !r.inStep() {
		return nil
	}

	stdin, toStdout := descriptor(pid, 0), os.SameFile(descriptor(pid, 1), r.outputFile)
	task.prints = pid == r.leader || toStdout || os.SameFile(descriptor(pid, 2), r.outputFile)
	delete(r.relays, pid)
	if toStdout && stdin != nil && stdin.Mode().Type() == fs.ModeNamedPipe {
		r.relays[pid] = true
	}
	if group, err := unix.Getpgid(pid); err == nil && group == r.leader && pid != r.leader {
		r.childStarted(pid, args)
	}
	return nil
}

func (r *run) childStarted(pid int, args []string) {
	r.transcript.fixName()
	stage := r.transcript.current()
	if stage == nil || len(stage.Children) == maxChildren {
		return
	}
	moment := Moment{Program: Program(args), Count: 1}
	for _, earlier := range stage.Children {
		if earlier.Program == moment.Program {
			moment.Count++
		}
	}
	task := r.tasks[pid]
	task.starts = append(task.starts, startIndex{len(r.transcript.stages) - 1, len(stage.Children)})
	stage.Children = append(stage.Children, Start{Moment: moment, Args: shorten(args), Began: r.now()})
	r.afterStart(pid, moment, args)
}

func (r *run) endSighting(task *task) {
	if task.sighting == nil {
		return
	}
	if r.holders[*task.sighting]--; r.holders[*task.sighting] == 0 {
		r.record.Sightings[*task.sighting].Ended = r.now()
	}
	task.sighting = nil
}

func (r *run) exited(tid int, status unix.WaitStatus) error {
	if task := r.tasks[tid]; task != nil {
		r.endSighting(task)
		for _, start := range task.starts {
			r.transcript.stages[start.stage].Children[start.child].Ended = r.now()
		}
	}
	delete(r.tasks, tid)
	delete(r.flooding, tid)
	delete(r.relays, tid)
	if r.deciding == tid {
		r.deciding = 0
	}
	if tid != r.leader || r.ended {
		return nil
	}

	r.ended, r.record.Took, r.deadline = true, r.now(), r.now()+r.Linger
	r.record.Exit = probe.Exit{Code: status.ExitStatus()}
	if status.Signaled() {
		r.record.Exit.Signal = probe.Signal(unix.SignalName(status.Signal()))
	}
	return r.readOutput()
}
