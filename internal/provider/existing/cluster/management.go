package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	capi "sigs.k8s.io/cluster-api/test/framework"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/provider/existing/await"
)

// controllerSelector matches the pods of upstream's manifests.
const controllerSelector = clusterv1.ProviderNameLabel + "=control-plane-kubeadm"

func (c *Cluster) checkClusterAPI() error {
	if c.options.Config.Adoption.Template == "" {
		return lack("set adoption.template to a cluster template of the kcp-adoption flavor")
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
		return lack(fmt.Sprintf("the cluster does not serve %s in %s; %s", kind, groupVersion, advice))
	}
	return nil
}

// ClusterAPI implements proxy.Cluster.
func (c *Cluster) ClusterAPI(ctx context.Context) (proxy.Management, error) {
	if err := c.Supports(ctx, proxy.ClusterAPI); err != nil {
		return nil, err
	}
	return Installed(c, c.options.Config), nil
}

// Installed is a management cluster whose controllers run as pods.
func Installed(cluster capi.ClusterProxy, cfg *config.Config) proxy.Management {
	return installed{ClusterProxy: cluster, config: cfg}
}

type installed struct {
	capi.ClusterProxy
	config *config.Config
}

func checkControllerRestart(cfg *config.Config) error {
	if !cfg.Adoption.RestartController {
		return lack("set adoption.restartController to let the suite kill the KubeadmControlPlane controller's pod")
	}
	return nil
}

func (m installed) KillControlPlaneController(ctx context.Context) error {
	if err := checkControllerRestart(m.config); err != nil {
		return asUnsupported(proxy.ControllerRestart, err)
	}
	core := m.GetClientSet().CoreV1()
	selection := metav1.ListOptions{LabelSelector: controllerSelector}
	old, err := core.Pods("").List(ctx, selection)
	if err != nil {
		return err
	}
	if len(old.Items) == 0 {
		return errors.New("found no KubeadmControlPlane controller: no pod is labelled " + controllerSelector)
	}
	killed := sets.New[types.UID]()
	for _, pod := range old.Items {
		if metav1.GetControllerOf(&pod) == nil {
			return fmt.Errorf("nothing would bring the pod %s/%s back, so it is not killed", pod.Namespace, pod.Name)
		}
		killed.Insert(pod.UID)
	}
	for _, pod := range old.Items {
		if err := core.Pods(pod.Namespace).Delete(ctx, pod.Name, *metav1.NewDeleteOptions(0)); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return await.Until(ctx, m.config.Interval("default", "wait-pod"), "a new KubeadmControlPlane controller", func(ctx context.Context) (string, error) {
		current, err := core.Pods("").List(ctx, selection)
		if err != nil || slices.ContainsFunc(current.Items, func(pod corev1.Pod) bool { return !killed.Has(pod.UID) && isPodReady(&pod) }) {
			return await.Pending(err)
		}
		return "no new pod is Ready", nil
	})
}

func isPodReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
		return condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
	})
}
