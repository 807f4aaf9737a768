package suite

import (
	"context"
	"errors"
	"flag"
	"io"

	"github.com/onsi/ginkgo/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/kubernetes/test/e2e/framework"
	controllerlog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
)

// prepareFramework sets the e2e framework's defaults. It builds Ginkgo's tree,
// so every spec must have been declared.
func prepareFramework() {
	// The flags carry the defaults, and would clash with controller-runtime's on
	// the command line's set.
	private := flag.NewFlagSet("framework", flag.ContinueOnError)
	private.SetOutput(io.Discard)
	framework.RegisterCommonFlags(private)
	framework.RegisterClusterFlags(private)

	// With no host and no kubeconfig it would take the in-cluster credentials.
	framework.TestContext.Host, framework.TestContext.KubeConfig = "https://not-connected.invalid", ""
	framework.TestContext.Provider = "skeleton"
	framework.AfterReadingAllFlags(&framework.TestContext)
	controllerlog.SetLogger(ginkgo.GinkgoLogr)
}

func pointFrameworkAt(cluster proxy.Cluster, runID string, deleteNamespaces bool) error {
	if cluster.GetKubeconfigPath() == "" {
		return errors.New("the provider's cluster has no kubeconfig file, so clients would fall back to an ambient cluster")
	}
	settings := &framework.TestContext
	settings.KubeConfig, settings.Host = cluster.GetKubeconfigPath(), cluster.GetRESTConfig().Host
	settings.DeleteNamespace = deleteNamespaces
	settings.CreateTestingNS = func(ctx context.Context, name string, client kubernetes.Interface, labels map[string]string) (*corev1.Namespace, error) {
		labels[proxy.RunLabel] = runID
		return framework.CreateTestingNS(ctx, name, client, labels)
	}
	return nil
}
