package runs

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
)

// RemoveDead removes the objects of each run whose heartbeat has stopped. A run
// with no home here is another provider's, and is left alone.
func (r *Registry) RemoveDead(ctx context.Context, say func(format string, args ...any)) error {
	namespaces, err := r.client.CoreV1().Namespaces().List(ctx, metav1.ListOptions{LabelSelector: proxy.RunLabel})
	if err != nil {
		return fmt.Errorf("listing runs: %w", err)
	}
	silent := map[string]time.Time{}
	for _, namespace := range namespaces.Items {
		if runID := namespace.Labels[proxy.RunLabel]; namespace.Name == Home(runID) {
			if silent[runID], err = r.lastBeat(ctx, runID); err != nil {
				return err
			}
		}
	}
	if len(silent) > 0 {
		say("Listening for up to %s for the heartbeats of %v", r.deadAfter, slices.Sorted(maps.Keys(silent)))
	}

	for deadline := time.Now().Add(r.deadAfter); len(silent) > 0 && time.Now().Before(deadline); {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(r.deadAfter / 30):
		}
		for runID, before := range silent {
			now, err := r.lastBeat(ctx, runID)
			if err != nil {
				return err
			}
			if !now.Equal(before) {
				say("Run %s is alive, and stays", runID)
				delete(silent, runID)
			}
		}
	}

	var failures []error
	for _, runID := range slices.Sorted(maps.Keys(silent)) {
		say("Removing what the dead run %s left", runID)
		failures = append(failures, r.Remove(ctx, runID))
	}
	return errors.Join(failures...)
}

// lastBeat is by the run's own clock, and zero if it has never beaten.
func (r *Registry) lastBeat(ctx context.Context, runID string) (time.Time, error) {
	lease, err := r.client.CoordinationV1().Leases(Home(runID)).Get(ctx, heartbeatName, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return time.Time{}, nil
	case err != nil:
		return time.Time{}, fmt.Errorf("reading the heartbeat of run %s: %w", runID, err)
	case lease.Spec.RenewTime == nil:
		return time.Time{}, nil
	}
	return lease.Spec.RenewTime.Time, nil
}
