package existing

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	utilyaml "sigs.k8s.io/cluster-api/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/e2e/proxy/embedded"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/provider/provision"
)

const (
	root    = "../.."
	timeout = 5 * time.Minute
	poll    = 250 * time.Millisecond
)

// userCluster stands for a user's cluster. The runs under test get only its kubeconfig.
type userCluster struct {
	proxy.Cluster
	*WithT
	t       *testing.T
	options provision.Options
}

// plain is a cluster with one ordinary node, on which Kubernetes approves
// kubelets' certificates.
func plain(t *testing.T) *userCluster {
	return start(t, config.ReaperNone, func(options provision.Options) provision.Provider { return embedded.NewSized(options, 1) })
}

// withoutApprover is the embedded provider's usual cluster, or the one that
// "aftermath up" has kept.
func withoutApprover(t *testing.T) *userCluster {
	return start(t, config.ReaperReference, embedded.New)
}

func start(t *testing.T, reaper config.Reaper, newProvider func(provision.Options) provision.Provider) *userCluster {
	if os.Getenv("AFTERMATH_CONTRACT") != "1" {
		t.Skip("starts a cluster: set AFTERMATH_CONTRACT=1")
	}
	RegisterTestingT(t) // Cluster API's proxy asserts through the global Gomega
	s := &userCluster{WithT: NewWithT(t), t: t}
	s.SetDefaultEventuallyTimeout(timeout)
	s.SetDefaultEventuallyPollingInterval(poll)
	s.Expect(buildSuite()).To(Succeed())

	store, err := programs.NewStore(programs.Options{Progress: os.Stderr})
	s.Expect(err).NotTo(HaveOccurred())
	s.options = provision.Options{
		Config: config.Default(), Programs: store, RunID: "user-" + rand.String(5), RunDir: t.TempDir(), Artifacts: t.TempDir(), Progress: os.Stderr,
	}
	s.options.Config.Rotation.Reaper = reaper
	if kept := os.Getenv("ARTIFACTS"); kept != "" {
		s.options.Artifacts, err = filepath.Abs(filepath.Join(kept, t.Name()))
		s.Expect(err).NotTo(HaveOccurred())
	}

	provider := newProvider(s.options)
	s.Expect(provider.Check(t.Context())).To(Succeed())
	t.Cleanup(func() { s.Expect(provider.Stop(context.Background())).To(Succeed()) })
	handle, err := provider.Start(t.Context(), nil)
	s.Expect(err).NotTo(HaveOccurred())
	s.Cluster, err = provider.Connect(t.Context(), handle)
	s.Expect(err).NotTo(HaveOccurred())
	return s
}

// in is the same cluster, for a subtest.
func (s userCluster) in(t *testing.T) *userCluster {
	s.WithT, s.t = NewWithT(t), t
	s.SetDefaultEventuallyTimeout(timeout)
	s.SetDefaultEventuallyPollingInterval(poll)
	s.options.Artifacts = filepath.Join(s.options.Artifacts, path.Base(t.Name()))
	return &s
}

// settings is a config for the cluster that disturbs nothing.
func (s *userCluster) settings() *config.Config {
	cfg := config.Default()
	cfg.Provider = config.ProviderExisting
	cfg.Existing.Kubeconfig, cfg.Existing.NodeSelector = s.GetKubeconfigPath(), hostnames(ordinaryNode)
	return cfg
}

// ordinaryNode is the embedded provider's first.
const ordinaryNode = "worker-1"

func hostnames(names ...string) string {
	return fmt.Sprintf("kubernetes.io/hostname in (%s)", strings.Join(names, ","))
}

// apply creates a manifest's objects, and deletes them when the test ends.
func (s *userCluster) apply(manifest []byte) {
	s.t.Helper()
	objects, err := utilyaml.ToUnstructured(manifest)
	s.Expect(err).NotTo(HaveOccurred())
	api := s.GetClient()
	for _, object := range objects {
		s.Expect(api.Create(s.t.Context(), &object)).To(Succeed())
		s.t.Cleanup(func() {
			s.Expect(api.Delete(context.Background(), &object, client.PropagationPolicy(metav1.DeletePropagationBackground))).To(Succeed())
		})
	}
}

func (s *userCluster) read(path string) []byte {
	s.t.Helper()
	content, err := os.ReadFile(path)
	s.Expect(err).NotTo(HaveOccurred())
	return content
}

// importImage stands for a pull: no registry is within the cluster's reach.
func importImage(ctx context.Context, node proxy.Machine, archive string) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	var stderr bytes.Buffer
	err = node.Exec(ctx, proxy.Command{
		Args: []string{"ctr", "--namespace=k8s.io", "images", "import", "--local", "-"}, Stdin: file, Stdout: io.Discard, Stderr: &stderr,
	})
	if err != nil {
		return fmt.Errorf("importing %s: %w: %s", archive, err, &stderr)
	}
	return nil
}
