// Package trace runs a bootstrap on its machine, records what it does, and
// crashes it at a chosen moment. It does the same for the daemons that run a pod.
// It is part of the probe.
//
// It uses ptrace, for two reasons. A traced process waits after each write and
// each exec until the tracer has looked, so a fault lands in the shortest stage
// however loaded the machine is. And unlike the kernel's process connector,
// ptrace works inside a PID namespace and sees nothing beyond it.
//
// To see steps and changed files, a seccomp filter reports just the calls that
// matter. It reports to a listener and not to the tracer, since daemons keep the
// filter: a listener can be left to another process, and they can be traced again.
package trace

import (
	"path"
	"strings"
	"time"

	"github.com/aftermath-e2e/aftermath/internal/machine/probe"
)

// Request describes one run of a bootstrap. An empty pattern is not looked for.
type Request struct {
	Command probe.Command
	// StageLine makes the run keep in step with its output, until a fault lands.
	StageLine string
	ErrorLine string
	// Helper records each program on the whole machine that starts with a
	// matching command line, whoever starts it.
	Helper string
	// Keep lists files to take digests of.
	Keep []string
	// WatchFiles records which files the command and its descendants change.
	WatchFiles bool
	// Steps records the steps of the command and its descendants.
	Steps bool
	Fault *Fault

	// Limit bounds the run, and ExitLimit what is left of it after a fault. Then
	// the process group is killed.
	Limit, ExitLimit time.Duration
	// Linger is how long to go on watching after the command has ended.
	Linger time.Duration
}

// FaultKind is a way to crash a bootstrap.
type FaultKind string

// The kinds of fault.
const (
	// Term is SIGTERM to the command's process group.
	Term FaultKind = "SIGTERM"
	// Kill is SIGKILL to the command's process group.
	Kill FaultKind = "SIGKILL"
	// Child is SIGKILL to one child, so that the command fails by itself.
	// After a step, that is the process that made it.
	Child FaultKind = "child-killed"
	// Freeze stops every process on the machine but PID 1 and the probe, and ends
	// the record, so that the caller can cut the power.
	Freeze FaultKind = "freeze"
)

// Fault says how and when to crash a run.
type Fault struct {
	Kind FaultKind
	// Stage is the name as printed, and Visit counts the stages of that name from 1.
	Stage string
	Visit int
	At    Moment
	// While, if set, puts the fault off until this helper runs.
	While *Identity
	// After, if set, is the step that the fault follows. Only Kind counts beside it.
	After *StepMatch
}

// StepMatch finds a step of one run in another.
type StepMatch struct {
	Stage string `json:"stage,omitempty"`
	Call  string `json:"call"`
	// Path is a regular expression for the whole of the step's path.
	Path string `json:"path"`
	// Ordinal counts the steps that match, from 1.
	Ordinal int `json:"ordinal"`
}

// Step is a call that changed something that outlives the caller.
type Step struct {
	Stage string `json:"stage,omitempty"`
	// Call is create, write, truncate, mkdir, rename, link, remove, chmod, chown,
	// mount, unmount, netlink, ipc, start, connect or signal.
	Call string `json:"call"`
	// Path is a file's absolute path, which for a rename or a link is the new one.
	// Other calls have a program's name, an address or a kind of object here.
	Path string `json:"path"`
	// Ordinal counts the steps with this Stage, Call and Path, from 1.
	Ordinal int           `json:"ordinal"`
	At      time.Duration `json:"at"`
	// Program is the name of the program that made the call.
	Program string `json:"program"`
	// Syncs counts the syncs that the run has begun by the step's end.
	Syncs int `json:"syncs,omitempty"`
}

// Moment is a place in a stage: the start of a child, or else an output line.
type Moment struct {
	// Program is the child's name, and is empty for a line.
	Program string `json:"program,omitempty"`
	// Count counts that program's starts, or the lines, from 1 within the stage.
	Count int `json:"count"`
}

// Record is what a run did. Its times count from the start of the command.
type Record struct {
	Exit probe.Exit `json:"exit"`
	// Overdue means that it was killed at a limit.
	Overdue bool          `json:"overdue,omitempty"`
	Took    time.Duration `json:"took"`
	// Output is the start and the end of stdout and stderr together.
	Output string `json:"output,omitempty"`
	// ErrorLines are the distinct lines that match ErrorLine. They have colour
	// codes only if the pattern needs them.
	ErrorLines []string `json:"errorLines,omitempty"`
	// ErrorLinesCut means that there were more than ErrorLines can hold.
	ErrorLinesCut bool `json:"errorLinesCut,omitempty"`

	// Steps are in order. Of many writes to one file only the first, one near the
	// middle and the last are here, and very many steps are thinned evenly.
	Steps []Step `json:"steps,omitempty"`
	// StepCount includes the steps that were left out.
	StepCount int `json:"stepCount,omitempty"`
	// Temporary lists paths that the run made and later removed or renamed away, for good.
	Temporary []string `json:"temporary,omitempty"`

	Stages    []Stage    `json:"stages,omitempty"`
	Sightings []Sighting `json:"sightings,omitempty"`
	// Landing is nil if the fault found no moment in its stage, or its step never came.
	Landing *Landing `json:"landing,omitempty"`

	KeepBefore Digests  `json:"keepBefore,omitempty"`
	KeepAfter  Digests  `json:"keepAfter,omitempty"`
	Changes    []Change `json:"changes,omitempty"`
}

// Succeeded reports whether the command exited with 0 by itself.
func (r Record) Succeeded() bool { return r.Exit.Success() && !r.Overdue }

// Ending completes the sentence "the command ...".
func (r Record) Ending() string {
	if r.Overdue {
		return "had to be killed after " + r.Took.Round(time.Second).String()
	}
	return "ended with " + r.Exit.String()
}

// Stage is the stretch from one stage line to the next with another name.
type Stage struct {
	Name  string        `json:"name"`
	Began time.Duration `json:"began"`
	Lines int           `json:"lines"`
	// Instant means that the next stage's line came in the same write.
	Instant  bool    `json:"instant,omitempty"`
	Children []Start `json:"children,omitempty"`
	// Keep is how the kept files were when it began.
	Keep Digests `json:"keep,omitempty"`
}

// Start is the start of a program in the command's process group.
type Start struct {
	Moment
	Args  []string      `json:"args"`
	Began time.Duration `json:"began"`
	// Ended is zero if the process outlived the record.
	Ended time.Duration `json:"ended,omitempty"`
}

// Sighting is the start of a program whose command line matches Request.Helper.
type Sighting struct {
	PID   int           `json:"pid"`
	Args  []string      `json:"args"`
	Began time.Duration `json:"began"`
	// Ended is when it and all its forks had exited or become other programs, or zero.
	Ended time.Duration `json:"ended,omitempty"`
	// Survivors are the threads of it and of its descendants that outlived the record.
	Survivors []int `json:"survivors,omitempty"`
}

// Landing says where a fault was dealt.
type Landing struct {
	At time.Duration `json:"at"`
	// Where completes the sentence "the fault landed ...".
	Where string `json:"where"`
}

// Digests maps the paths of the kept files that exist to digests of their content.
type Digests map[string]string

// Change is a file that is not as it was before a run touched it.
type Change struct {
	Path string `json:"path"`
	// What is created, removed or changed.
	What   string `json:"what"`
	Folder bool   `json:"folder,omitempty"`
}

// Program names the program of a command line.
func Program(args []string) string {
	if len(args) == 0 || args[0] == "" {
		return "?"
	}
	return strings.ToValidUTF8(path.Base(args[0]), "?")
}
