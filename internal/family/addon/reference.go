package addon

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
	"github.com/aftermath-e2e/aftermath/internal/sweep/gate"
)

// mostRuns is how many undisturbed runs must agree before a difference is blamed.
const mostRuns = 3

// undisturbed is what a run with no fault wrote in each stage, and the state after it.
type undisturbed struct {
	steps  map[stage][]gate.Write
	states map[stage]sweep.State
}

func newUndisturbed() undisturbed {
	return undisturbed{steps: map[stage][]gate.Write{}, states: map[stage]sweep.State{}}
}

// reference is the undisturbed runs with which a disturbed one is compared. Two
// can agree by chance or by sharing a cluster, so it takes more when that matters.
type reference struct {
	// repeat makes a further run.
	repeat func(*cluster, context.Context) (undisturbed, error)

	mutex sync.Mutex
	runs  []undisturbed
	err   error
}

// expect gives the state after a stage, and from how many runs it was learnt.
func (r *reference) expect(which stage) (*sweep.Expectation, int) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	var runs []sweep.Run
	for _, run := range r.runs {
		runs = append(runs, sweep.Run{Looks: []sweep.State{run.states[which]}})
	}
	return sweep.Learn(runs...), len(runs)
}

func (r *reference) points(which stage, order int) []gate.Point {
	var steps [][]gate.Write
	for _, run := range r.runs {
		steps = append(steps, run.steps[which])
	}
	return gate.Points(string(which), order, steps...)
}

// outgrow sees that there are more runs than known, and reports whether there are.
func (r *reference) outgrow(ctx context.Context, runner *Runner, known int) (bool, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if len(r.runs) == known && known < mostRuns && r.err == nil {
		runner.Trial.Step("running %s undisturbed once more, before blaming it", runner.Name)
		_, err := runner.onCluster(ctx, nil, func(ctx context.Context, c *cluster) ([]residue.Item, error) {
			run, err := r.repeat(c, ctx)
			if err == nil {
				r.runs = append(r.runs, run)
			}
			return nil, err
		})
		if err != nil {
			// Not wrapped: a failure there is none of the disturbed run's.
			r.err = fmt.Errorf("in a further undisturbed run: %s", err.Error())
		}
	}
	return len(r.runs) > known, r.err
}

// masked lists what varies by itself after the stages.
func (r *reference) masked(stages ...stage) string {
	var text strings.Builder
	for _, which := range stages {
		expected, _ := r.expect(which)
		for _, line := range expected.Masked() {
			fmt.Fprintf(&text, "after %s: %s\n", which, line)
		}
	}
	return text.String()
}

// compare waits until the cluster is calm and in the state after a stage. It lists how it differs.
func (c *cluster) compare(ctx context.Context, ref *reference, which stage, calm time.Duration) (differences []residue.Item, err error) {
	now, err := c.rest(ctx, calm)
	if err != nil {
		return nil, err
	}
	state, err := c.state(ctx, now)
	if err != nil {
		return nil, err
	}
	var expected *sweep.Expectation
	for more := true; more; {
		var known int
		expected, known = ref.expect(which)
		if differences, _ = expected.Differences(state); !c.blames(differences) {
			return differences, nil
		}
		c.journal.note("after %s, it differs from %d undisturbed runs: %s", which, known, residue.Untolerated(differences, c.Tolerated())[0].Description)
		if more, err = ref.outgrow(ctx, c.Runner, known); err != nil {
			return nil, err
		}
	}
	differences, _, err = c.settleItems(ctx, func(now objects) (_ []residue.Item, err error) {
		state, err = c.state(ctx, now)
		differences, _ := expected.Differences(state)
		return differences, err
	})
	if c.blames(differences) {
		c.journal.attach("state.txt", describe(state))
		c.journal.attach("state-undisturbed.txt", describe(ref.runs[0].states[which]))
	}
	return differences, err
}

// record gives the steps that a client makes during some work.
func (c *cluster) record(ctx context.Context, client gate.Client, work func(context.Context) error) ([]gate.Write, error) {
	position, err := c.log.CatchUp(ctx)
	if err == nil {
		err = work(ctx)
	}
	if err != nil {
		return nil, err
	}
	writes, err := c.log.Since(ctx, position)
	return client.Steps(writes), err
}

// finalState is the state once nothing has happened for watch-quiet.
func (c *cluster) finalState(ctx context.Context) (sweep.State, error) {
	now, err := c.rest(ctx, c.quiet())
	if err != nil {
		return sweep.State{}, err
	}
	return c.state(ctx, now)
}
