package bootstrap

import (
	"context"
	"errors"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
	"github.com/aftermath-e2e/aftermath/internal/report"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
)

// afterSuccess stands for the step of the cut that follows a run's end.
const afterSuccess = "success"

// PowerCuts lists both cuts after each step, and after the command has succeeded.
func (s Subject) PowerCuts(b Baseline) []Point {
	stages := stageNames(b.Run)
	var points []Point
	for _, fault := range []string{sweep.PowerCutKeepingNames, sweep.PowerCut} {
		end := report.Point{Stage: stages[len(stages)-1], Order: len(stages) - 1, Fault: fault, Step: afterSuccess}
		points = append(points, s.afterSteps(b, trace.Freeze, fault)...)
		points = append(points, Point{Point: sweep.Point{Point: end, Traits: []string{fault + afterSuccess}}, Kind: trace.Freeze, Tries: make([]trace.Fault, 1)})
	}
	return inOrder(points)
}

// cutPower runs the subject up to the crash's point, cuts the power, and boots the machine again.
func (s *scenario) cutPower(ctx context.Context, c *Crash, request trace.Request) (err error) {
	machine, ok := s.machine.Machine.(proxy.PowerCutter)
	if !ok {
		return errors.New("the provider supports power cuts, but its machine is no proxy.PowerCutter")
	}
	if err := machine.Sync(ctx); err != nil {
		return err
	}
	if c.Point.Step == afterSuccess {
		request.Fault = nil
	}
	c.Run, err = s.machine.Trace(ctx, request)
	if c.Point.Step == afterSuccess && c.Run.Succeeded() {
		c.Run.Landing = &trace.Landing{At: c.Run.Took, Where: "after its success"}
	}
	if err != nil || c.Run.Landing == nil {
		return err
	}
	if err := machine.CutPower(ctx, proxy.PowerCutOptions{KeepNames: c.Point.Fault == sweep.PowerCutKeepingNames}); err != nil {
		return err
	}
	// A kept file that was reported as made must not be lost, although a retry could make another.
	if c.Point.Step == afterSuccess {
		look := s.machine.Request("wait-exit", "true")
		look.Keep = s.Keep
		booted, err := s.machine.Trace(ctx, look)
		if err != nil {
			return err
		}
		c.Lost = keptChanges(trace.Record{KeepBefore: c.Run.KeepAfter, KeepAfter: booted.KeepAfter})
	}
	return s.machine.RunSetupAgain(ctx)
}

// outlasts reports whether a step that is not synced can show after the fault.
func outlasts(fault string, step trace.Step) bool {
	switch fault {
	case sweep.PowerCut:
		return isRequest(step)
	case sweep.PowerCutKeepingNames:
		return step.Call != "write" && step.Call != "start"
	}
	return true
}

func isRequest(step trace.Step) bool { return step.Call == "connect" || step.Call == "signal" }
