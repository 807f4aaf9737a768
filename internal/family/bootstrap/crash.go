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
func (l Lab) Crash(ctx context.Context, b Baseline, points []Point) []Crash {
	crashes := make([]Crash, len(points))
	// A scenario spends about half of its time waiting.
	slots := make(chan struct{}, min(2*runtime.GOMAXPROCS(0), mostMachines))
	var running sync.WaitGroup
	for i, point := range points {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			crashes[i].Point = point
			if err := l.crash(ctx, b, &crashes[i]); err != nil {
				crashes[i].Error = err.Error()
			}
		})
	}
	running.Wait()
	return crashes
}

func (l Lab) crash(ctx context.Context, b Baseline, c *Crash) error {
	for _, fault := range c.Point.Tries {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		err := l.withRig(ctx, func(r *rig) (err error) {
			l.Trial.Step("crashing %s at %s on %s", l.Name, c.Point.Name(), r.machine())
			request := r.watched()
			request.Fault, c.Machine = &fault, r.machine()
			if c.Run, err = r.run(ctx, request); err != nil || c.Run.Landing == nil {
				return err
			}
			return r.retry(ctx, b, c)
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

func (r *rig) retry(ctx context.Context, b Baseline, c *Crash) (err error) {
	// Nothing can tidy up after SIGKILL: that helper is the retry's to deal with.
	if c.Point.Kind != trace.Kill {
		if c.HelperLeft, err = r.helperLeft(ctx, b.Helper, c.Run); err != nil {
			return err
		}
	}
	if c.Recovery, err = r.recover(ctx); err != nil {
		return err
	}
	if c.Retry, err = r.run(ctx, r.again()); err != nil || len(r.retryFailure(b, *c)) > 0 {
		return err
	}
	if c.Unready, err = r.unready(ctx); err != nil || len(c.Unready) > 0 {
		return err
	}
	c.Departures, err = r.settle(ctx, r.hold(), censusKinds, func(snapshot *residue.Snapshot) []residue.Item {
		return departures(b.Census, snapshot, r.machine())
	})
	return err
}
