package bootstrap

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
)

// mostMachines bounds the memory that one subject's crashes take at a time.
const mostMachines = 6

// Crash is a run with a fault, then the recovery, then the retry.
type Crash struct {
	Point   Point
	Machine string
	// Error says why there is nothing to judge.
	Error string

	Run        trace.Record
	HelperLeft []residue.Item
	Recovery   *Recovery
	Retry      trace.Record
	// Unready and Departures are how the end differs from the undisturbed run's.
	Unready, Departures []residue.Item
}

// Crash tries the points, a few at a time.
func (r *Runner) Crash(ctx context.Context, b Baseline, points []Point) []Crash {
	crashes := make([]Crash, len(points))
	// A scenario spends about half of its time waiting.
	slots := make(chan struct{}, min(2*runtime.GOMAXPROCS(0), mostMachines))
	var running sync.WaitGroup
	for i, point := range points {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			crashes[i].Point = point
			if err := r.crash(ctx, b, &crashes[i]); err != nil {
				crashes[i].Error = err.Error()
			}
		})
	}
	running.Wait()
	return crashes
}

func (r *Runner) crash(ctx context.Context, b Baseline, c *Crash) error {
	for _, fault := range c.Point.Tries {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		err := r.onMachine(ctx, func(s *scenario) (err error) {
			r.Trial.Step("crashing %s at %s on %s", r.Name, c.Point.Name(), s.machine.Name())
			// What the command itself changes must be named as on the undisturbed machine.
			if err := s.prepare(ctx, len(b.Changes) > 0); err != nil {
				return err
			}
			request := s.watched()
			request.Fault, c.Machine = &fault, s.machine.Name()
			if c.Run, err = s.machine.Trace(ctx, request); err != nil || c.Run.Landing == nil {
				return err
			}
			return s.retry(ctx, b, c)
		})
		if err != nil || c.Run.Landing != nil {
			return err
		}
		if !reached(c.Run, c.Point) {
			return fmt.Errorf("before the fault was due, the run ended with %s%s", c.Run.Exit, remote.Quote([]byte(c.Run.Output)))
		}
	}
	return errors.New("in every try, the stage had ended before the fault could land")
}

func reached(run trace.Record, point Point) bool {
	visits := 0
	for _, stage := range run.Stages {
		if stage.Name == point.Tries[0].Stage {
			visits++
		}
	}
	return visits >= point.Tries[0].Visit
}

func (s *scenario) retry(ctx context.Context, b Baseline, c *Crash) (err error) {
	// Nothing can tidy up after SIGKILL: that helper is the retry's to deal with.
	if c.Point.Kind != trace.Kill {
		if c.HelperLeft, err = s.helperLeft(ctx, b.Helper, c.Run); err != nil {
			return err
		}
	}
	if c.Recovery, err = s.recover(ctx, b); err != nil {
		return err
	}
	if c.Retry, err = s.machine.Trace(ctx, s.again()); err != nil {
		return err
	}
	s.hurryAfter(s.retryFailure(b, *c))
	if c.Unready, err = s.unready(ctx); err != nil {
		return err
	}
	s.hurryAfter(c.Unready)
	c.Departures, err = s.machine.Settle(ctx, s.machine.Hold(), s.machine.Finding(censusKinds, func(snapshot *residue.Snapshot) []residue.Item {
		return departures(b.Census, snapshot, s.machine.Name())
	}))
	return err
}
