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
	"github.com/aftermath-e2e/aftermath/internal/kube"
	"github.com/aftermath-e2e/aftermath/internal/poll"
)

// strandedPods lists the pods that stay bound to the absent Nodes for longer
// than the pod garbage collector needs.
func (s Search) strandedPods(ctx context.Context, absent map[string]bool, started time.Time) (items []residue.Item, err error) {
	err = poll.Until(ctx, rest(s.Collection, started), maxPause, func() (bool, error) {
		items = nil
		for _, node := range slices.Sorted(maps.Keys(absent)) {
			pods, err := s.podsWithoutNode(ctx, node)
			if err != nil {
				return false, fmt.Errorf("listing the pods bound to %s: %w", node, err)
			}
			if items = append(items, pods...); len(pods) == 0 {
				delete(absent, node)
			}
		}
		return len(items) == 0, nil
	})
	return items, poll.IgnoreTimeUp(err)
}

func (s Search) podsWithoutNode(ctx context.Context, node string) ([]residue.Item, error) {
	var items []residue.Item
	options := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("spec.nodeName", node).String()}
	if _, err := kube.Each(ctx, s.Client.CoreV1().Pods("").List, options, func(pod *corev1.Pod) { items = append(items, strandedItem(pod)) }); err != nil {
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
