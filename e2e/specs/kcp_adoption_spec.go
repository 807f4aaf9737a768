package specs

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	"k8s.io/utils/ptr"
	capi "sigs.k8s.io/cluster-api/test/framework"
	"sigs.k8s.io/cluster-api/test/framework/clusterctl"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/family/adoption"
	"github.com/aftermath-e2e/aftermath/internal/harness"
	"github.com/aftermath-e2e/aftermath/internal/kube"
)

// KCPAdoptionSpecInput has the fields of Cluster API's type of that name, and one more.
type KCPAdoptionSpecInput struct {
	// E2EConfig must have the variable KUBERNETES_VERSION. Its intervals
	// wait-control-plane and wait-delete-cluster apply, for the spec "kcp-adoption".
	E2EConfig             *clusterctl.E2EConfig
	ClusterctlConfigPath  string
	BootstrapClusterProxy capi.ClusterProxy
	ArtifactFolder        string
	SkipCleanup           bool

	// InfrastructureProvider is needed if the cluster has several. It may be NAME:VERSION.
	InfrastructureProvider *string
	// Flavor defaults to "kcp-adoption".
	Flavor *string
	// PostNamespaceCreated, if set, runs before anything is made in a namespace.
	PostNamespaceCreated func(managementClusterProxy capi.ClusterProxy, workloadClusterNamespace string)

	// RestartController allows killing the KubeadmControlPlane controller's pod.
	RestartController bool
}

// KCPAdoptionSpec declares the kcp-adoption family in a Cluster API provider's
// own suite. Call it in a container, as Cluster API's specs are called.
// inputGetter runs before each spec, and none starts once ctx has ended.
func KCPAdoptionSpec(ctx context.Context, inputGetter func() KCPAdoptionSpecInput) {
	var input KCPAdoptionSpecInput
	s := harness.Standalone(config.Default(), func() proxy.Cluster { return nil }, "")
	ginkgo.BeforeEach(func() {
		gomega.Expect(ctx.Err()).To(gomega.Succeed(), "the context given to KCPAdoptionSpec has ended")
		input = inputGetter()
		gomega.Expect(input.configure(s)).To(gomega.Succeed(), "KCPAdoptionSpecInput")
	})

	f := adoptionFamily{Suite: s, open: func(context.Context, *harness.Trial) (adoption.Management, error) {
		return adoption.Management{
			Management: kube.Installed(input.BootstrapClusterProxy, s.Config), Render: input.render, Prepare: input.prepare,
		}, nil
	}}
	for _, replicas := range s.Config.Adoption.Replicas {
		// Ordered keeps the three in one process, where they can share one cluster.
		ginkgo.Context("on one cluster:", ginkgo.Ordered, ginkgo.ContinueOnFailure, func() {
			ginkgo.BeforeAll(func() {
				s.RunDir = ginkgo.GinkgoT().TempDir()
				ginkgo.DeferCleanup(func() { s.RunDir = "" })
			})
			f.declareCore(replicas)
		})
	}
	f.declareExtended()
}

func (input KCPAdoptionSpecInput) configure(s *harness.Suite) (err error) {
	switch {
	case input.E2EConfig == nil || !input.E2EConfig.HasVariable(adoption.VersionVariable):
		return fmt.Errorf("set E2EConfig to one with the variable %s", adoption.VersionVariable)
	case input.BootstrapClusterProxy == nil || input.ClusterctlConfigPath == "" || input.ArtifactFolder == "":
		return errors.New("set each of BootstrapClusterProxy, ClusterctlConfigPath and ArtifactFolder")
	}
	s.Artifacts, s.SkipCleanup, s.Config.Adoption.RestartController = input.ArtifactFolder, input.SkipCleanup, input.RestartController
	s.Config.Intervals, err = adoption.Intervals(input.E2EConfig)
	return err
}

func (input KCPAdoptionSpecInput) render(ctx context.Context, parameters adoption.Parameters) (rendered []byte, err error) {
	// clusterctl logs the whole template, and that may hold credentials.
	logFolder := filepath.Join(ginkgo.GinkgoT().TempDir(), "clusterctl")
	err = gomega.InterceptGomegaFailure(func() {
		rendered = clusterctl.ConfigCluster(ctx, clusterctl.ConfigClusterInput{
			KubeconfigPath: input.BootstrapClusterProxy.GetKubeconfigPath(), ClusterctlConfigPath: input.ClusterctlConfigPath,
			InfrastructureProvider: ptr.Deref(input.InfrastructureProvider, clusterctl.DefaultInfrastructureProvider),
			Flavor:                 ptr.Deref(input.Flavor, "kcp-adoption"),
			KubernetesVersion:      input.E2EConfig.MustGetVariable(adoption.VersionVariable),
			Namespace:              parameters.Namespace, ClusterName: parameters.ClusterName,
			ControlPlaneMachineCount: new(int64(parameters.Replicas)), WorkerMachineCount: new(int64(0)),
			LogFolder: logFolder,
		})
	})
	return rendered, err
}

func (input KCPAdoptionSpecInput) prepare(namespace string) {
	if input.PostNamespaceCreated != nil {
		input.PostNamespaceCreated(input.BootstrapClusterProxy, namespace)
	}
}
