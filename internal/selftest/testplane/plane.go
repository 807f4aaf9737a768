// Package testplane gives a test a real etcd and API server on loopback, with no
// controller and no node.
package testplane

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/onsi/gomega"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/aftermath-e2e/aftermath/internal/build/programs"
)

const patience = 2 * time.Minute

// Plane is a running API server, and an administrator's way to it.
type Plane struct {
	Config     *rest.Config
	Kubeconfig string
	store      *programs.Store
}

// Start makes a plane that goes when the test ends.
func Start(t *testing.T) Plane {
	g := gomega.NewWithT(t)
	store, err := programs.NewStore(programs.Options{Progress: os.Stderr})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	p := Plane{store: store, Kubeconfig: filepath.Join(t.TempDir(), "kubeconfig")}

	server := &envtest.APIServer{Path: p.Program(t, programs.KubeAPIServer)}
	server.Configure().Disable("disable-admission-plugins").Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	environment := &envtest.Environment{
		UseExistingCluster:       new(false),
		ControlPlane:             envtest.ControlPlane{APIServer: server, Etcd: &envtest.Etcd{Path: p.Program(t, programs.Etcd)}},
		ControlPlaneStartTimeout: patience, ControlPlaneStopTimeout: patience,
	}
	t.Cleanup(func() { g.Expect(environment.Stop()).To(gomega.Succeed()) })
	p.Config, err = environment.Start()
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(os.WriteFile(p.Kubeconfig, environment.KubeConfig, 0o600)).To(gomega.Succeed())
	return p
}

// Program returns the path of a program for this machine.
func (p Plane) Program(t *testing.T, program programs.Program) string {
	built, err := p.store.Get(t.Context(), program, programs.Host())
	gomega.NewWithT(t).Expect(err).NotTo(gomega.HaveOccurred())
	return built.Path
}
