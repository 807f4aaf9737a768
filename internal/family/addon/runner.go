package addon

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/harness/scratch"
	"github.com/aftermath-e2e/aftermath/internal/kube/trialcluster"
)

// evidenceLimit bounds the gathering of evidence from a cluster that may be sick.
const evidenceLimit = time.Minute

// Trial is what a scenario needs of the running spec.
type Trial interface {
	scratch.Trial
}

// Runner runs one add-on's scenarios, for one spec after another. Clusters are
// costly, so a scenario gets an earlier one's if that is seen to be as at its first look.
type Runner struct {
	Subject
	Trial    Trial
	Maker    trialcluster.Maker
	Store    *programs.Store
	ReadData func(path string) ([]byte, error)
	// Dir takes the commands' folders. Empty means the system's temporary one.
	Dir string

	mutex sync.Mutex
	spare []*cluster

	lifecycle remembered[Lifecycle]
	reinstall remembered[Result]
}

// remembered also keeps an error: trying again could hide a flake.
type remembered[T any] struct {
	once  sync.Once
	value T
	err   error
}

func (r *remembered[T]) get(compute func() (T, error)) (T, error) {
	r.once.Do(func() { r.value, r.err = compute() })
	return r.value, r.err
}

// Result is what a scenario shows against the add-on.
type Result struct {
	Items    []residue.Item
	Evidence Evidence
}

// Close releases the clusters.
func (r *Runner) Close(ctx context.Context) error {
	var failures []error
	for c := r.takeSpare(); c != nil; c = r.takeSpare() {
		failures = append(failures, c.release(ctx))
	}
	return errors.Join(failures...)
}

// Kubeconfigs are those of the clusters that Close would release.
func (r *Runner) Kubeconfigs() (files []string) {
	for _, c := range r.spare {
		files = append(files, c.trial.Kubeconfig())
	}
	return files
}

func (r *Runner) takeSpare() *cluster {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if len(r.spare) == 0 {
		return nil
	}
	c := r.spare[0]
	r.spare = r.spare[1:]
	return c
}

// fitness says whether a used cluster can serve a scenario. It may work on it to that end.
type fitness func(c *cluster, ctx context.Context) (bool, error)

// onCluster runs a scenario on a spare cluster that is fit, or else on a new one.
// With no fitness it takes a new one.
func (r *Runner) onCluster(ctx context.Context, isFit fitness, scenario func(context.Context, *cluster) ([]residue.Item, error)) (Result, error) {
	c, err := r.takeFit(ctx, isFit)
	isNew := err == nil && c == nil
	if isNew {
		c, err = r.newCluster(ctx)
	}
	if err != nil {
		return Result{}, err
	}

	var result Result
	err = c.whileUsable(ctx, func(ctx context.Context) (err error) {
		if isNew {
			if err := c.prepare(ctx); err != nil {
				return err
			}
		}
		result.Items, err = scenario(ctx, c)
		return err
	})
	c.secrets.removeFrom(result.Items)
	c.spoilt = err != nil || r.blames(result.Items)
	c.uninstalled = c.uninstalled && err == nil
	gathering, cancel := context.WithTimeout(ctx, evidenceLimit)
	defer cancel()
	result.Evidence = c.takeEvidence(gathering, c.spoilt)

	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.spare = append(r.spare, c)
	return result, err
}

func (r *Runner) takeFit(ctx context.Context, isFit fitness) (*cluster, error) {
	for isFit != nil {
		c := r.takeSpare()
		if c == nil {
			break
		}
		var fit bool
		err := c.whileUsable(ctx, func(ctx context.Context) (err error) {
			fit, err = isFit(c, ctx)
			return err
		})
		if fit && err == nil {
			return c, nil
		}
		// What kept it from being cleared says nothing about the next scenario.
		if err := errors.Join(context.Cause(ctx), c.release(context.WithoutCancel(ctx))); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

func (c *cluster) whileUsable(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.usable, cancel)()
	err := work(ctx)
	return cmp.Or(context.Cause(c.usable), err)
}

// restore takes the add-on and its leftovers out, and reports whether the API and
// the nodes are then as at the first look. Allow entries do not count here.
func (c *cluster) restore(ctx context.Context) (bool, error) {
	if c.spoilt {
		return false, nil
	}
	c.journal.note("clearing the cluster for the next scenario")
	c.uninstalled = false
	if c.created {
		if err := c.delete(ctx); err != nil {
			return false, err
		}
	}
	if c.installed {
		if err := c.awaitUnblocked(ctx); err != nil {
			return false, err
		}
		if err := c.uninstall(ctx); err != nil {
			return false, err
		}
	}
	stuck, now, err := c.clear(ctx, c.before)
	if err != nil || len(slices.Concat(stuck, now.leftovers(c.before, c.before), now.damage(c.before, c.before))) > 0 {
		return false, err
	}
	differences, err := c.onNodes(func(_ int, node *scratch.Machine) ([]residue.Item, error) {
		look, added, err := node.LookAgain(ctx)
		if err != nil {
			return nil, err
		}
		return node.Blamed(append(added.Items(), residue.Damage(node.Before, look)...)), nil
	})
	return len(differences) == 0, err
}

// awaitUnblocked gives the controller the time to release what was deleted.
func (c *cluster) awaitUnblocked(ctx context.Context) error {
	_, err := c.settle(ctx, 0, func(now objects) (bool, error) { return len(now.stuck(c.before)) == 0, nil })
	return err
}
