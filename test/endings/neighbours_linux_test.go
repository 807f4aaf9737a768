package endings

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/provider/embedded/supervisor"
)

const madeUpKubeconfig = `{"current-context": "a", "contexts": [{"name": "a", "context": {"cluster": "a"}}],
	"clusters": [{"name": "a", "cluster": {"server": "http://%s"}}]}`

// ambientCluster returns variables that point at a listener, which must get no call.
func ambientCluster(t *testing.T) []string {
	g := NewWithT(t)
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	g.Expect(err).NotTo(HaveOccurred())
	var calls atomic.Int64
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			calls.Add(1)
			_ = conn.Close()
		}
	}()
	t.Cleanup(func() {
		g.Expect(listener.Close()).To(Succeed())
		g.Expect(calls.Load()).To(BeZero(), "calls to the ambient cluster")
	})
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	g.Expect(os.WriteFile(kubeconfig, fmt.Appendf(nil, madeUpKubeconfig, listener.Addr()), 0o600)).To(Succeed())
	return []string{
		"KUBECONFIG=" + kubeconfig,
		"KUBERNETES_SERVICE_HOST=127.0.0.1", fmt.Sprint("KUBERNETES_SERVICE_PORT=", listener.Addr().(*net.TCPAddr).Port),
	}
}

func TestTwoRunsDisturbNeitherEachOtherNorAnAmbientCluster(t *testing.T) {
	h := watchHost(t)
	ambient := ambientCluster(t)
	first, second := h.start(t, ambient...), h.start(t, ambient...)
	NewWithT(t).Eventually(func() bool { return len(supervisor.Dirs()) == 2 || first.over() }, patience, poll).Should(BeTrue())
	NewWithT(t).Expect(supervisor.Dirs()).To(HaveLen(2), "clusters at once")
	first.expectPassed(t)
	second.expectPassed(t)
	h.expectClean(t, time.Now())
}

const blockVolume = "/aftermath-pod/disk"

// This also shows that the other tests would see what a run left.
func TestDownRemovesWhatAKilledSupervisorLeft(t *testing.T) {
	h, g := watchHost(t), NewWithT(t)
	r := h.start(t)
	g.Eventually(func() string {
		g.Expect(r.over()).To(BeFalse())
		return r.output()
	}, patience, poll).Should(ContainSubstring("The cluster is ready"))
	g.Expect(h.leftovers(t)).To(residue.HaveResidue(residue.Process, "kubelet"))
	g.Eventually(h.leftovers, time.Minute, poll).WithArguments(t).Should(residue.HaveResidue(residue.Loop, blockVolume))

	warden := withArgument(supervisor.WardenArgument)(t, r)
	g.Expect(warden).NotTo(BeZero())
	g.Expect(syscall.Kill(warden, syscall.SIGKILL)).To(Succeed())
	g.Eventually(r.output, grace, poll).Should(ContainSubstring("the embedded cluster is gone"))
	_ = syscall.Kill(makeGroup(t, r), syscall.SIGINT) // it may have given up already
	g.Eventually(h.leftovers, grace, poll).WithArguments(t).Should(residue.BeClean(residue.Process, residue.Mount, residue.Link))
	g.Expect(h.leftovers(t)).To(And(residue.HaveResidue(residue.Cgroup, "aftermath"), residue.HaveResidue(residue.File, "^/run/aftermath"), residue.HaveResidue(residue.Loop, blockVolume)))

	output, err := exec.Command(filepath.Join(checkout, "bin", "aftermath"), "down", "--config", filepath.Join(checkout, "config", "embedded.yaml")).CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), "%s", output)
	h.expectClean(t, time.Now())
}

func TestTwoRunsOfABootstrapStartNoClusterAndCallNoAmbientOne(t *testing.T) {
	h, g := watchHost(t), NewWithT(t)
	variables := append(ambientCluster(t), "E2E_CONF_FILE=examples/bootstrap/aftermath.yaml", "GINKGO_FOCUS=bootstrap.rerun-is-harmless")
	runs := []*run{h.start(t, variables...), h.start(t, variables...)}
	seen := map[string]bool{}
	g.Eventually(func() bool {
		for _, process := range descendants(t) {
			if len(process.Args) > 0 {
				seen[filepath.Base(process.Args[0])] = true
			}
		}
		return runs[0].over() && runs[1].over()
	}, patience, poll).Should(BeTrue())
	g.Expect(seen).To(HaveKey("containerd"), "the look must reach into the machines")
	// The example starts an etcd of its own.
	g.Expect(seen).NotTo(HaveKey(BeElementOf("kube-apiserver", "kube-controller-manager", "kubelet")))
	for _, r := range runs {
		r.expectPassed(t)
		outcome := r.expectReports(t)
		g.Expect(outcome.Cluster.Version).To(HavePrefix("v1."))
		g.Expect(outcome.Programs).NotTo(ContainElement(HaveField("Name", BeElementOf("kubelet", "kube-scheduler"))))
	}
	h.expectClean(t, time.Now())
}
