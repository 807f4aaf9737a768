package runs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/kube"
	"github.com/aftermath-e2e/aftermath/internal/poll"
)

var (
	podResource       = corev1.SchemeGroupVersion.WithResource("pods")
	namespaceResource = corev1.SchemeGroupVersion.WithResource("namespaces")
	clusterResource   = clusterv1.GroupVersion.WithResource("clusters")
)

// Remove deletes a run's namespaces, which hold all that it makes in a user's
// cluster, and waits for them to go. It strips no controller's finalizer. The home
// goes last and only if all else went, so that RemoveDead finds an unfinished removal.
func (r *Registry) Remove(ctx context.Context, runID string) error {
	podsGone := r.config.Interval("default", "wait-pod-gone")
	// The privileged pods go first, whatever else gets stuck.
	failures := []error{r.deleteAll(ctx, podResource, Home(runID), labelled(runID), podsGone, r.FreePod)}

	spared := []string{"metadata.name!=" + Home(runID)}
	others := labelled(runID)
	others.FieldSelector = spared[0]
	var namespaces *metav1.PartialObjectMetadataList
	if err := poll.For(ctx, podsGone, "a list of the namespaces of run "+runID, func(ctx context.Context) (_ string, err error) {
		namespaces, err = r.objects.Resource(namespaceResource).List(ctx, others)
		return kube.Obstacle(err)
	}); err != nil {
		return leftBy(runID, append(failures, err)...)
	}
	// A Cluster needs its namespace's Secrets to give its machines back.
	for _, namespace := range namespaces.Items {
		if err := r.deleteAll(ctx, clusterResource, namespace.Name, metav1.ListOptions{}, r.config.Interval("kcp-adoption", "wait-delete"), nil); err != nil {
			failures = append(failures, fmt.Errorf("%w; their machines may still be running", err))
			spared = append(spared, "metadata.name!="+namespace.Name)
		}
	}
	others.FieldSelector = strings.Join(spared, ",")
	failures = append(failures, r.deleteAll(ctx, namespaceResource, "", others, podsGone, r.freeNamespace))
	if err := leftBy(runID, failures...); err != nil {
		return err
	}
	return leftBy(runID, r.deleteAll(ctx, namespaceResource, "", labelled(runID), podsGone, r.freeNamespace))
}

func leftBy(runID string, failures ...error) error {
	if err := errors.Join(failures...); err != nil {
		return fmt.Errorf("%w\nwhat is left is labelled %s=%s, and \"aftermath down\" tries again", err, proxy.RunLabel, runID)
	}
	return nil
}

// deleteAll calls free, if there is one, for each object that stays after its deletion.
func (r *Registry) deleteAll(
	ctx context.Context, resource schema.GroupVersionResource, namespace string, selection metav1.ListOptions, interval config.Interval,
	free func(ctx context.Context, namespace, name string) (waitsFor string, err error),
) error {
	api := r.objects.Resource(resource).Namespace(namespace)
	what := resource.Resource + " to go"
	if namespace != "" {
		what += " from " + namespace
	}
	return poll.For(ctx, interval, what, func(ctx context.Context) (string, error) {
		list, err := api.List(ctx, selection)
		// A run cannot have made Clusters where there is no such type, or where it may not list them.
		if resource == clusterResource && (apierrors.IsNotFound(err) || apierrors.IsForbidden(err)) {
			return "", nil
		}
		if err != nil {
			return kube.Obstacle(err)
		}
		var left []string
		for _, object := range list.Items {
			var waitsFor string
			if object.DeletionTimestamp == nil {
				err = api.Delete(ctx, object.Name, *metav1.NewPreconditionDeleteOptions(string(object.UID)))
			} else if free != nil {
				waitsFor, err = free(ctx, namespace, object.Name)
			}
			if err != nil && !apierrors.IsNotFound(err) {
				return kube.Obstacle(err)
			}
			if waitsFor != "" {
				waitsFor = " (" + waitsFor + ")"
			}
			left = append(left, object.Name+waitsFor)
		}
		if len(left) == 0 {
			return "", nil
		}
		return "still there: " + strings.Join(left, ", "), nil
	})
}

// Events gives the events of a run's own pods. The rest of the cluster's
// logs are the user's.
func (r *Registry) Events(ctx context.Context, runID string) ([]byte, error) {
	events, err := r.Client.CoreV1().Events(Home(runID)).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("reading the run's events: %w", err)
	}
	slices.SortStableFunc(events.Items, func(a, b corev1.Event) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	var log bytes.Buffer
	for _, event := range events.Items {
		fmt.Fprintf(&log, "%s %s %s: %s\n", event.CreationTimestamp.UTC().Format("15:04:05"), event.InvolvedObject.Name, event.Reason, event.Message)
	}
	return log.Bytes(), nil
}
