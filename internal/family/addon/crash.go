package addon

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
	"github.com/aftermath-e2e/aftermath/internal/sweep/gate"
)

// ControllerCrashes runs create and delete twice with no fault, and gives the
// points at which the controller can be killed.
func (r *Runner) ControllerCrashes(ctx context.Context) (Sweep, Evidence, error) {
	ref := &reference{repeat: (*cluster).use}
	for range 2 {
		r.Trial.Step("learning the writes of the controller of %s", r.Name)
		result, err := r.onCluster(ctx, (*cluster).restoreToIdle, func(ctx context.Context, c *cluster) ([]residue.Item, error) {
			run, err := c.use(ctx)
			ref.runs = append(ref.runs, run)
			return nil, err
		})
		if err != nil {
			return Sweep{}, result.Evidence, err
		}
	}
	s := Sweep{
		Points: append(ref.points(create, 0), ref.points(deletion, 1)...), reference: ref, compared: r.usage(), isFit: (*cluster).restoreToIdle,
		lead: "With its controller killed %s, the add-on did not reach the undisturbed state:",
		try: func(ctx context.Context, c *cluster, point gate.Point) (bool, []residue.Item, error) {
			return c.crashController(ctx, ref, point)
		},
	}
	if len(s.Points) == 0 {
		return Sweep{}, nil, errors.New(`the pods that the key "controller" selects wrote nothing to the API during create and delete, so there is no step to crash them after`)
	}
	return s, nil, nil
}

// usage lists the stages in which the controller is watched.
func (s Subject) usage() []stage {
	if len(s.Delete) == 0 {
		return []stage{create}
	}
	return []stage{create, deletion}
}

func (c *cluster) perform(ctx context.Context, which stage) error {
	if which == create {
		return c.create(ctx)
	}
	return c.delete(ctx)
}

// restoreToIdle keeps the add-on installed if all is as it was after the install.
func (c *cluster) restoreToIdle(ctx context.Context) (bool, error) {
	if c.spoilt || c.idle == nil || c.created {
		return c.restore(ctx)
	}
	now, err := c.lister.list(ctx)
	if err != nil {
		return false, err
	}
	state, err := c.state(ctx, now)
	if differences, _ := c.idle.Differences(state); err == nil && len(differences) > 0 {
		c.journal.note("it is not as after the install: %s", differences[0].Description)
		return c.restore(ctx)
	}
	return true, err
}

// ensureIdle installs the add-on unless that is done, and lets its controller finish starting.
func (c *cluster) ensureIdle(ctx context.Context) (*controller, error) {
	if !c.installed {
		if err := c.install(ctx); err != nil {
			return nil, err
		}
		state, err := c.finalState(ctx)
		if err != nil {
			return nil, err
		}
		c.idle = sweep.Learn(sweep.Run{Looks: []sweep.State{state}})
	}
	return c.requireController(ctx)
}

// use creates and deletes with no fault.
func (c *cluster) use(ctx context.Context) (undisturbed, error) {
	run := newUndisturbed()
	controller, err := c.ensureIdle(ctx)
	if err != nil {
		return run, err
	}
	for _, which := range c.usage() {
		run.steps[which], err = c.record(ctx, controller.Client, func(ctx context.Context) (err error) {
			if err = c.perform(ctx, which); err == nil {
				run.states[which], err = c.finalState(ctx)
			}
			return err
		})
		if err != nil {
			return run, err
		}
	}
	return run, nil
}

func (c *cluster) crashController(ctx context.Context, ref *reference, point gate.Point) (landed bool, items []residue.Item, err error) {
	controller, err := c.ensureIdle(ctx)
	if err != nil {
		return false, nil, err
	}
	for _, which := range c.usage() {
		calm := c.hold()
		if which == stage(point.Stage) {
			calm = c.quiet()
			landed, err = controller.crashDuring(ctx, which, point)
		} else {
			err = c.perform(ctx, which)
		}
		var found []residue.Item
		switch {
		case err != nil && !landed:
			return false, nil, fmt.Errorf("before the fault was due, %w", err)
		case !landed:
			_, err = c.rest(ctx, calm)
		case err != nil:
			// The state tells what the command was waiting for.
			if found, err = blame(err); err == nil {
				items, err = c.compare(ctx, ref, which, c.hold())
			}
			return true, append(found, items...), err
		default:
			found, err = c.compare(ctx, ref, which, calm)
		}
		for _, item := range found {
			item.Description += " (after " + string(which) + ")"
			items = append(items, item)
		}
		if err != nil {
			return landed, nil, err
		}
	}
	return landed, items, nil
}

// crashDuring runs a stage, kills the controller at the point, and waits for its return.
func (k *controller) crashDuring(ctx context.Context, which stage, point gate.Point) (landed bool, err error) {
	unharmed, struck := context.WithCancel(ctx)
	defer struck()
	var failed error
	landing, err := k.gate.Crash(ctx, k.Client, point,
		func() error {
			struck()
			k.journal.note("killing the controller after %s", point.Step)
			return k.kill(ctx)
		},
		func() error {
			k.created = which == create
			if failed = k.run(ctx, which); failed != nil {
				return unlessBlamed(failed)
			}
			// The write may come after the command has ended.
			err := k.awaitStageEnd(unharmed, which)
			if unharmed.Err() != nil {
				return context.Cause(ctx)
			}
			return err
		})
	k.noteLate(landing)
	if err != nil || landing == nil {
		return false, cmp.Or(err, failed)
	}
	if err := k.awaitSuccessor(ctx); err != nil {
		return true, err
	}
	// The controller's webhooks were down with it.
	if failed != nil {
		if err := k.repeat(ctx, which, "wait-residue"); err != nil {
			return true, err
		}
	}
	if which == create {
		return true, k.repeat(ctx, ready, "wait-pod")
	}
	return true, nil
}

func (c *cluster) awaitStageEnd(ctx context.Context, which stage) error {
	if which == create {
		if err := c.repeat(ctx, ready, "wait-pod"); err != nil {
			return err
		}
	}
	_, err := c.rest(ctx, c.quiet())
	return err
}
