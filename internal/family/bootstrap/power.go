package bootstrap

import (
	"context"
	"errors"
	"slices"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
	"github.com/aftermath-e2e/aftermath/internal/report"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
)

// The two ways in which a disk loses what was not synced.
const (
	losesNames = "power-cut"
	losesData  = "power-cut-keeping-names"
)

// afterSuccess stands for the step of the cut that follows a run's end.
const afterSuccess = "success"

// PowerCuts lists both cuts after each step, and after the command has succeeded.
func (s Subject) PowerCuts(b Baseline) []Point {
	stages := stageNames(b.Run)
	var points []Point
	for _, fault := range []string{losesData, losesNames} {
		end := report.Point{Stage: stages[len(stages)-1], Order: len(stages) - 1, Fault: fault, Step: afterSuccess}
		points = append(points, s.afterSteps(b, trace.Freeze, fault)...)
		points = append(points, Point{Point: sweep.Point{Point: end, Traits: []string{fault + afterSuccess}}, Kind: trace.Freeze, Tries: make([]trace.Fault, 1)})
	}
	return inOrder(points)
}

// cutPower runs the subject up to the point, cuts the power, and boots the machine again.
func (s *scenario) cutPower(ctx context.Context, point Point, request trace.Request) (trace.Record, error) {
	machine, ok := s.machine.Machine.(proxy.PowerCutter)
	if !ok {
		return trace.Record{}, errors.New("the provider supports power cuts, but its machine is no proxy.PowerCutter")
	}
	if err := machine.Sync(ctx); err != nil {
		return trace.Record{}, err
	}
	if point.Step == afterSuccess {
		request.Fault = nil
	}
	run, err := s.machine.Trace(ctx, request)
	if point.Step == afterSuccess && run.Succeeded() {
		run.Landing = &trace.Landing{At: run.Took, Where: "after its success"}
	}
	if err != nil || run.Landing == nil {
		return run, err
	}
	if err := machine.CutPower(ctx, proxy.PowerCutOptions{KeepNames: point.Fault == losesData}); err != nil {
		return run, err
	}
	// The boot has ended the daemons and mounts that setup made.
	return run, s.machine.RunSetup(ctx)
}

// SurvivesPowerCut judges bootstrap.survives-power-cut.
func (s Subject) SurvivesPowerCut(b Baseline, c Crash) *Findings {
	findings := s.Converges(b, c)
	if c.Point.Step == afterSuccess {
		// A kept file that was reported as made must not be lost, although a retry could make another.
		lost := keptChanges(trace.Record{KeepBefore: c.Run.KeepAfter, KeepAfter: c.Retry.KeepBefore})
		findings.Items = slices.Concat(findings.Items, lost)
	}
	return findings
}
