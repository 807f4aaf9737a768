// Package runs keeps track of the suite's runs in a user's cluster: which of
// them live, which nodes they hold, and what is theirs to remove.
//
// Each run has a home namespace, with a Lease that it renews while it lives.
package runs

import (
	"context"
	"fmt"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	psa "k8s.io/pod-security-admission/api"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/kube"
	"github.com/aftermath-e2e/aftermath/internal/poll"
)

const (
	heartbeatName   = "heartbeat"
	heartbeatPeriod = 3 * time.Second
	// deadAfter is how long a heartbeat must be seen standing still. No two
	// machines' clocks are compared.
	deadAfter = 10 * heartbeatPeriod
)

// Registry is the runs of one cluster.
type Registry struct {
	Client    kubernetes.Interface
	objects   metadata.Interface
	config    *config.Config
	deadAfter time.Duration
}

// Open contacts nothing yet.
func Open(restConfig *rest.Config, cfg *config.Config) (*Registry, error) {
	restConfig = kube.Impatient(restConfig, cfg.Interval("default", "wait-answer").Timeout)
	client, err := kubernetes.NewForConfig(restConfig)
	if err != nil {
		return nil, err
	}
	objects, err := metadata.NewForConfig(restConfig)
	return &Registry{Client: client, objects: objects, config: cfg, deadAfter: deadAfter}, err
}

// Home is the namespace of a run's probe pods, scratch pods and Leases.
func Home(runID string) string { return "aftermath-" + runID }

func labelled(runID string) metav1.ListOptions {
	return metav1.ListOptions{LabelSelector: proxy.RunLabel + "=" + runID}
}

// Begin makes a run's home, and shows that the run lives until stop is called.
func (r *Registry) Begin(ctx context.Context, namespace *corev1.Namespace) (stop func(), err error) {
	home := namespace.Name
	if _, err := r.Client.CoreV1().Namespaces().Create(ctx, namespace, metav1.CreateOptions{}); err != nil {
		return nil, fmt.Errorf("making the namespace %s: %w", home, err)
	}
	leases := r.Client.CoordinationV1().Leases(home)
	if _, err := leases.Create(ctx, &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: heartbeatName}}, metav1.CreateOptions{}); err != nil {
		return nil, fmt.Errorf("making the run's Lease: %w", err)
	}
	err = poll.For(ctx, r.config.Interval("default", "wait-start"), "the default ServiceAccount of "+home, func(ctx context.Context) (string, error) {
		_, err := r.Client.CoreV1().ServiceAccounts(home).Get(ctx, "default", metav1.GetOptions{})
		return kube.Obstacle(err)
	})
	if err != nil {
		return nil, err
	}

	beating, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var heart sync.WaitGroup
	heart.Go(func() {
		wait.UntilWithContext(beating, func(ctx context.Context) {
			ctx, cancel := context.WithTimeout(ctx, 2*heartbeatPeriod)
			defer cancel()
			patch := fmt.Appendf(nil, `{"spec":{"renewTime":%q}}`, time.Now().UTC().Format(metav1.RFC3339Micro))
			_, _ = leases.Patch(ctx, heartbeatName, types.MergePatchType, patch, metav1.PatchOptions{}) // one missed beat does no harm
		}, heartbeatPeriod)
	})
	return func() { cancel(); heart.Wait() }, nil
}

// PlanHome returns a home that the cluster would both admit and let go. It makes nothing.
func (r *Registry) PlanHome(ctx context.Context, runID string) (*corev1.Namespace, error) {
	plain := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: Home(runID), Labels: map[string]string{proxy.RunLabel: runID}}}
	home, dryRun := plain.DeepCopy(), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
	for _, label := range []string{psa.EnforceLevelLabel, psa.WarnLevelLabel} {
		home.Labels[label] = string(psa.LevelPrivileged)
	}
	_, err := r.Client.CoreV1().Namespaces().Create(ctx, home, dryRun)
	if IsRefusal(err) {
		// Specs that need no privileged pod can run all the same.
		home = plain
		_, err = r.Client.CoreV1().Namespaces().Create(ctx, home, dryRun)
	}
	if err == nil {
		err = r.checkRemovable(ctx, home)
	}
	if err != nil {
		return nil, fmt.Errorf("the namespace %s was not made: %w", home.Name, err)
	}
	return home, nil
}

// IsRefusal reports whether authorisation or admission turned a request down.
// Policies answer with Invalid by default, and webhooks with BadRequest.
func IsRefusal(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
}
