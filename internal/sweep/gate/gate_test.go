package gate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/poll"
)

func TestPointsAreTheStepsThatEveryRunMade(t *testing.T) {
	run := func(child string, updates int) []Write {
		writes := []Write{{Verb: "create", Resource: "pods", Namespace: "ns", Name: "child-" + child}}
		for range updates {
			writes = append(writes, Write{Verb: "update", Resource: "foos/status", Name: "f"})
		}
		return writes
	}
	var names []string
	for _, point := range Points("create", 0, run("x7k2p", 3), run("9qzb4", 2)) {
		names = append(names, point.Name())
	}
	NewWithT(t).Expect(names).To(Equal([]string{
		"create/SIGKILL after create pods ns/child-*", "create/SIGKILL after update foos/status f", "create/SIGKILL after update foos/status f #2",
	}))
}

// laggingFile follows a file, and is slower than the writer.
type laggingFile struct {
	ctx context.Context
	io.Reader
}

func (f laggingFile) Read(into []byte) (int, error) {
	for {
		if err := poll.Sleep(f.ctx, 30*time.Millisecond); err != nil {
			return 0, err
		}
		if n, err := f.Reader.Read(into); !errors.Is(err, io.EOF) {
			return n, err
		}
	}
}

const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules: [{level: Metadata, verbs: [create, update, patch, delete]}]`

// startAPI gives a real API server's gate, and a client named "writer".
func startAPI(t *testing.T) (*Gate, kubernetes.Interface) {
	if os.Getenv("AFTERMATH_INTEGRATION") != "1" {
		t.Skip("needs AFTERMATH_INTEGRATION=1")
	}
	g, dir := NewWithT(t), t.TempDir()
	store, err := programs.NewStore(programs.Options{Progress: os.Stderr})
	g.Expect(err).NotTo(HaveOccurred())
	built, err := store.GetAll(t.Context(), programs.Host(), programs.Etcd, programs.KubeAPIServer)
	g.Expect(err).NotTo(HaveOccurred())
	policy, auditLog := filepath.Join(dir, "policy"), filepath.Join(dir, "audit.log")
	g.Expect(os.WriteFile(policy, []byte(auditPolicy), 0o600)).To(Succeed())

	server := &envtest.APIServer{Path: built[programs.KubeAPIServer].Path}
	server.Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none").Set("audit-policy-file", policy).Set("audit-log-path", auditLog)
	environment := &envtest.Environment{
		UseExistingCluster: new(false), ControlPlaneStartTimeout: 5 * time.Minute, ControlPlaneStopTimeout: 5 * time.Minute,
		ControlPlane: envtest.ControlPlane{APIServer: server, Etcd: &envtest.Etcd{Path: built[programs.Etcd].Path}},
	}
	t.Cleanup(func() { g.Expect(environment.Stop()).To(Succeed()) })
	config, err := environment.Start()
	g.Expect(err).NotTo(HaveOccurred())

	file, err := os.Open(auditLog)
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { _ = file.Close() })
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	g.Expect(err).NotTo(HaveOccurred())
	gate, err := Open(Follow(kubernetes.NewForConfigOrDie(config), laggingFile{t.Context(), file}), listener, listener.Addr().String())
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(gate.Close)
	config.Impersonate = rest.ImpersonationConfig{UserName: "writer", Groups: []string{"system:masters"}}
	return gate, kubernetes.NewForConfigOrDie(config)
}

func TestACrashComesJustAfterItsWrite(t *testing.T) {
	gate, api := startAPI(t)
	g, client, maps := NewWithT(t), Client{Users: []string{"writer"}}, api.CoreV1().ConfigMaps(metav1.NamespaceSystem)
	// Its second create fails, and so is no step.
	write := func(ctx context.Context) {
		for range 2 {
			_, _ = maps.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "a"}}, metav1.CreateOptions{})
		}
		for i := range 3 {
			_, _ = maps.Patch(ctx, "a", types.MergePatchType, fmt.Appendf(nil, `{"data": {"n": "%d"}}`, i), metav1.PatchOptions{})
		}
		_ = maps.Delete(ctx, "a", metav1.DeleteOptions{})
	}
	stepsOf := func(work func()) []Write {
		position, err := gate.log.CatchUp(t.Context())
		g.Expect(err).NotTo(HaveOccurred())
		work()
		writes, err := gate.log.Since(t.Context(), position)
		g.Expect(err).NotTo(HaveOccurred())
		return client.Steps(writes)
	}
	all := stepsOf(func() { write(t.Context()) })
	points := Points("stage", 0, all)
	g.Expect(points).To(HaveLen(5))

	for i, point := range points {
		running, kill := context.WithCancel(t.Context())
		ended := make(chan struct{})
		made := stepsOf(func() {
			landing, err := gate.Crash(t.Context(), client, point,
				func() error { kill(); <-ended; return nil },
				func() error { write(running); close(ended); return nil })
			g.Expect(landing, err).To(Equal(&Landing{}), point.Name())
		})
		kill()
		g.Expect(fmt.Sprint(made)).To(Equal(fmt.Sprint(all[:i+1])), point.Name())
		_ = maps.Delete(t.Context(), "a", metav1.DeleteOptions{})
	}

	g.Expect(gate.Crash(t.Context(), client, points[0], func() error { return errors.New("killed for nothing") }, func() error { return nil })).To(BeNil())
}

func TestALookThatAStepDisturbsIsRepeated(t *testing.T) {
	gate, api := startAPI(t)
	g := NewWithT(t)
	looks := func(disturb bool) (count int) {
		g.Expect(gate.log.WhenQuiet(t.Context(), time.Now(), 200*time.Millisecond, func() (err error) {
			if count++; disturb {
				_, err = api.CoreV1().ConfigMaps(metav1.NamespaceSystem).Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "a"}}, metav1.CreateOptions{})
			}
			return err
		})).To(Succeed())
		return count
	}
	g.Expect(looks(true)).To(Equal(2))
	// A new API server makes steps of its own.
	g.Eventually(looks, time.Minute).WithArguments(false).Should(Equal(1))
}
