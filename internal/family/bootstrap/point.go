package bootstrap

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
	"github.com/aftermath-e2e/aftermath/internal/report"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
)

const (
	// defaultMaxPoints bounds a run that is not Slow.
	defaultMaxPoints = 100
	// withoutStages is how many steps get SIGTERM, and how many children are killed, if there are no stages to do it in.
	withoutStages = 5
)

var faultKinds = []trace.FaultKind{trace.Term, trace.Kill, trace.Child}

// Point is a fault in a stage, or after a step. A stage's name has "#2" for its second visit.
type Point struct {
	sweep.Point
	Kind trace.FaultKind
	// At is when its step came in the undisturbed run.
	At time.Duration
	// Repeats means that it leaves what another point does. It is tried only by name.
	Repeats bool `json:",omitempty"`
	// Tries are the moments to aim at, each on a new machine. None is less sure to come than the last.
	Tries []trace.Fault
}

// Faults are those that a point's name can have.
var Faults = []string{string(trace.Term), string(trace.Kill), string(trace.Child), sweep.PowerCut, sweep.PowerCutKeepingNames}

// IsPowerCut checks a point's name, and says whether its fault is a power cut.
func IsPowerCut(name string) (bool, error) {
	fault, err := sweep.FaultIn(name, Faults)
	return fault == sweep.PowerCut || fault == sweep.PowerCutKeepingNames, err
}

// Sweep lists SIGKILL after every step, and every stage with every fault that can land in it.
func (s Subject) Sweep(b Baseline) []Point {
	points := s.afterSteps(b, trace.Kill, string(trace.Kill))
	if len(b.Run.Stages) == 0 {
		for _, kind := range []trace.FaultKind{trace.Term, trace.Child} {
			points = append(points, sweep.Choose(s.afterSteps(b, kind, string(kind)), withoutStages)...)
		}
	}
	visits := map[string]int{}
	for order, stage := range b.Run.Stages {
		visits[stage.Name]++
		label := stage.Name
		if visit := visits[stage.Name]; visit > 1 {
			label = fmt.Sprintf("%s#%d", stage.Name, visit)
		}
		for _, kind := range faultKinds {
			aim := trace.Fault{Kind: kind, Stage: stage.Name, Visit: visits[stage.Name]}
			if tries := s.tries(b, order, aim); len(tries) > 0 {
				points = append(points, Point{Kind: kind, Tries: tries, Point: sweep.Point{
					Point: report.Point{Stage: label, Order: order, Fault: string(kind)}, Traits: []string{string(kind) + label, string(kind), label},
				}})
			}
		}
	}
	return inOrder(points)
}

// tries aims first at the stage's last step, when most of its work is half done.
func (s Subject) tries(b Baseline, order int, aim trace.Fault) []trace.Fault {
	stage, steps := b.Run.Stages[order], awaitedChildren(b.Run, order)
	if stage.Instant {
		return nil
	}
	// The last steps of all may be those of an exit trap. Nothing can tidy up after that.
	if order == len(b.Run.Stages)-1 && aim.Kind != trace.Kill && s.helperRanAt(b, stage.Began) {
		steps = steps[:min(len(steps), 1)]
	}

	var tries []trace.Fault
	add := func(at trace.Moment, when time.Duration) {
		try := aim
		try.At = at
		if s.helperRanAt(b, when) {
			try.While = b.Helper
		}
		if !slices.Contains(tries, try) {
			tries = append(tries, try)
		}
	}
	if last := len(steps) - 1; last >= 0 {
		for _, i := range []int{last, max(last-1, 0), 0} {
			add(steps[i].Moment, steps[i].Began)
		}
	} else if aim.Kind != trace.Child {
		add(trace.Moment{Count: (stage.Lines + 1) / 2}, stage.Began)
	}
	// Whether the helper is up by then may be a race in the subject.
	if aim.Kind != trace.Child {
		aim.At = trace.Moment{Count: 1}
		return append(tries, aim)
	}
	if len(steps) > 0 {
		aim.At = steps[0].Moment
		return append(tries, aim)
	}
	return nil
}

// awaitedChildren lists the children that a stage waited for, without a polling loop's repeats.
func awaitedChildren(run trace.Record, order int) []trace.Start {
	end := run.Took
	if order+1 < len(run.Stages) {
		end = run.Stages[order+1].Began
	}
	var steps []trace.Start
	for _, child := range run.Stages[order].Children {
		repeated := slices.ContainsFunc(steps, func(step trace.Start) bool { return slices.Equal(step.Args, child.Args) })
		if child.Ended != 0 && child.Ended <= end && !repeated {
			steps = append(steps, child)
		}
	}
	return steps
}

// DefaultPoints picks from all the points, or all the power cuts, those to try outside
// the Slow sweep: the ones that the config names, or else up to maxPoints.
// Where it names points but no power cut, only those after success are tried.
func (s Subject) DefaultPoints(all []Point, powerCuts bool) ([]Point, error) {
	named := slices.DeleteFunc(slices.Clone(s.Points), func(name string) bool {
		isPowerCut, _ := IsPowerCut(name) // Check has passed it.
		return isPowerCut != powerCuts
	})
	if len(named) > 0 {
		return sweep.Named(all, named...)
	}
	if powerCuts && len(s.Points) > 0 {
		return slices.DeleteFunc(slices.Clone(all), func(p Point) bool { return p.Step != afterSuccess }), nil
	}
	return sweep.Choose(distinct(all), cmp.Or(s.MaxPoints, defaultMaxPoints)), nil
}

func distinct(points []Point) []Point {
	return slices.DeleteFunc(slices.Clone(points), func(p Point) bool { return p.Repeats })
}

// ChoosePoints gives the one point that is named, or all, or the default ones; and how many there are in all.
func (r *Runner) ChoosePoints(b Baseline, all bool, only string) (points []Point, total int, err error) {
	if points = r.Sweep(b); r.CutsPower {
		points = r.PowerCuts(b)
	}
	total = len(distinct(points))
	switch {
	case total == 0:
		err = errors.New("the undisturbed run changed nothing, so there is no step to crash it after")
	case only != "":
		points, err = sweep.Named(points, only)
	case all:
		points = distinct(points)
	default:
		points, err = r.DefaultPoints(points, r.CutsPower)
	}
	return points, max(total, len(points)), err
}
