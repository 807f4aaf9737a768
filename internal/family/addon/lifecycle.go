package addon

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/harness/scratch"
	"github.com/aftermath-e2e/aftermath/internal/sweep/gate"
)

// Lifecycle is what install, create, delete and uninstall have left and destroyed.
type Lifecycle struct {
	Leftovers, Damage []residue.Item
	Evidence          Evidence

	// firstInstall is the reference for later ones.
	firstInstall *reference
}

// Lifecycle runs the add-on once with no fault. Later calls give the same answer.
func (r *Runner) Lifecycle(ctx context.Context) (Lifecycle, error) {
	return r.lifecycle.get(func() (life Lifecycle, err error) {
		r.Trial.Step("installing, using and uninstalling %s", r.Name)
		result, err := r.onCluster(ctx, (*cluster).restore, func(ctx context.Context, c *cluster) (_ []residue.Item, err error) {
			life, err = c.live(ctx)
			c.secrets.removeFrom(life.Leftovers)
			c.secrets.removeFrom(life.Damage)
			return slices.Concat(life.Leftovers, life.Damage), err
		})
		life.Evidence = result.Evidence
		return life, err
	})
}

// bringUp installs and creates.
func (c *cluster) bringUp(ctx context.Context) (run undisturbed, err error) {
	run = newUndisturbed()
	if run.steps[install], err = c.record(ctx, c.commands, c.install); err != nil {
		return run, err
	}
	if len(run.steps[install]) == 0 {
		return run, errors.New("the install command wrote nothing to the cluster that $KUBECONFIG names")
	}
	if err := c.create(ctx); err != nil {
		return run, err
	}
	run.states[create], err = c.finalState(ctx)
	return run, err
}

func (c *cluster) live(ctx context.Context) (life Lifecycle, err error) {
	first, err := c.bringUp(ctx)
	if err != nil {
		return life, err
	}
	life.firstInstall = &reference{runs: []undisturbed{first}, repeat: (*cluster).bringUp}

	inUse := c.lister.last
	changes, between := make([]scratch.Changes, len(c.nodes)), make([]*residue.Snapshot, len(c.nodes))
	for i, node := range c.nodes {
		if between[i], _, err = node.LookAgain(ctx); err != nil {
			return life, err
		}
		if changes[i], err = node.Changes(ctx); err != nil {
			return life, err
		}
		// What is gone is damage, whichever command took it.
		maps.DeleteFunc(changes[i], func(_ string, change residue.Change) bool { return change == residue.Removed })
	}

	failures, err := c.takeDown(ctx)
	if err != nil {
		return life, err
	}
	left, now, err := c.settleItems(ctx, func(now objects) ([]residue.Item, error) {
		onNodes, err := c.addedOnNodes(ctx)
		return append(now.leftovers(c.before, inUse), onNodes...), err
	})
	if err != nil {
		return life, err
	}
	life.Leftovers, c.uninstalled = append(failures, left...), true

	onNodes, err := c.onNodes(func(i int, node *scratch.Machine) ([]residue.Item, error) {
		return node.Damage(ctx, changes[i], between[i])
	})
	if err == nil && c.blames(now.damage(c.before, inUse)) {
		// A bystander may need a moment to recover from what was put back.
		_, now, err = c.settleItems(ctx, func(now objects) ([]residue.Item, error) { return now.damage(c.before, inUse), nil })
	}
	life.Damage = append(now.damage(c.before, inUse), onNodes...)
	return life, err
}

// Reinstall installs the add-on again on the cluster that the Lifecycle has left, whatever is in it.
func (r *Runner) Reinstall(ctx context.Context, life Lifecycle) (Result, error) {
	return r.reinstall.get(func() (Result, error) {
		r.Trial.Step("installing %s again", r.Name)
		asLeft := func(c *cluster, ctx context.Context) (bool, error) {
			if c.uninstalled {
				return true, nil
			}
			return c.restore(ctx)
		}
		return r.onCluster(ctx, asLeft, func(ctx context.Context, c *cluster) ([]residue.Item, error) {
			if !c.uninstalled {
				if _, err := c.live(ctx); err != nil {
					return nil, errors.New(err.Error())
				}
			}
			return c.installAgain(ctx, life.firstInstall)
		})
	})
}

func (c *cluster) installAgain(ctx context.Context, first *reference) ([]residue.Item, error) {
	err := c.install(ctx)
	if err == nil {
		err = c.create(ctx)
	}
	if err != nil {
		return blame(err)
	}
	return c.compare(ctx, first, create, c.quiet())
}

// InterruptedInstalls are the points at which the install command can be killed.
func (r *Runner) InterruptedInstalls(ctx context.Context, life Lifecycle) (Sweep, Evidence, error) {
	// A second install shows which names are made up anew.
	var again []gate.Write
	result, err := r.onCluster(ctx, (*cluster).restore, func(ctx context.Context, c *cluster) (_ []residue.Item, err error) {
		again, err = c.record(ctx, c.commands, c.install)
		return nil, err
	})
	return Sweep{
		Points: gate.Points(string(install), 0, life.firstInstall.runs[0].steps[install], again), reference: life.firstInstall, compared: []stage{create}, isFit: (*cluster).restore,
		lead: "After SIGKILL %s, and an uninstall, the next install did not end as the first:",
		try: func(ctx context.Context, c *cluster, point gate.Point) (bool, []residue.Item, error) {
			landed, err := c.interruptInstall(ctx, point)
			if err != nil || !landed {
				return false, nil, err
			}
			// It may well fail, over what was never installed.
			if err := unlessBlamed(c.uninstall(ctx)); err != nil {
				return true, nil, err
			}
			if _, err := c.settle(ctx, c.hold(), func(now objects) (bool, error) { return !c.isClearing(now), nil }); err != nil {
				return true, nil, err
			}
			items, err := c.installAgain(ctx, life.firstInstall)
			return true, items, err
		},
	}, result.Evidence, err
}

func (c *cluster) interruptInstall(ctx context.Context, point gate.Point) (landed bool, err error) {
	running, kill := context.WithCancel(ctx)
	defer kill()
	ended := make(chan struct{})
	c.installed = true
	landing, err := c.gate.Crash(ctx, c.commands, point,
		func() error {
			c.journal.note("killing the install command after %s", point.Step)
			kill()
			<-ended
			return nil
		},
		func() error {
			defer close(ended)
			if err := c.run(running, install); err != nil && running.Err() == nil {
				return fmt.Errorf("before the fault was due, %s", err.Error())
			}
			return nil
		})
	c.noteLate(landing)
	return landing != nil, err
}

func (c *cluster) noteLate(landing *gate.Landing) {
	if landing != nil && len(landing.Late) > 0 {
		c.journal.note("these writes got through before the kill: %q", landing.Late)
	}
}
