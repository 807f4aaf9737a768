package bootstrap

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
)

// The machines that one subject's crashes may have at a time. Most of them only wait.
const (
	mostMachines        = 32
	mostKubeadmMachines = 6
	mostUpgrades        = 8
)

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
	// Unready and Departures are how the end differs from the undisturbed runs'.
	Unready, Departures []residue.Item
	// Stranded are temporary files that the crash left.
	Stranded []residue.Item
	// Lost are the kept files that a power cut after success has taken.
	Lost []residue.Item

	end sweep.State
}

// Crashes are the points that were tried, and what was not compared at their ends.
type Crashes struct {
	Tried  []Crash
	Masked []string
}

// Crash tries the points, a few at a time. It leaves out one whose step or child did not come again.
func (r *Runner) Crash(ctx context.Context, b Baseline, points []Point) (Crashes, error) {
	expected := sweep.Learn(b.Ends...)
	pace := sweep.Pace{Turns: r.Turns, Most: mostMachines, Patience: 8*(b.Run.Took+b.ClusterTook) + r.Trial.Interval("watch-quiet").Timeout}
	if r.Kubeadm {
		// With a peer, each try runs two control planes. More of those only starve one another.
		pace.Most, pace.NeverIdle = mostKubeadmMachines, r.peer != nil
	}
	if r.oldInstall != nil {
		// Even a control plane that waits costs a tenth of a core.
		pace.Most, pace.Group = mostUpgrades, "upgrades"
	}
	r.Trial.Say("Trying %d crash points of %s, which takes about %s", len(points), r.Name, r.estimate(b, len(points)))
	crashes := sweep.Try(ctx, pace, points, func(point Point, idle func()) Crash {
		c := Crash{Point: point}
		err := r.crash(ctx, b, expected, &c, idle, collectBeforeBlame)
		if err == nil {
			err = r.crashOntoGarbage(ctx, b, expected, &c, idle)
		}
		if err != nil {
			c.Error = err.Error()
		}
		return c
	})
	crashes = slices.DeleteFunc(crashes, func(c Crash) bool { return c.Error == "" && c.Run.Landing == nil })

	expected, err := r.compare(ctx, b, pace, crashes)
	if err != nil {
		return Crashes{}, err
	}
	masked := expected.Masked()
	for _, rule := range mayDiffer {
		masked = append(masked, fmt.Sprintf("%s %s: %s", rule.Kind, rule.Match, rule.Reason))
	}
	return Crashes{Tried: crashes, Masked: masked}, nil
}

// estimate counts a run and a half for each point, and a second for its machine.
func (r *Runner) estimate(b Baseline, points int) time.Duration {
	work := time.Duration(points) * (b.Run.Took*3/2 + b.ClusterTook + time.Second)
	if r.oldInstall != nil {
		work /= 3 // An upgrade waits for the rest.
	}
	return (work/time.Duration(min(points, sweep.Busy()/2)) + r.Trial.Interval("watch-quiet").Timeout).Round(time.Second)
}

func (r *Runner) crash(ctx context.Context, b Baseline, expected *sweep.Expectation, c *Crash, idle func(), collect collection) error {
	for _, fault := range c.Point.Tries {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		err := r.onMachine(ctx, func(s *scenario) (err error) {
			c.Machine, s.collection = s.machine.Name(), collect
			r.Trial.Step("crashing %s at %s on %s", r.Name, c.Point.Name(), c.Machine)
			// What the command itself changes must be named as on the undisturbed machine.
			if err := s.prepare(ctx, len(b.Changes) > 0); err != nil {
				return err
			}
			if r.oldInstall != nil {
				idle() // From here on, an upgrade mostly waits for kubelet.
			}
			request := s.watched()
			request.Fault = &fault
			if r.CutsPower {
				err = s.cutPower(ctx, c, request)
			} else {
				c.Run, err = s.machine.Trace(ctx, request)
			}
			if err != nil || c.Run.Landing == nil {
				return err
			}
			if err := s.retry(ctx, b, c); err != nil {
				return err
			}
			if !c.tidied() {
				idle()
			}
			c.end, err = s.reachEnd(ctx, expected)
			return err
		})
		if err != nil || c.Run.Landing != nil {
			return err
		}
		if failedEarly(c.Run, fault) {
			return fmt.Errorf("before the fault was due, the run ended with %s%s", c.Run.Exit, remote.Quote([]byte(c.Run.Output)))
		}
	}
	// A child, like a step, may come only at times, as in a loop that waits.
	if c.Point.Step != "" || c.Point.Kind == trace.Child && !slices.Contains(r.Points, c.Point.Name()) {
		return nil
	}
	return errors.New("in every try, the stage had ended before the fault could land")
}

// failedEarly reports whether a run in which the fault did not land has failed by
// itself. The tracer ends one that gets past the fault's stage.
func failedEarly(run trace.Record, fault trace.Fault) bool {
	if fault.After != nil {
		return !run.Succeeded()
	}
	visits := 0
	for i, stage := range run.Stages {
		if stage.Name != fault.Stage {
			continue
		}
		if visits++; visits == fault.Visit {
			return i == len(run.Stages)-1 && !run.Succeeded()
		}
	}
	return true
}

func (s *scenario) retry(ctx context.Context, b Baseline, c *Crash) (err error) {
	// Nothing can tidy up after SIGKILL: that helper is the retry's to deal with.
	if c.Point.Kind == trace.Term || c.Point.Kind == trace.Child {
		if c.HelperLeft, err = s.helperLeft(ctx, b.Helper, c.Run); err != nil {
			return err
		}
	}
	if c.Recovery, err = s.recover(ctx, b); err != nil {
		return err
	}
	if err := s.awaitOld(ctx); err != nil {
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
	return nil
}
