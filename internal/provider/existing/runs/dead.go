package runs

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/kube"
	"github.com/aftermath-e2e/aftermath/internal/poll"
)

// RemoveDead removes the objects of each run whose heartbeat has stopped. A run
// with no home here is another provider's, and is left alone.
func (r *Registry) RemoveDead(ctx context.Context, say func(format string, args ...any)) error {
	namespaces, err := r.Client.CoreV1().Namespaces().List(ctx, metav1.ListOptions{LabelSelector: proxy.RunLabel})
	if err != nil {
		return fmt.Errorf("listing runs: %w", err)
	}
	silent := map[string]time.Time{}
	for _, namespace := range namespaces.Items {
		if runID := namespace.Labels[proxy.RunLabel]; namespace.Name == Home(runID) {
			if silent[runID], err = kube.LeaseRenewal(ctx, r.Client, Home(runID), heartbeatName); err != nil {
				return err
			}
		}
	}
	if len(silent) > 0 {
		say("Listening for up to %s for the heartbeats of %v", r.deadAfter, slices.Sorted(maps.Keys(silent)))
	}

	err = poll.Until(ctx, poll.Interval{Timeout: r.deadAfter, Poll: r.deadAfter / 30}, 0, func() (bool, error) {
		for runID, before := range silent {
			if now, err := kube.LeaseRenewal(ctx, r.Client, Home(runID), heartbeatName); err != nil {
				return false, err
			} else if !now.Equal(before) {
				say("Run %s is alive, and stays", runID)
				delete(silent, runID)
			}
		}
		return len(silent) == 0, nil
	})
	if poll.IgnoreTimeUp(err) != nil {
		return err
	}

	var failures []error
	for _, runID := range slices.Sorted(maps.Keys(silent)) {
		say("Removing what the dead run %s left", runID)
		failures = append(failures, r.Remove(ctx, runID))
	}
	return errors.Join(failures...)
}
