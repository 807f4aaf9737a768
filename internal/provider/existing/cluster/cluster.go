// Package cluster implements proxy.Cluster with nothing but a user's API server
// and the user's own commands.
package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	capi "sigs.k8s.io/cluster-api/test/framework"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/build/nodeimage"
	"github.com/aftermath-e2e/aftermath/internal/kube"
	"github.com/aftermath-e2e/aftermath/internal/provider/existing/pods"
	"github.com/aftermath-e2e/aftermath/internal/provider/existing/runs"
	"github.com/aftermath-e2e/aftermath/internal/provider/provision"
)

// Cluster is a user's cluster, as one process of a run sees it.
type Cluster struct {
	capi.ClusterProxy
	options  provision.Options
	settings config.Existing
	rest     *rest.Config
	client   kubernetes.Interface
	registry *runs.Registry
	noHome   error
}

// Open reads a kubeconfig, and contacts nothing yet.
func Open(kubeconfig string, options provision.Options) (*Cluster, error) {
	loaded, err := clientcmd.LoadFromFile(kubeconfig)
	if err != nil {
		return nil, err
	}
	restConfig, err := clientcmd.NewDefaultClientConfig(*loaded, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	registry, err := runs.Open(restConfig, options.Config)
	if err != nil {
		return nil, err
	}
	return &Cluster{
		ClusterProxy: capi.NewClusterProxy(loaded.CurrentContext, kubeconfig, kube.Scheme()),
		options:      options,
		settings:     withImages(options.Config.Existing),
		rest:         restConfig,
		client:       registry.Client,
		registry:     registry,
	}, nil
}

func withImages(settings config.Existing) config.Existing {
	settings.ProbeImage = cmp.Or(settings.ProbeImage, pods.DefaultProbeImage())
	settings.WindowsProbeImage = cmp.Or(settings.WindowsProbeImage, pods.DefaultProbeImage())
	settings.ScratchImage = cmp.Or(settings.ScratchImage, nodeimage.Published)
	return settings
}

// Images lists the images of the provider's own pods.
func Images(settings config.Existing) []string {
	settings = withImages(settings)
	images := []string{settings.ProbeImage, settings.WindowsProbeImage}
	if settings.DisposableNodes != "" {
		images = append(images, settings.ScratchImage)
	}
	slices.Sort(images)
	return slices.Compact(images)
}

// NodeSelector implements proxy.Cluster.
func (c *Cluster) NodeSelector() string { return c.settings.NodeSelector }

// InstanceIDCommand implements proxy.Cluster.
func (c *Cluster) InstanceIDCommand() []string { return slices.Clone(c.settings.InstanceID) }

func (c *Cluster) interval(name string) config.Interval {
	return c.options.Config.Interval("default", name)
}

func (c *Cluster) placement(node string) pods.Placement {
	return pods.Placement{Namespace: runs.Home(c.options.RunID), Node: node, RunID: c.options.RunID}
}

// disposableNodes lists the Linux nodes that the user has opted in.
func (c *Cluster) disposableNodes(ctx context.Context) ([]corev1.Node, error) {
	if c.settings.DisposableNodes == "" {
		return nil, nil // an empty selector would select them all
	}
	nodes, err := c.client.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: c.settings.DisposableNodes})
	if err != nil {
		return nil, fmt.Errorf("listing the disposable nodes: %w", err)
	}
	return slices.DeleteFunc(nodes.Items, func(node corev1.Node) bool { return platformOf(&node).OS != "linux" }), nil
}

func platformOf(node *corev1.Node) proxy.Platform {
	return proxy.Platform{OS: node.Status.NodeInfo.OperatingSystem, Arch: node.Status.NodeInfo.Architecture}
}
