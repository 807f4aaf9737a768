// Package adoption builds clusters from hand-made control-plane Machines, hands
// them to a KubeadmControlPlane (KCP), and records and judges what it does.
package adoption

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/kube"
	"github.com/aftermath-e2e/aftermath/internal/poll"
)

// Management is a management cluster, and the template to use on it.
type Management struct {
	proxy.Management
	Render Renderer
	// Prepare, if set, is given each new namespace while it is empty.
	Prepare func(namespace string)
	// disposable means that it goes with the trial, and takes its Clusters along.
	disposable bool
}

func (m Management) client() (client.WithWatch, error) {
	api, err := kube.NewClient(m.GetRESTConfig())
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

// await waits until nothing is pending.
func (c *cluster) await(ctx context.Context, interval, what string, look func(context.Context) (pending []string, err error)) error {
	return poll.For(ctx, c.trial.Interval(interval), what, func(ctx context.Context) (string, error) {
		pending, err := look(ctx)
		return strings.Join(pending, "; "), err
	})
}
