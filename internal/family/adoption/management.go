// Package adoption builds clusters from hand-made control-plane Machines, hands
// them to a KubeadmControlPlane (KCP), and records and judges what it does.
package adoption

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	capi "sigs.k8s.io/cluster-api/test/framework"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
)

// Management is a management cluster, and the template to use on it.
type Management struct {
	proxy.Management
	Render Renderer
	// Prepare, if set, is given each new namespace while it is empty.
	Prepare func(namespace string)
}

func (m Management) client() (client.WithWatch, error) {
	scheme := runtime.NewScheme()
	capi.TryAddDefaultSchemes(scheme)
	restConfig := rest.CopyConfig(m.GetRESTConfig())
	restConfig.QPS = -1
	restConfig.WarningHandler = rest.NoWarnings{}
	api, err := client.NewWithWatch(restConfig, client.Options{Scheme: scheme})
	if err != nil {
		return nil, err
	}
	return api, requireKind(api, controlplanev1.GroupVersion.WithKind(controlPlaneKind),
		"install Cluster API 1.11 or later, or set adoption.kubeconfig")
}

func requireKind(api client.Client, kind schema.GroupVersionKind, remedy string) error {
	_, err := api.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
	if meta.IsNoMatchError(err) {
		return &proxy.Unsupported{
			Capability: proxy.ClusterAPI,
			Reason:     fmt.Sprintf("the management cluster has no %s in %s; %s", kind.Kind, kind.GroupVersion(), remedy),
		}
	}
	return err
}

// timeoutError is a wait that ran out, with what it was still waiting for.
type timeoutError struct {
	interval config.Interval
	pending  []string
}

func (e *timeoutError) Error() string {
	return fmt.Sprintf("after %s: %s", e.interval.Timeout, strings.Join(e.pending, "; "))
}

// await polls until nothing is pending. The time limit never cuts a look short,
// so that a slow API server is not mistaken for a slow controller.
func await(ctx context.Context, interval config.Interval, look func() (pending []string, err error)) error {
	var pending []string
	var lookErr error
	err := wait.PollUntilContextTimeout(ctx, interval.Poll, interval.Timeout, true, func(context.Context) (bool, error) {
		pending, lookErr = look()
		return len(pending) == 0, lookErr
	})
	if err != nil && lookErr == nil && ctx.Err() == nil {
		return &timeoutError{interval, pending}
	}
	return err
}
