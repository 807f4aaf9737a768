package kube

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
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	capi "sigs.k8s.io/cluster-api/test/framework"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/poll"
)

// controllerSelector matches the pods of upstream's manifests.
const controllerSelector = clusterv1.ProviderNameLabel + "=control-plane-kubeadm"

// Installed is a management cluster whose controllers run as pods.
func Installed(cluster capi.ClusterProxy, cfg *config.Config) proxy.Management {
	return installed{ClusterProxy: cluster, config: cfg}
}

type installed struct {
	capi.ClusterProxy
	config *config.Config
}

// CheckControllerRestart is a *proxy.Unsupported unless the user allows that kill.
func CheckControllerRestart(cfg *config.Config) error {
	if cfg.Adoption.RestartController {
		return nil
	}
	return &proxy.Unsupported{
		Capability: proxy.ControllerRestart, Reason: "set adoption.restartController to let the suite kill the KubeadmControlPlane controller's pod",
	}
}

func (m installed) KillControlPlaneController(ctx context.Context) error {
	if err := CheckControllerRestart(m.config); err != nil {
		return err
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
	return poll.For(ctx, m.config.Interval("default", "wait-pod"), "a new KubeadmControlPlane controller", func(ctx context.Context) (string, error) {
		current, err := core.Pods("").List(ctx, selection)
		if err != nil || slices.ContainsFunc(current.Items, func(pod corev1.Pod) bool { return !killed.Has(pod.UID) && podutil.IsPodReady(&pod) }) {
			return Obstacle(err)
		}
		return "no new pod is Ready", nil
	})
}
