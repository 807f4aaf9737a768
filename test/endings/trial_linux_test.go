package endings

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/e2e/proxy/embedded"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/kube/trialcluster"
	"github.com/aftermath-e2e/aftermath/internal/provider/provision"
)

const victimVariable = "AFTERMATH_TEST_VICTIM"

func newProvider(t *testing.T) provision.Provider {
	store, err := programs.NewStore(programs.Options{})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return embedded.NewSized(provision.Options{Config: config.Default(), Programs: store, RunID: "victim"}, 1)
}

func TestATrialsClusterGoesWithAKilledRun(t *testing.T) {
	if os.Getenv(victimVariable) != "" {
		holdTrialCluster(t)
		return
	}
	h, g := watchHost(t), NewWithT(t)
	h.killDuringTrial(t)
	h.expectClean(t, time.Now())

	keeper := newProvider(t)
	t.Cleanup(func() { g.Expect(keeper.Down(context.Background())).To(Succeed()) })
	g.Expect(keeper.Up(t.Context())).To(BeARegularFile())
	h.killDuringTrial(t)
	g.Eventually(h.leftovers, grace, poll).WithArguments(t).ShouldNot(Or(
		residue.HaveResidue(residue.Process, "coredns|kube-proxy"), residue.HaveResidue(residue.Cgroup, "/trial-")))
	g.Eventually(func() ([]string, error) { return filepath.Glob("/run/aftermath-cluster-*/trial-*") }, grace, poll).Should(BeEmpty())
	g.Expect(h.leftovers(t)).To(residue.HaveResidue(residue.Process, "kube-apiserver"), "the kept cluster stays")
	g.Expect(keeper.Down(t.Context())).To(Succeed())
	h.expectClean(t, time.Now())
}

func (h *host) killDuringTrial(t *testing.T) {
	g := NewWithT(t)
	victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env, victim.Stderr = append(os.Environ(), victimVariable+"=1"), os.Stderr
	g.Expect(victim.StdinPipe()).NotTo(BeNil())
	output, err := victim.StdoutPipe()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(victim.Start()).To(Succeed())
	g.Expect(bufio.NewReader(output).ReadString('\n')).To(Equal("ready\n"))
	g.Expect(h.leftovers(t)).To(And(residue.HaveResidue(residue.Process, "coredns"), residue.HaveResidue(residue.Process, "kube-proxy")))
	g.Expect(victim.Process.Kill()).To(Succeed())
	g.Expect(victim.Wait()).To(HaveOccurred())
}

// holdTrialCluster is the run that gets killed.
func holdTrialCluster(t *testing.T) {
	RegisterTestingT(t) // Cluster API's proxy asserts through the global Gomega
	provider := newProvider(t)
	handle, err := provider.Start(t.Context(), []proxy.Capability{trialcluster.Capability})
	Expect(err).NotTo(HaveOccurred())
	cluster, err := provider.Connect(t.Context(), handle)
	Expect(err).NotTo(HaveOccurred())
	Expect(cluster.(trialcluster.Maker).NewTrialCluster(t.Context(), trialcluster.Options{})).NotTo(BeNil())
	fmt.Println("ready")
	_, _ = io.Copy(io.Discard, os.Stdin)
	Expect(provider.Stop(t.Context())).To(Succeed())
}
