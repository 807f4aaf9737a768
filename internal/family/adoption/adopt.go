package adoption

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/aftermath-e2e/aftermath/internal/harness"
	"github.com/aftermath-e2e/aftermath/internal/poll"
)

// controllerLock is held for writing while the KCP controller is down, and for
// reading by whoever needs its webhooks or must be sure that it is looking.
const controllerLock = "kcp-controller"

// crashReplicas is the smallest control plane of which a part can be adopted.
const crashReplicas = 3

// Crash has a Cluster adopted, and kills the KCP controller as soon as it has
// taken its first object. An adoption can be quicker than a kill, so until then
// one Machine has another controller, which keeps the work unfinished.
func Crash(ctx context.Context, t *harness.Trial, management Management) (Evidence, error) {
	c, err := newCluster(ctx, t, management, crashReplicas, true)
	if err != nil {
		return Evidence{}, err
	}
	withheld := &clusterv1.Machine{ObjectMeta: c.meta(c.before.Machines[len(c.before.Machines)-1].Name)}
	c.trial.Step("withholding Machine %s", withheld.Name)
	undo, err := giveOtherController(ctx, c, withheld)
	if err != nil {
		return Evidence{}, err
	}

	unlock := c.trial.Lock(ctx, controllerLock)
	defer unlock()
	if err := c.addControlPlane(ctx); err != nil {
		return Evidence{}, err
	}
	if err := c.history.awaitFirstTaken(ctx, c.trial.Interval("wait-adoption").Timeout); err != nil {
		return Evidence{}, err
	}

	c.trial.Fault("killing the KubeadmControlPlane controller")
	if err := c.management.KillControlPlaneController(ctx); err != nil {
		return Evidence{}, err
	}
	if err := c.release(ctx, withheld, undo); err != nil {
		return Evidence{}, err
	}
	unlock()
	c.trial.Step("waiting for the new controller to finish")
	return c.settle(ctx, "wait-adoption", Evidence.unsettled)
}

// ScaleUp has one Machine adopted, and then asks the KCP for more replicas.
func ScaleUp(ctx context.Context, t *harness.Trial, management Management, replicas int) (Evidence, error) {
	c, evidence, err := adopted(ctx, t, management, 1)
	if err != nil {
		return Evidence{}, err
	}
	if faults := evidence.MachinesKept(); len(faults) > 0 {
		return Evidence{}, fmt.Errorf("the adoption did not come about: %s", strings.Join(descriptions(faults), "; "))
	}
	c.trial.Step("scaling the KubeadmControlPlane to %d", replicas)
	c.replicas = replicas
	unlock := c.trial.RLock(ctx, controllerLock)
	err = c.patch(ctx, c.plan.controlPlane.DeepCopy(), `{"spec": {"replicas": %d}}`, replicas)
	unlock()
	if err != nil {
		return Evidence{}, err
	}

	// New machines may take long to boot, but ordering the first one does not.
	unstarted := func(e Evidence) []string {
		if len(e.After.Machines) > len(e.Before.Machines) || e.machines().final {
			return nil
		}
		return []string{"a new Machine"}
	}
	if evidence, err := c.observeUntil(ctx, "wait-adoption", unstarted); err != nil {
		return evidence, poll.IgnoreTimeUp(err)
	}
	return c.settle(ctx, "wait-machines", func(e Evidence) []string {
		if machines := e.machines(); !machines.final {
			return descriptions(machines.items)
		}
		return nil
	})
}

func (c *cluster) addControlPlane(ctx context.Context) (err error) {
	watchCtx, stop := context.WithCancel(ctx)
	c.trial.Always(func(context.Context) error { stop(); return nil })
	if c.history, err = c.watchHistory(watchCtx); err != nil {
		return fmt.Errorf("watching Machines and Secrets: %w", err)
	}
	if c.before, err = c.look(ctx); err != nil {
		return err
	}
	c.trial.Step("adding the KubeadmControlPlane")
	return c.apply(ctx, c.plan.step2)
}

// settle waits until nothing is pending, watches a while longer in case the KCP
// undoes something, and waits again. If the time runs out, it gives the last
// evidence: that is for the spec to judge.
func (c *cluster) settle(ctx context.Context, interval string, pending func(Evidence) []string) (Evidence, error) {
	evidence, err := c.observeUntil(ctx, interval, pending)
	if err == nil {
		err = c.watchQuietly(ctx, 0)
	}
	if err == nil {
		evidence, err = c.observeUntil(ctx, interval, pending)
	}
	return evidence, poll.IgnoreTimeUp(err)
}

// observeUntil gives the last evidence also when the time runs out.
func (c *cluster) observeUntil(ctx context.Context, interval string, pending func(Evidence) []string) (evidence Evidence, err error) {
	err = c.await(ctx, interval, "the KubeadmControlPlane", func(ctx context.Context) (_ []string, err error) {
		evidence, err = c.observe(ctx)
		return pending(evidence), err
	})
	return evidence, err
}

// watchQuietly leaves the history to record for the time that "nothing happens" is watched.
func (c *cluster) watchQuietly(ctx context.Context, atLeast time.Duration) error {
	quiet := max(c.trial.Interval("watch-quiet").Timeout, atLeast.Round(time.Second))
	c.trial.Step("watching for %s", quiet)
	return poll.Sleep(ctx, quiet)
}

func (c *cluster) observe(ctx context.Context) (Evidence, error) {
	after, lookErr := c.look(ctx)
	seen, watchErr := c.history.read(ctx)
	return Evidence{Replicas: c.replicas, Before: c.before, After: after, Seen: seen}, errors.Join(lookErr, watchErr)
}
