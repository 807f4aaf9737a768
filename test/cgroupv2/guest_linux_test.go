package cgroupv2

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/opencontainers/cgroups"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	imageutils "k8s.io/kubernetes/test/utils/image"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/e2e/proxy/embedded"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/machine/cgrouptree"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
	"github.com/aftermath-e2e/aftermath/internal/provider/provision"
)

const memoryLimit = 64 << 20

func TestInGuest(t *testing.T) {
	manager := os.Getenv("AFTERMATH_GUEST")
	if manager == "" {
		t.Skip("TestUnderQEMU runs this in its guest")
	}
	RegisterTestingT(t) // Cluster API's proxy asserts through the global Gomega
	g := NewWithT(t)
	g.Expect(cgroups.IsCgroup2UnifiedMode()).To(BeTrue())
	g.Expect(cgrouptree.SystemdOwned()).To(Equal(manager == "systemd"))

	store, err := programs.NewStore(programs.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	artifacts := t.TempDir()
	t.Cleanup(func() { showLogsOnFailure(t, artifacts) })
	provider := embedded.NewSized(provision.Options{
		Config: config.Default(), Programs: store, RunID: "guest", Artifacts: artifacts, Progress: os.Stdout,
	}, 1)
	g.Expect(provider.Check(t.Context())).To(Succeed())
	everything := residue.Options{Folders: []residue.Folder{{Path: "/run", Depth: 1}, {Path: "/var"}, {Path: "/etc"}}}
	before, err := residue.Take(t.Context(), everything)
	g.Expect(err).NotTo(HaveOccurred())
	left := residue.Since(before, everything)

	t.Cleanup(func() {
		ctx := context.Background()
		g.Expect(provider.Stop(ctx)).To(Succeed())
		g.Eventually(left, 10*time.Second, time.Second).WithContext(ctx).Should(residue.BeClean())
	})
	handle, err := provider.Start(t.Context(), nil)
	g.Expect(err).NotTo(HaveOccurred())
	cluster, err := provider.Connect(t.Context(), handle)
	g.Expect(err).NotTo(HaveOccurred())

	pod := runPod(t, cluster)
	t.Log("the pod runs")
	g.Expect(left(t.Context())).To(residue.HaveResidue(residue.Cgroup, "aftermath-cluster.*pod"+string(pod.UID)))
	checkNode(t, cluster, store, pod)
}

func runPod(t *testing.T, cluster proxy.Cluster) *corev1.Pod {
	g, pods := NewWithT(t), cluster.GetClientSet().CoreV1().Pods(corev1.NamespaceDefault)
	pod, err := pods.Create(t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "limited"},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{
			Name: "sleeper", Image: imageutils.GetE2EImage(imageutils.BusyBox), Command: []string{"sleep", "3600"},
			Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{corev1.ResourceMemory: *resource.NewQuantity(memoryLimit, resource.BinarySI)}},
		}}},
	}, metav1.CreateOptions{})
	g.Expect(err).NotTo(HaveOccurred())
	g.Eventually(func() (corev1.PodStatus, error) {
		pod, err = pods.Get(t.Context(), "limited", metav1.GetOptions{})
		return pod.Status, err
	}, 5*time.Minute, time.Second).Should(HaveField("Phase", corev1.PodRunning))
	return pod
}

// checkNode finds the pod in a snapshot of its node, and its limit in its cgroup.
func checkNode(t *testing.T, cluster proxy.Cluster, store *programs.Store, pod *corev1.Pod) {
	g := NewWithT(t)
	machine, err := cluster.Access(t.Context(), pod.Spec.NodeName)
	g.Expect(err).NotTo(HaveOccurred())
	node, err := remote.Attach(t.Context(), machine, store)
	g.Expect(err).NotTo(HaveOccurred())
	snapshot, err := node.Snapshot(t.Context(), residue.Options{Folders: []residue.Folder{{Path: "/var/lib/kubelet"}}})
	g.Expect(err).NotTo(HaveOccurred())

	var sleeper residue.ProcessInfo
	g.Expect(snapshot.Processes).To(ContainElement(HaveField("Args", pod.Spec.Containers[0].Command), &sleeper))
	g.Expect(sleeper.Cgroup).To(HavePrefix("/kubepods/burstable/pod" + string(pod.UID)))
	g.Expect(snapshot.Cgroups).To(ContainElement(HaveField("Path", sleeper.Cgroup)))
	g.Expect(snapshot.Containers).To(ContainElement(HaveField("PID", sleeper.PID)))

	var limit strings.Builder
	read := proxy.Command{Args: []string{"cat", filepath.Join(cgrouptree.Root, sleeper.Cgroup, "memory.max")}, Stdout: &limit}
	g.Expect(machine.Exec(t.Context(), read)).To(Succeed())
	g.Expect(limit.String()).To(Equal(fmt.Sprintln(memoryLimit)))
}

// showLogsOnFailure prints their ends, since the guest's files go with it.
func showLogsOnFailure(t *testing.T, artifacts string) {
	if t.Failed() {
		_ = shell(context.Background(), artifacts, `find . -name '*.log' -exec tail -n 30 {} + | cut -c -400 >&2`)
	}
}
