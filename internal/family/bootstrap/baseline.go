package bootstrap

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/harness/scratch"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
)

// Baseline is an undisturbed run, then a second run, then the recovery; and
// another undisturbed run on a second machine.
type Baseline struct {
	Machine string
	// Version is empty for a subject that does not tell.
	Version string
	// ClusterTook is how long it took to set up the cluster that the subject joins or upgrades.
	ClusterTook time.Duration `json:",omitempty"`

	Run trace.Record
	// Helper is nil if there is none, or it was not seen.
	Helper     *trace.Identity
	HelperLeft []residue.Item
	// OtherSteps are those of the run on the second machine.
	OtherSteps []trace.Step
	// Ends are the undisturbed runs' end states.
	Ends []sweep.Run `json:",omitempty"`
	// Changes are the command's job, and so no damage.
	Changes scratch.Changes

	Rerun trace.Record
	// Disturbed is how the machine differs after the second run, apart from its files.
	Disturbed []residue.Item
	Recovery  *Recovery
}

// Learn runs the subject undisturbed. If that does not work, nothing can be judged.
func (r *Runner) Learn(ctx context.Context) (b Baseline, err error) {
	err = r.onMachine(ctx, func(s *scenario) error {
		b.Machine, s.collection = s.machine.Name(), collectAlways
		if err := s.prepare(ctx, true); err != nil {
			return err
		}
		b.ClusterTook = s.clusterTook
		if r.version != nil {
			output, err := s.machine.Do(ctx, r.version...)
			if err != nil {
				return err
			}
			b.Version = strings.TrimSpace(string(output))
		}
		r.Trial.Step("running %s undisturbed on %s", r.Name, b.Machine)
		var err error
		if b.Run, err = s.runToSuccess(ctx); err != nil {
			return err
		}

		var other trace.Record
		var otherEnd sweep.Run
		var beside errgroup.Group
		beside.Go(func() (err error) {
			other, otherEnd, err = r.runAgain(ctx, 1, true)
			return err
		})
		running, err := s.learnEnd(ctx, &b)
		if err == nil && !r.CutsPower {
			r.Trial.Step("running %s again after its success", r.Name)
			if err = s.rerun(ctx, &b, running); err == nil {
				b.Recovery, err = s.recover(ctx, b)
			}
		}
		err = errors.Join(err, beside.Wait())
		b.OtherSteps, b.Ends = other.Steps, append(b.Ends, otherEnd)
		return err
	})
	return b, err
}

// learnEnd returns the snapshots of what ran at the end of the first run.
func (s *scenario) learnEnd(ctx context.Context, b *Baseline) (running []*residue.Snapshot, err error) {
	if s.Helper != nil {
		b.Helper = identifyHelper(s.Helper.Process.Regexp, b.Run)
	}
	if b.HelperLeft, err = s.helperLeft(ctx, b.Helper, b.Run); err != nil {
		return nil, err
	}
	end, running, err := s.watchEnd(ctx, b.Run)
	if b.Ends = []sweep.Run{end}; err != nil || !s.judgesDamage() {
		return running, err
	}
	// What the command has made garbage is its own change, and not the recovery's.
	if err := s.collect(ctx); err != nil {
		return nil, err
	}
	b.Changes, err = s.machine.Changes(ctx)
	return running, err
}

// runToSuccess runs the subject undisturbed, learns its steps, and waits for ready.
func (s *scenario) runToSuccess(ctx context.Context) (trace.Record, error) {
	request := s.watched()
	request.Steps = true
	run, err := s.machine.Trace(ctx, request)
	if err == nil {
		err = s.teaches(run)
	}
	if err != nil {
		return run, err
	}
	unready, err := s.unready(ctx)
	if len(unready) > 0 {
		err = errors.New(unready[0].Description)
	}
	return run, err
}

// teaches is an error if an undisturbed run gives nothing to go by.
func (s Subject) teaches(run trace.Record) error {
	if failure := failureOf("it", run); len(failure) > 0 {
		return errors.New(failure[0].Description)
	}
	if len(run.Stages) == 0 && !s.StageLine.IsZero() {
		return fmt.Errorf("no line of its output matches stageLine, %s%s", s.StageLine, remote.Quote([]byte(run.Output)))
	}
	if last := len(run.Stages) - 1; last > 0 && !slices.ContainsFunc(run.Stages[:last], func(stage trace.Stage) bool { return !stage.Instant }) {
		return errors.New("all its stage lines came at once, so no fault can be timed; let it flush its output after each")
	}
	if missing := s.missingKept(run); len(missing) > 0 {
		return fmt.Errorf("it made no file at %s, which keep names", missing[0])
	}
	return nil
}

// missingKept lists the entries of keep at which a run left no file.
func (s Subject) missingKept(run trace.Record) []string {
	files := slices.Collect(maps.Keys(run.KeepAfter))
	return slices.DeleteFunc(slices.Clone(s.Keep), func(kept string) bool {
		return slices.ContainsFunc(files, func(file string) bool {
			return file == kept || strings.HasPrefix(file, strings.TrimSuffix(kept, "/")+"/")
		})
	})
}

func (s *scenario) rerun(ctx context.Context, b *Baseline, looks []*residue.Snapshot) error {
	kinds := append([]residue.Kind{residue.Mount, residue.Link}, scratch.RunningKinds...)
	before, err := s.machine.Look(ctx, kinds...)
	if err != nil {
		return err
	}
	daemons, expected := lasting(append(looks, before)), sweep.Learn(b.Ends...)

	request := s.again()
	request.WatchFiles = true
	if b.Rerun, err = s.machine.Trace(ctx, request); err != nil {
		return err
	}
	s.hurryAfter(keptChanges(b.Rerun))
	defer func() { s.machine.Trial = s.Trial }()
	unready, err := s.unready(ctx)
	if err != nil {
		return err
	}
	b.Disturbed, err = s.machine.Settle(ctx, s.machine.Hold(), s.machine.Finding(kinds, func(after *residue.Snapshot) []residue.Item {
		departures, _ := expected.Differences(s.machine.Running(after))
		return slices.Concat(
			suffixed(residue.Diff(after, daemons).Items(), ": ended"),
			suffixed(residue.Diff(after, before).Items(residue.Mount, residue.Link), ": removed"),
			suffixed(residue.Diff(before, after).Items(residue.Mount, residue.Link), ": added"),
			departures,
		)
	}))
	b.Disturbed = append(unready, b.Disturbed...)
	return err
}

func suffixed(items []residue.Item, suffix string) []residue.Item {
	for i := range items {
		items[i].Description += suffix
	}
	return items
}
