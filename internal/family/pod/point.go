package pod

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
	"github.com/aftermath-e2e/aftermath/internal/report"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
)

// The stages of a pod's life.
const (
	Start = "start"
	Run   = "run"
	End   = "end"
)

var stages = []string{Start, Run, End}

const (
	// reset is a reboot without warning, of a node whose disk the suite cannot stop.
	reset  = "reset"
	killed = "-killed"

	// The suite's own steps, before a fault of the stage Run.
	deleteClaim = "delete claim"
	syncDisk    = "sync"

	defaultMaxPoints = 100
)

// Faults are those that a point's name can have.
var Faults = []string{
	string(trace.Kubelet) + killed, string(trace.Runtime) + killed, string(trace.Shim) + killed, sweep.PowerCut, sweep.PowerCutKeepingNames, reset,
}

// Point is a fault while the pod runs, or after a step of its start or its end.
type Point struct {
	sweep.Point
	// After is nil in the stage Run.
	After *trace.DaemonStep
	// Victim is empty for a power cut.
	Victim trace.Daemon
}

// stopsDisk reports whether its node must be a proxy.PowerCutter.
func (p Point) stopsDisk() bool { return p.Victim == "" && p.Fault != reset }

func newPoint(stage, fault, step string, traits ...string) sweep.Point {
	return sweep.Point{Point: report.Point{Stage: stage, Order: slices.Index(stages, stage), Fault: fault, Step: step}, Traits: traits}
}

func afterStep(stage, fault string, step trace.DaemonStep, victim trace.Daemon) Point {
	label := fmt.Sprintf("%s: %s %s", cmp.Or(step.Helper, string(step.Daemon)), step.Call, step.Path)
	if step.Ordinal > 1 {
		label += fmt.Sprintf(" #%d", step.Ordinal)
	}
	return Point{Point: newPoint(stage, fault, label, stage+fault+step.Call, step.Path), After: &step, Victim: victim}
}

// caller is the daemon that waits for each.
var caller = map[trace.Daemon]trace.Daemon{trace.Runtime: trace.Kubelet, trace.Shim: trace.Runtime}

// Kills lists a kill of each daemon while the pod runs, and after each of its own
// steps. Its caller is killed too where it has just started a program.
func (r Reference) Kills() []Point {
	var points []Point
	whileRunning := func(victim trace.Daemon, step string) {
		points = append(points, Point{Point: newPoint(Run, string(victim)+killed, step), Victim: victim})
	}
	for _, victim := range []trace.Daemon{trace.Kubelet, trace.Runtime} {
		if whileRunning(victim, ""); r.HasClaims {
			whileRunning(victim, deleteClaim)
		}
	}
	whileRunning(trace.Shim, "")
	for _, stage := range []string{Start, End} {
		for _, step := range r.Steps[stage] {
			// A helper goes on without its daemon, so its steps leave what its start does.
			if step.Helper != "" {
				continue
			}
			points = append(points, afterStep(stage, string(step.Daemon)+killed, step, step.Daemon))
			if victim := caller[step.Daemon]; victim != "" && step.Call == "start" {
				points = append(points, afterStep(stage, string(victim)+killed, step, victim))
			}
		}
	}
	return points
}

// PowerCuts lists cuts while the pod runs, and after each step on the node's disk.
// With names lost, only a sync changes what a cut leaves.
func (r Reference) PowerCuts(stopsDisk bool) []Point {
	if !stopsDisk {
		return []Point{{Point: newPoint(Run, reset, "")}}
	}
	points := []Point{
		{Point: newPoint(Run, sweep.PowerCut, syncDisk)}, {Point: newPoint(Run, sweep.PowerCut, "")}, {Point: newPoint(Run, sweep.PowerCutKeepingNames, "")},
	}
	for _, stage := range []string{Start, End} {
		for _, step := range r.Steps[stage] {
			switch {
			case !strings.HasPrefix(step.Path, "/") || strings.HasPrefix(step.Path, "/run/") || strings.HasSuffix(step.Call, "mount"):
			case step.Call == "sync":
				points = append(points, afterStep(stage, sweep.PowerCut, step, ""))
			default:
				points = append(points, afterStep(stage, sweep.PowerCutKeepingNames, step, ""))
			}
		}
	}
	return points
}

// Choose gives the one point that is named, or all, or those of a default run.
func (s Subject) Choose(points []Point, all bool, only string) ([]Point, error) {
	running := slices.DeleteFunc(slices.Clone(points), func(p Point) bool { return p.Stage != Run })
	budget := cmp.Or(s.MaxPoints, defaultMaxPoints)
	switch {
	case only != "":
		return sweep.Named(points, only)
	case all:
		return points, nil
	case s.MaxPoints == 0 && s.points != nil:
		return slices.DeleteFunc(slices.Clone(points), func(p Point) bool { return !slices.Contains(s.points, p.Name()) && p.Fault != reset }), nil
	case budget <= len(running):
		return running[:budget], nil
	}
	return append(running, sweep.Choose(points[len(running):], budget-len(running))...), nil
}

// commonSteps keeps the steps that both runs made, and that leave a state of their own.
func commonSteps(first, second []trace.DaemonStep) (steps []trace.DaemonStep) {
	common := slices.DeleteFunc(slices.Clone(first), func(step trace.DaemonStep) bool { return !slices.Contains(second, step) })
	most := map[trace.DaemonStep]int{}
	for _, step := range common {
		ordinal := step.Ordinal
		step.Ordinal = 0
		most[step] = ordinal
	}
	for _, step := range common {
		unnumbered := step
		unnumbered.Ordinal = 0
		switch last := most[unnumbered]; step.Call {
		case "chmod", "chown", "truncate":
			continue
		case "create", "link":
			// The folder's own step stands for what is first put there.
			if slices.ContainsFunc(steps, func(earlier trace.DaemonStep) bool {
				return earlier.Path == step.Path && earlier.Ordinal == step.Ordinal
			}) {
				continue
			}
		case "sync":
			if !slices.Contains([]int{1, (last + 1) / 2, last}, step.Ordinal) {
				continue
			}
		}
		steps = append(steps, step)
	}
	return steps
}
