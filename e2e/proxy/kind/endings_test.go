package kind

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/build/images"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/provider/kind/docker"
	"github.com/aftermath-e2e/aftermath/internal/provider/provision"
)

// onEngine returns a provider for a real engine that nothing else is using:
//
//	AFTERMATH_CONTRACT=1 .ci/with-dockerd go test ./e2e/proxy/kind
func onEngine(t *testing.T) *provider {
	t.Helper()
	if os.Getenv("AFTERMATH_CONTRACT") != "1" {
		t.Skip("starts a cluster; set AFTERMATH_CONTRACT=1")
	}
	RegisterTestingT(t) // Cluster API's proxy asserts through the global Gomega
	g := NewWithT(t)
	store, err := programs.NewStore(programs.Options{Progress: os.Stderr})
	g.Expect(err).NotTo(HaveOccurred())
	cfg := config.Default()
	cfg.Kind.Image = buildImage
	p := New(provision.Options{
		Config: cfg, Programs: store, RunID: "endings-" + rand.String(5), RunDir: t.TempDir(), Artifacts: t.TempDir(),
	}).(*provider)
	g.Expect(p.Check(t.Context())).To(Succeed())
	return p
}

func list(t *testing.T, args ...string) []string {
	t.Helper()
	names, err := docker.List(t.Context(), args...)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return names
}

// inventory lists all that a cluster could leave.
func inventory(t *testing.T, p *provider) []string {
	all := list(t, "ps", "--all", "--format", "{{.Names}}")
	all = append(all, list(t, "network", "ls", "--format", "{{.Name}}")...)
	all = append(all, list(t, "volume", "ls", "--quiet")...)
	all = append(all, list(t, "images", "--quiet", "--filter", "dangling=true")...)
	all = append(all, list(t, "images", "--format", "{{.Repository}}", "aftermath.local/"+namePrefix+"*")...)
	home, err := p.home(t.Context())
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	entries, err := os.ReadDir(home.dir)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	for _, entry := range entries {
		if entry.IsDir() {
			all = append(all, entry.Name())
		}
	}
	return all
}

func TestNodesThatDoNotBootAreRemoved(t *testing.T) {
	p, g := onEngine(t), NewWithT(t)
	p.options.Config.Kind.Image = "aftermath.local/no-system:test"
	archive := filepath.Join(t.TempDir(), "image.tar")
	g.Expect(images.WriteFile(archive, images.Image{
		Names: []string{p.image()}, Platform: programs.Linux(), Files: []images.File{{Path: "/empty", Content: []byte("\n")}},
	})).To(Succeed())
	list(t, "load", "--input", archive)
	defer list(t, "rmi", p.image())
	before := inventory(t, p)

	_, err := p.Start(t.Context(), nil)
	g.Expect(err).To(MatchError(ContainSubstring("booting its nodes")))
	g.Expect(inventory(t, p)).NotTo(ConsistOf(before))
	g.Expect(p.Stop(t.Context())).To(Succeed())
	g.Expect(inventory(t, p)).To(ConsistOf(before))

	_, err = p.Up(t.Context())
	g.Expect(err).To(MatchError(ContainSubstring("booting its nodes")))
	g.Expect(inventory(t, p)).To(ConsistOf(before))
}

func TestInterruptedCreationIsRemoved(t *testing.T) {
	for moment, sign := range map[string][]string{
		"once it has a network": {"network", "ls", "--quiet", "--filter", "name=" + namePrefix},
		"once a node runs":      {"ps", "--quiet", "--filter", "name=" + namePrefix},
	} {
		t.Run(moment, func(t *testing.T) {
			p, g := onEngine(t), NewWithT(t)
			before := inventory(t, p)
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			ended := make(chan error, 1)
			go func() {
				_, err := p.Start(ctx, nil)
				ended <- err
			}()
			g.Eventually(func() []string { return list(t, sign...) }, 30*time.Minute, 100*time.Millisecond).ShouldNot(BeEmpty())

			interrupt()
			g.Expect(<-ended).To(MatchError(context.Canceled))
			g.Expect(p.Stop(t.Context())).To(Succeed())
			g.Expect(inventory(t, p)).To(ConsistOf(before))
		})
	}
}

func TestKeptClusterOutlivesRunsUntilDown(t *testing.T) {
	p, g := onEngine(t), NewWithT(t)
	empty := inventory(t, p)
	kubeconfig, err := p.Up(t.Context())
	g.Expect(err).NotTo(HaveOccurred())
	kept := inventory(t, p)
	g.Expect(p.Up(t.Context())).To(Equal(kubeconfig))

	run := onEngine(t)
	handle, err := run.Start(t.Context(), nil)
	g.Expect(err).NotTo(HaveOccurred())
	cluster, err := run.Connect(t.Context(), handle)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(cluster.GetKubeconfigPath()).To(Equal(kubeconfig))
	neverReleased, err := cluster.Claim(t.Context(), proxy.ClaimOptions{})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(run.Stop(t.Context())).To(Succeed())
	g.Expect(inventory(t, p)).To(ConsistOf(kept))
	_, err = cluster.GetClientSet().CoreV1().Nodes().Get(t.Context(), neverReleased.Name(), metav1.GetOptions{})
	g.Expect(err).To(MatchError(ContainSubstring("not found")))

	g.Expect(p.Down(t.Context())).To(Succeed())
	g.Expect(inventory(t, p)).To(ConsistOf(empty))
}
