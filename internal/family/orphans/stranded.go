package orphans

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
)

// strandedPods lists the pods that stay bound to the absent Nodes for longer
// than the pod garbage collector needs.
func (s Search) strandedPods(ctx context.Context, absent map[string]bool, started time.Time) ([]residue.Item, error) {
	for {
		late := time.Since(started) >= s.Collection.Timeout
		var items []residue.Item
		for _, node := range slices.Sorted(maps.Keys(absent)) {
			pods, err := s.podsWithoutNode(ctx, node)
			if err != nil {
				return nil, fmt.Errorf("listing the pods bound to %s: %w", node, err)
			}
			if len(pods) == 0 {
				delete(absent, node)
			}
			items = append(items, pods...)
		}
		if len(items) == 0 || late {
			return items, nil
		}
		if err := pause(ctx, s.Collection, started); err != nil {
			return nil, err
		}
	}
}

func (s Search) podsWithoutNode(ctx context.Context, node string) ([]residue.Item, error) {
	var items []residue.Item
	options := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("spec.nodeName", node).String()}
	if _, err := eachPage(ctx, s.Client.CoreV1().Pods("").List, options, func(page *corev1.PodList) {
		for i := range page.Items {
			items = append(items, strandedItem(&page.Items[i]))
		}
	}); err != nil {
		return nil, err
	}
	if _, err := s.Client.CoreV1().Nodes().Get(ctx, node, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		return nil, err
	}
	return items, nil
}

// The API holds these names to characters that mean nothing to a shell.
func strandedItem(pod *corev1.Pod) residue.Item {
	item := residue.Item{
		Kind:        residue.Object,
		ID:          string(pod.UID),
		Description: fmt.Sprintf("pod %s/%s (UID %s) is bound to the absent Node %s", pod.Namespace, pod.Name, pod.UID, pod.Spec.NodeName),
		Remedy: fmt.Sprintf("make sure that the machine is off for good, or the pod could run twice; then: kubectl delete pod --namespace %s --field-selector metadata.name=%s,spec.nodeName=%s --force",
			pod.Namespace, pod.Name, pod.Spec.NodeName),
	}
	if len(pod.Finalizers) > 0 {
		item.Remedy = fmt.Sprintf("find out why the controllers behind its finalizers %q do not release it, and do not strip them", pod.Finalizers)
	}
	return item
}
