package contract

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/kube/trialcluster"
	"github.com/aftermath-e2e/aftermath/internal/provider/provision"
)

var capabilities = []proxy.Capability{
	proxy.NodeAccess, proxy.Scratch, proxy.Kubeadm, proxy.PowerCut, proxy.LoopDevices, proxy.Peers, proxy.Upgrade, proxy.OwnNode, proxy.Replace, proxy.Reboot,
	proxy.InstanceID, proxy.OwnApprover, proxy.ClusterAPI, proxy.InMemoryMachines, proxy.ControllerRestart,
	trialcluster.Capability,
}

// subject is the provider's cluster under test.
type subject struct {
	proxy.Cluster
	runID string
}

func TestContract(t *testing.T) {
	if os.Getenv("AFTERMATH_CONTRACT") != "1" {
		t.Skip("starts a cluster: set AFTERMATH_CONTRACT=1")
	}
	RegisterTestingT(t) // Cluster API's proxy asserts through the global Gomega
	t.Setenv(canaryVariable, "set in the suite")
	s := start(t, loadConfig(t))

	t.Run("capabilities", s.checkCapabilities)
	t.Run("access", s.checkAccess)
	t.Run("scratch", s.checkScratch)
	t.Run("power cut", s.checkPowerCut)
	t.Run("kubeadm", s.checkKubeadm)
	t.Run("trial cluster", s.checkTrialCluster)
	t.Run("peers", s.checkPeers)
	// Claims come last: a provider may lend the nodes that the checks above use.
	t.Run("claims", func(t *testing.T) {
		parallel(t, "cluster-api", s.checkClusterAPI)
		parallel(t, "exclusive", s.checkClaimIsExclusive)
		parallel(t, "kubelet", s.checkKubeletControl)
		parallel(t, "reboot", s.checkReboot)
		parallel(t, "replace", s.checkReplace)
		parallel(t, "certificate", s.checkCertificateRequests)
	})
}

func parallel(t *testing.T, name string, check func(*testing.T)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		check(t)
	})
}

// fromCheckout reads a relative path as make does. A test runs in its own folder.
func fromCheckout(t *testing.T, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	absolute, err := filepath.Abs(filepath.Join("..", "..", path))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return absolute
}

func loadConfig(t *testing.T) *config.Config {
	cfg := config.Default()
	if path := os.Getenv("E2E_CONF_FILE"); path != "" {
		var err error
		cfg, err = config.Load(fromCheckout(t, path))
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
	}
	if cfg.Provider == config.ProviderAuto {
		cfg.Provider = config.ProviderEmbedded
	}
	return cfg
}

// start goes through a provider's life as a run does, with one Provider value
// that starts and stops and another that connects.
func start(t *testing.T, cfg *config.Config) subject {
	g := NewWithT(t)
	g.Expect(providers).To(HaveKey(cfg.Provider))
	store, err := programs.NewStore(programs.Options{Binaries: cfg.Kubernetes.Binaries, Kubernetes: cfg.Kubernetes.Version, Progress: os.Stderr})
	g.Expect(err).NotTo(HaveOccurred())
	options := provision.Options{
		Config: cfg, Programs: store, RunID: "contract-" + rand.String(5),
		RunDir: t.TempDir(), Artifacts: t.TempDir(), Progress: os.Stderr,
	}
	if artifacts := os.Getenv("ARTIFACTS"); artifacts != "" {
		options.Artifacts = filepath.Join(fromCheckout(t, artifacts), "contract")
	}

	owner := providers[cfg.Provider](options)
	g.Expect(owner.Name()).To(BeEquivalentTo(cfg.Provider))
	g.Expect(owner.Check(t.Context())).To(Succeed())
	t.Cleanup(func() { g.Expect(owner.Stop(context.Background())).To(Succeed()) })

	// What Start was given a context for must outlive that context.
	starting, started := context.WithCancel(t.Context())
	defer started()
	handle, err := owner.Start(starting, capabilities)
	g.Expect(err).NotTo(HaveOccurred())
	cluster, err := providers[cfg.Provider](options).Connect(starting, handle)
	g.Expect(err).NotTo(HaveOccurred())
	return subject{Cluster: cluster, runID: options.RunID}
}

func (s subject) checkCapabilities(t *testing.T) {
	g := NewWithT(t)
	for _, capability := range capabilities {
		if err := s.Supports(t.Context(), capability); err != nil {
			expectUnsupported(t, err)
			t.Log(err)
		}
	}
	expectUnsupported(t, s.Supports(t.Context(), "no-such-capability"))

	g.Expect(s.GetKubeconfigPath()).To(BeARegularFile())
	nodes, err := s.GetClientSet().CoreV1().Nodes().List(t.Context(), metav1.ListOptions{LabelSelector: s.NodeSelector()})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(nodes.Items).NotTo(BeEmpty(), "nodes that NodeSelector selects")
}

func (s subject) has(t *testing.T, capability proxy.Capability) bool {
	return s.Supports(t.Context(), capability) == nil
}

// need skips the test if the provider does not claim a capability.
func (s subject) need(t *testing.T, capabilities ...proxy.Capability) {
	t.Helper()
	for _, capability := range capabilities {
		if err := s.Supports(t.Context(), capability); err != nil {
			expectUnsupported(t, err)
			t.Skip(err)
		}
	}
}

func expectUnsupported(t *testing.T, err error) {
	t.Helper()
	var unsupported *proxy.Unsupported
	if !errors.As(err, &unsupported) || unsupported.Reason == "" {
		t.Fatalf("want a *proxy.Unsupported with a reason, got %v", err)
	}
}
