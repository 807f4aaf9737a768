package bootstrap

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
)

const (
	// PointVariable narrows a run to the point that it names.
	PointVariable = "AFTERMATH_POINT"
	// Undisturbed names the run with no fault, where a point's name would stand.
	Undisturbed = "undisturbed"
	// spreadKills is how many stages get SIGKILL when the config names no points.
	spreadKills = 5
)

var faultKinds = []trace.FaultKind{trace.Term, trace.Kill, trace.Child}

// Point is one stage with one fault.
type Point struct {
	// Stage is the stage's name, with "#2" for its second visit. Order is its
	// place in the undisturbed run.
	Stage string
	Order int
	Kind  trace.FaultKind
	// Tries are the moments to aim at. Each is earlier, and so surer to come, than the last.
	Tries []trace.Fault
}

// Name is STAGE/FAULT.
func (p Point) Name() string { return p.Stage + "/" + string(p.Kind) }

func checkPointName(name string) error {
	if slash := strings.LastIndex(name, "/"); slash < 1 || !slices.Contains(faultKinds, trace.FaultKind(name[slash+1:])) {
		return fmt.Errorf("%.80q is not STAGE/FAULT, where FAULT is one of %v", name, faultKinds)
	}
	return nil
}

// Sweep lists every stage with every fault that can land in it.
func (s Subject) Sweep(b Baseline) []Point {
	var points []Point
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
				points = append(points, Point{Stage: label, Order: order, Kind: kind, Tries: tries})
			}
		}
	}
	return points
}

// tries aims first at the stage's last step, when most of its work is half done.
func (s Subject) tries(b Baseline, order int, aim trace.Fault) []trace.Fault {
	stage, steps := b.Run.Stages[order], stepsOf(b.Run, order)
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

// stepsOf lists the children that a stage waited for, without a polling loop's repeats.
func stepsOf(run trace.Record, order int) []trace.Start {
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

// DefaultPoints lists the points to try outside the sweep: those that the config names,
// or else every fault in one stage and SIGKILL in a few more.
func (s Subject) DefaultPoints(b Baseline) ([]Point, error) {
	all := s.Sweep(b)
	if len(s.Points) > 0 {
		return Named(all, s.Points...)
	}
	kills := slices.DeleteFunc(slices.Clone(all), func(p Point) bool { return p.Kind != trace.Kill })
	var spread []int
	for i := range spreadKills {
		spread = append(spread, kills[i*(len(kills)-1)/(spreadKills-1)].Order)
	}
	// The stage for every fault has the helper running if any has, and a child to kill.
	worth := func(p Point) (score int) {
		if p.Tries[0].While != nil {
			score += 4
		}
		if p.Kind == trace.Child {
			score += 2
		}
		if s.helperRanAt(b, b.Run.Stages[p.Order].Began) || b.Helper == nil && p.Order >= len(b.Run.Stages)/2 {
			score++
		}
		return score
	}
	chosen := slices.MaxFunc(all, func(a, b Point) int { return cmp.Compare(worth(a), worth(b)) }).Order
	return slices.DeleteFunc(all, func(p Point) bool {
		return p.Order != chosen && (p.Kind != trace.Kill || !slices.Contains(spread, p.Order))
	}), nil
}

// Named picks points by name.
func Named(all []Point, names ...string) ([]Point, error) {
	known := make([]string, len(all))
	for i, point := range all {
		known[i] = point.Name()
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("the undisturbed run has no point %q; it has %q", name, known)
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(p Point) bool { return !slices.Contains(names, p.Name()) }), nil
}
