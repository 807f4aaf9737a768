// Package workload is a pod that a spec has put on a node of its choice.
package workload

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	imageutils "k8s.io/kubernetes/test/utils/image"
)

// Image is the one image that the suite's own pods use. Upstream publishes it for
// Linux and for Windows.
func Image() string { return imageutils.GetE2EImage(imageutils.BusyBox) }

// Pod follows one pod by its UID.
type Pod struct {
	Client typedcorev1.PodInterface
	// Object is the pod as last seen.
	Object *corev1.Pod
}

// Refresh reads the pod again, and reports whether it still exists.
func (p *Pod) Refresh(ctx context.Context) (bool, error) {
	live, err := p.Client.Get(ctx, p.Object.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || (err == nil && p.Object.UID != "" && live.UID != p.Object.UID) {
		return false, nil
	}
	if err == nil {
		p.Object = live
	}
	return err == nil, err
}

// ObstacleToGone describes the pod for as long as the API has it.
func (p *Pod) ObstacleToGone(ctx context.Context) (string, error) {
	if exists, err := p.Refresh(ctx); err != nil || !exists {
		return "", err
	}
	return Describe(p.Object), nil
}

// Remove deletes the pod. With no grace period given, it has its own.
func (p *Pod) Remove(ctx context.Context, graceSeconds *int64) error {
	return p.Client.Delete(ctx, p.Object.Name, metav1.DeleteOptions{
		GracePeriodSeconds: graceSeconds,
		Preconditions:      metav1.NewUIDPreconditions(string(p.Object.UID)),
	})
}

// Tolerations let a pod onto a node, whatever its taints are now.
func Tolerations(node *corev1.Node) []corev1.Toleration {
	var tolerations []corev1.Toleration
	for _, taint := range node.Spec.Taints {
		tolerations = append(tolerations, corev1.Toleration{Key: taint.Key, Operator: corev1.TolerationOpExists, Effect: taint.Effect})
	}
	return tolerations
}

// Refused tells a policy's answer from a broken manifest or a broken cluster.
// Webhooks and admission policies choose their own status codes.
func Refused(err error) bool {
	return err != nil && (apierrors.IsForbidden(err) ||
		strings.Contains(err.Error(), "denied the request") || strings.Contains(err.Error(), "denied request"))
}
