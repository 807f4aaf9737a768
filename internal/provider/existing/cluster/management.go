package cluster

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/kube"
)

func (c *Cluster) checkClusterAPI() error {
	if c.options.Config.Adoption.Template == "" {
		return unavailable("set adoption.template to a cluster template of the kcp-adoption flavor")
	}
	const advice = "install Cluster API 1.11 or later, or set adoption.kubeconfig to a management cluster"
	if err := c.checkServed(clusterv1.GroupVersion.String(), "Cluster", advice); err != nil {
		return err
	}
	return c.checkServed(controlplanev1.GroupVersion.String(), "KubeadmControlPlane", advice)
}

func (c *Cluster) checkInMemoryMachines() error {
	if err := c.checkClusterAPI(); err != nil {
		return err
	}
	return c.checkServed("infrastructure.cluster.x-k8s.io/v1beta2", "DevMachine", "install Cluster API's development provider")
}

func (c *Cluster) checkServed(groupVersion, kind, advice string) error {
	served, err := c.client.Discovery().ServerResourcesForGroupVersion(groupVersion)
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	if err != nil || !slices.ContainsFunc(served.APIResources, func(resource metav1.APIResource) bool { return resource.Kind == kind }) {
		return unavailable(fmt.Sprintf("the cluster does not serve %s in %s; %s", kind, groupVersion, advice))
	}
	return nil
}

// ClusterAPI implements proxy.Cluster.
func (c *Cluster) ClusterAPI(ctx context.Context) (proxy.Management, error) {
	if err := c.Supports(ctx, proxy.ClusterAPI); err != nil {
		return nil, err
	}
	return kube.Installed(c, c.options.Config), nil
}
