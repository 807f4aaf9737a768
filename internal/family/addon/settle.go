package addon

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/poll"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
)

// A look at the whole API is too costly for the pause of most intervals.
const lookPause, longestPause = 500 * time.Millisecond, 3 * time.Second

// quiet is how long nothing must happen before a state counts as the end.
func (r *Runner) quiet() time.Duration { return r.Trial.Interval("watch-quiet").Timeout }

// hold is quiet's like for a state that is only passed through.
func (r *Runner) hold() time.Duration { return r.quiet() / 4 }

// settle looks at the API, each time after a calm, until isDone. The add-on has
// wait-residue for that, and more while the cluster has work of its own left.
func (c *cluster) settle(ctx context.Context, calm time.Duration, isDone func(now objects) (bool, error)) (now objects, err error) {
	patience, since := c.Trial.Interval("wait-residue").Timeout, time.Now()
	within := poll.Interval{Timeout: patience + c.Trial.Interval("wait-pod-gone").Timeout, Poll: lookPause}
	err = poll.Until(ctx, within, longestPause, func() (bool, error) {
		var lookedAt time.Time
		if err := c.log.WhenQuiet(ctx, c.stirred, calm, func() (err error) {
			lookedAt = time.Now()
			now, err = c.lister.list(ctx)
			return err
		}); err != nil {
			return false, err
		}
		if now.awaitsCluster(lookedAt) {
			since = lookedAt
		}
		done, err := isDone(now)
		return done || lookedAt.Sub(since) >= patience, err
	})
	return now, poll.IgnoreTimeUp(err)
}

// rest waits until nothing is starting or going.
func (c *cluster) rest(ctx context.Context, calm time.Duration) (objects, error) {
	return c.settle(ctx, calm, func(now objects) (bool, error) {
		return now.starting() == "" && !c.isClearing(now), nil
	})
}

func (c *cluster) isClearing(now objects) bool {
	return len(now.stuck(c.before)) > 0 || now.awaitsCluster(time.Now())
}

// settleItems gives what the last look found, with what is tolerated still in it.
func (c *cluster) settleItems(ctx context.Context, look func(now objects) ([]residue.Item, error)) (items []residue.Item, now objects, err error) {
	now, err = c.settle(ctx, c.hold(), func(now objects) (_ bool, err error) {
		items, err = look(now)
		return !c.blames(items) && !now.awaitsCluster(time.Now()), err
	})
	return items, now, err
}

// awaitWorkloads fails if one does not come up.
func (c *cluster) awaitWorkloads(ctx context.Context) error {
	within := c.Trial.Interval("wait-pod")
	err := poll.For(ctx, within, "the workloads", func(ctx context.Context) (string, error) {
		if err := c.log.AwaitQuiet(ctx, c.stirred, c.hold()); err != nil {
			return "", err
		}
		now, err := c.lister.list(ctx)
		return now.starting(), err
	})
	if late, ok := errors.AsType[*poll.TimeUp](err); ok {
		return failure(fmt.Sprintf("after %s, %s", within.Timeout, late.LastSeen))
	}
	return err
}

// logs may differ or be absent in a state.
var logs = regexp.MustCompile(`^(the removal of )?/var/log(/|$)`)

// state is the API and all nodes, named so that it can be compared with another cluster's.
func (c *cluster) state(ctx context.Context, now objects) (sweep.State, error) {
	withoutSecrets, err := c.secrets.remover(ctx)
	if err != nil {
		return sweep.State{}, err
	}
	state := sweep.State{Kinds: append(residue.AllKinds(), residue.Object, residue.Outcome), Facts: now.facts(c.before, withoutSecrets)}
	general := now.generalizer()
	for _, node := range c.nodes {
		own, err := node.State(ctx)
		if err != nil {
			return sweep.State{}, err
		}
		for _, fact := range own.Facts {
			if fact.Name = general(fact.Name); !logs.MatchString(fact.Name) {
				state.Facts = append(state.Facts, fact)
			}
		}
	}
	return state, nil
}

// clear deletes what was added to keep, once all that is going has gone. It lists
// what is stuck in deletion, and what the API refuses to delete.
func (c *cluster) clear(ctx context.Context, keep objects) (stuck []residue.Item, now objects, err error) {
	deleted := map[string]bool{}
	// What a round deletes has the next round's whole time to go.
	for earlier := -1; err == nil && len(deleted) > earlier; {
		earlier = len(deleted)
		began := time.Now()
		now, err = c.settle(ctx, c.hold(), func(now objects) (_ bool, err error) {
			// The garbage collector may be the one that is refused.
			collecting := now.awaitsCluster(time.Now()) && time.Since(began) < 2*collectorPeriod
			if stuck = now.stuck(c.before); c.blames(stuck) || collecting {
				return false, nil
			}
			refused, err := c.deleteOnce(ctx, now.rootsAddedTo(keep), deleted)
			stuck = append(stuck, refused...)
			return len(deleted) > earlier || !c.blames(stuck), err
		})
	}
	return stuck, now, err
}

// deleteOnce leaves out what deleted names, and adds to that.
func (c *cluster) deleteOnce(ctx context.Context, doomed []*object, deleted map[string]bool) (refused []residue.Item, err error) {
	for _, o := range slices.DeleteFunc(doomed, func(o *object) bool { return deleted[o.String()] || o.terminating() }) {
		c.journal.note("deleting %s", o)
		err := c.lister.dynamic.Resource(o.resource).Namespace(o.GetNamespace()).
			Delete(ctx, o.GetName(), metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
		if err == nil || apierrors.IsNotFound(err) {
			deleted[o.String()] = true
		} else if isRefusal(err) {
			refused = append(refused, o.item(": cannot be deleted: "+c.secrets.knownSoFar().Replace(err.Error()), ""))
		} else {
			return nil, fmt.Errorf("deleting %s: %w", o, err)
		}
	}
	return refused, nil
}

// isRefusal tells an answer of the API server's from a failure to reach it.
func isRefusal(err error) bool {
	_, answered := errors.AsType[*apierrors.StatusError](err)
	return answered
}
