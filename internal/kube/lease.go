package kube

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// LeaseRenewal is by the holder's own clock. It is zero if there is no Lease, or it was never renewed.
func LeaseRenewal(ctx context.Context, api kubernetes.Interface, namespace, name string) (time.Time, error) {
	lease, err := api.CoordinationV1().Leases(namespace).Get(ctx, name, metav1.GetOptions{})
	if client.IgnoreNotFound(err) != nil {
		return time.Time{}, fmt.Errorf("reading the Lease %s/%s: %w", namespace, name, err)
	}
	if err != nil || lease.Spec.RenewTime == nil {
		return time.Time{}, nil
	}
	return lease.Spec.RenewTime.Time, nil
}
