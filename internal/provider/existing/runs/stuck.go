package runs

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	nodeutil "k8s.io/kubernetes/pkg/util/node"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aftermath-e2e/aftermath/internal/kube"
)

// NodeIsDown reports a node that surely has no kubelet to start or end a pod.
func (r *Registry) NodeIsDown(ctx context.Context, name string) bool {
	node, err := r.Client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	return apierrors.IsNotFound(err) || err == nil && !nodeutil.IsNodeReady(node)
}

// FreePod removes one of a run's deleted pods whose node is down, and else says
// what it waits for. A kubelet that comes back ends a pod that the API lacks.
func (r *Registry) FreePod(ctx context.Context, namespace, name string) (waitsFor string, err error) {
	pod, err := r.Client.CoreV1().Pods(namespace).Get(ctx, name, metav1.GetOptions{})
	if err == nil && r.NodeIsDown(ctx, pod.Spec.NodeName) {
		options := metav1.NewPreconditionDeleteOptions(string(pod.UID))
		options.GracePeriodSeconds = new(int64(0))
		err = r.Client.CoreV1().Pods(namespace).Delete(ctx, name, *options)
	}
	if err != nil {
		return "", client.IgnoreNotFound(err)
	}
	return "it is terminating on " + pod.Spec.NodeName, nil
}

// freeNamespace finishes the deletion of one of a run's namespaces that is empty,
// and else says what it waits for. Kubernetes keeps every deleted namespace while
// some type cannot be listed, as when an APIService dangles. A run makes no
// object of such a type.
func (r *Registry) freeNamespace(ctx context.Context, _, name string) (waitsFor string, err error) {
	found, err := r.Client.CoreV1().Namespaces().List(ctx, metav1.SingleObject(metav1.ObjectMeta{Name: name}))
	if err != nil || len(found.Items) == 0 {
		return "", err
	}
	namespace := &found.Items[0]
	var complaints []string
	blind, filled := false, false
	for _, condition := range namespace.Status.Conditions {
		if condition.Status == corev1.ConditionTrue {
			complaints = append(complaints, condition.Message)
			blind = blind || condition.Type == corev1.NamespaceDeletionDiscoveryFailure || condition.Type == corev1.NamespaceDeletionContentFailure
			filled = filled || condition.Type == corev1.NamespaceContentRemaining
		}
	}
	if !blind || filled || !slices.Contains(namespace.Spec.Finalizers, corev1.FinalizerKubernetes) {
		return strings.Join(complaints, "; "), nil
	}
	// The conditions say "no content" while the pods, which go first, are still ending.
	if held, err := r.someContent(ctx, name); held != "" || err != nil {
		return strings.Join(append(complaints, held), "; "), err
	}
	namespace.Spec.Finalizers = slices.DeleteFunc(namespace.Spec.Finalizers, func(f corev1.FinalizerName) bool { return f == corev1.FinalizerKubernetes })
	if _, err := r.Client.CoreV1().Namespaces().Finalize(ctx, namespace, metav1.UpdateOptions{}); client.IgnoreNotFound(err) != nil {
		return "", fmt.Errorf("the namespace %s is empty, and stays because of the cluster's own trouble (%s); finishing its deletion: %w", name, strings.Join(complaints, "; "), err)
	}
	return "", nil
}

// someContent names an object in a namespace, if it can see one.
func (r *Registry) someContent(ctx context.Context, namespace string) (string, error) {
	served, err := kube.Discover(ctx, r.Client.Discovery())
	if err != nil {
		return "", err
	}
	for _, resource := range served.Resources {
		if !resource.Namespaced || !resource.Stored {
			continue
		}
		list, err := r.objects.Resource(resource.GroupVersionResource).Namespace(namespace).List(ctx, metav1.ListOptions{Limit: 1})
		switch builtIn := scheme.Scheme.IsGroupRegistered(resource.Group); {
		case err == nil && len(list.Items) > 0:
			return fmt.Sprintf("it holds the %s %s", resource.Kind, list.Items[0].Name), nil
		case err != nil && !apierrors.IsForbidden(err) && (builtIn || ctx.Err() != nil):
			return "", err
		}
	}
	return "", nil
}
