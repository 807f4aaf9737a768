package runs

import (
	"context"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/provider/provision"
)

const undoTimeout = 30 * time.Second

// Hold gives a run's caller a node to itself, among all processes and all runs.
// If the node is taken it names the obstacle instead.
//
// A hold is a Lease in the run's home, so it outlives the Node and goes with the
// run. Each contender makes its own and then looks for others: two may both step
// back, but never both go on.
func (r *Registry) Hold(ctx context.Context, runID, node string) (obstacle string, err error) {
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: holdName(node), Labels: map[string]string{proxy.RunLabel: runID}}}
	_, err = r.Client.CoordinationV1().Leases(Home(runID)).Create(ctx, lease, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return node + " is held by another spec", nil
	}
	if err != nil {
		return "", fmt.Errorf("holding %s: %w", node, err)
	}
	if obstacle, err = r.rival(ctx, runID, node); obstacle != "" || err != nil {
		err = provision.Undo(ctx, undoTimeout, err, func(ctx context.Context) error { return r.Unhold(ctx, runID, node) })
	}
	return obstacle, err
}

// rival names another run that holds the node, or has a probe or scratch pod on it.
func (r *Registry) rival(ctx context.Context, runID, node string) (string, error) {
	others := proxy.RunLabel + "," + proxy.RunLabel + "!=" + runID
	const taken = `%s is in use by the run of namespace %s; if that is dead, "aftermath down" frees it`
	leases, err := r.Client.CoordinationV1().Leases("").List(ctx, metav1.ListOptions{LabelSelector: others})
	if err != nil {
		return "", err
	}
	for _, lease := range leases.Items {
		if lease.Name == holdName(node) {
			return fmt.Sprintf(taken, node, lease.Namespace), nil
		}
	}
	pods, err := r.Client.CoreV1().Pods("").List(ctx, metav1.ListOptions{LabelSelector: others, FieldSelector: "spec.nodeName=" + node})
	if err != nil || len(pods.Items) == 0 {
		return "", err
	}
	return fmt.Sprintf(taken, node, pods.Items[0].Namespace), nil
}

// Unhold undoes Hold.
func (r *Registry) Unhold(ctx context.Context, runID, node string) error {
	err := r.Client.CoordinationV1().Leases(Home(runID)).Delete(ctx, holdName(node), metav1.DeleteOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("giving %s back: %w", node, err)
	}
	return nil
}

// IsHeld reports whether any run holds the node.
func (r *Registry) IsHeld(ctx context.Context, node string) (bool, error) {
	leases, err := r.Client.CoordinationV1().Leases("").List(ctx, metav1.ListOptions{LabelSelector: proxy.RunLabel, FieldSelector: "metadata.name=" + holdName(node)})
	return err == nil && len(leases.Items) > 0, err
}

func holdName(node string) string { return "hold." + node }
