package bootstrap

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"regexp"
	"slices"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
	"github.com/aftermath-e2e/aftermath/internal/report"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
)

// onlyStage names the stage of a subject that has no stage lines, and what comes before the first.
const onlyStage = "start"

// stepKey is a step as it is in every run: without its ordinal, and the generated parts of its path.
type stepKey struct{ stage, call, path string }

// afterSteps lists a fault after each step that both undisturbed runs made.
func (s Subject) afterSteps(b Baseline, kind trace.FaultKind, fault string) []Point {
	names := sweep.LearnNames(pathsOf(b.Run.Steps), pathsOf(b.OtherSteps))
	// A pattern may match paths that are not generated too, and the tracer counts those.
	counters := map[stepKey]*counter{}
	keyOf := func(step trace.Step) stepKey { return stepKey{step.Stage, step.Call, names.Mask(step.Path)} }
	inOther := map[stepKey]map[string]int{}
	for _, step := range b.OtherSteps {
		if inOther[keyOf(step)] == nil {
			inOther[keyOf(step)] = map[string]int{}
		}
		inOther[keyOf(step)][step.Path] = step.Ordinal
	}

	var points []Point
	stages := stageNames(b.Run)
	// differs means that the fault would leave something else here than at the last point.
	differs := true
	for i, step := range b.Run.Steps {
		differs = differs || outlasts(fault, step) || i > 0 && step.Syncs > b.Run.Steps[i-1].Syncs
		key := keyOf(step)
		if counters[key] == nil {
			counters[key] = &counter{pattern: names.Pattern(step.Path), generated: key.path != step.Path}
		}
		ordinal := counters[key].ordinalOf(b.Run.Steps[:i+1])
		if ordinal > sum(inOther[key]) || !changesState(b, step, kind) {
			continue
		}
		label, stage := step.Call+" "+key.path, cmp.Or(step.Stage, onlyStage)
		if ordinal > 1 {
			label += fmt.Sprintf(" #%d", ordinal)
		}
		aim := trace.Fault{Kind: kind, After: &trace.StepMatch{Stage: step.Stage, Call: step.Call, Path: counters[key].pattern, Ordinal: ordinal}}
		points = append(points, Point{
			Point: sweep.Point{
				Point:  report.Point{Stage: stage, Order: slices.Index(stages, stage), Fault: fault, Step: label},
				Traits: []string{fault + stage + step.Call + path.Dir(key.path), key.path, stage},
			},
			Kind: kind, Tries: []trace.Fault{aim, aim}, At: step.At, Repeats: !differs,
		})
		// Whoever was asked to do something may do it at any time after.
		differs = isRequest(step)
	}
	return points
}

// counter numbers the steps of one key as the tracer will.
type counter struct {
	pattern   string
	generated bool
	compiled  *regexp.Regexp
	read      int
	ordinals  map[string]int
}

// ordinalOf gives the ordinal of the last of the steps.
func (c *counter) ordinalOf(steps []trace.Step) int {
	last := steps[len(steps)-1]
	if !c.generated {
		return last.Ordinal
	}
	if c.compiled == nil {
		c.compiled, c.ordinals = regexp.MustCompile(c.pattern), map[string]int{}
	}
	for _, step := range steps[c.read:] {
		if step.Stage == last.Stage && step.Call == last.Call && c.compiled.MatchString(step.Path) {
			c.ordinals[step.Path] = step.Ordinal
		}
	}
	c.read = len(steps)
	return sum(c.ordinals)
}

func sum(ordinals map[string]int) (total int) {
	for _, ordinal := range ordinals {
		total += ordinal
	}
	return total
}

// changesState is false for a step after which a crash leaves what it would have left before it.
func changesState(b Baseline, step trace.Step, kind trace.FaultKind) bool {
	switch step.Call {
	case "start":
		return step.Ordinal == 1 && (kind == trace.Child || staysRunning(b, step.Path))
	case "connect":
		// Further ones are mostly a wait's, and their number depends on the machine's speed.
		return step.Ordinal == 1 && kind != trace.Child
	default:
		return kind != trace.Child
	}
}

func staysRunning(b Baseline, program string) bool {
	const keptByKernel = 15
	return len(b.Ends) > 0 && slices.ContainsFunc(b.Ends[0].Looks[0].Facts, func(fact sweep.Fact) bool {
		return fact.Item.Kind == residue.Process && (fact.Name == program || fact.Name == program[:min(len(program), keptByKernel)])
	})
}

func pathsOf(steps []trace.Step) []string {
	paths := make([]string, len(steps))
	for i, step := range steps {
		paths[i] = step.Path
	}
	return paths
}

func stageNames(run trace.Record) []string {
	if len(run.Stages) == 0 {
		return []string{onlyStage}
	}
	names := make([]string, len(run.Stages))
	for i, stage := range run.Stages {
		names[i] = stage.Name
	}
	return names
}

// inOrder sorts by stage and then by time, with a stage's own points last.
func inOrder(points []Point) []Point {
	slices.SortStableFunc(points, func(a, b Point) int {
		return cmp.Or(cmp.Compare(a.Order, b.Order), cmp.Compare(cmp.Or(a.At, math.MaxInt64), cmp.Or(b.At, math.MaxInt64)))
	})
	return points
}
