package addon

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
)

func TestCheckNamesEachMistake(t *testing.T) {
	notAnImage := filepath.Join(t.TempDir(), "image.tar")
	g := NewWithT(t)
	g.Expect(os.WriteFile(notAnImage, []byte("text"), 0o644)).To(Succeed())
	g.Expect(Check(&config.Config{Addons: []config.Addon{{Builtin: "sample"}, {Images: []string{notAnImage}}}})).To(MatchError(And(
		ContainSubstring(`addons[0].builtin: there is no built-in add-on "sample"`), ContainSubstring("addons[1].images[0]"))))
	g.Expect(Subject{Addon: config.Addon{Install: []string{"no-such-tool"}}}.MissingProgram()).To(MatchError(ContainSubstring("no no-such-tool on PATH")))
}

func TestAMissingImageIsNamedWithItsKey(t *testing.T) {
	pod := &corev1.Pod{Spec: corev1.PodSpec{InitContainers: []corev1.Container{{Name: "init", Image: "example.com/a", ImagePullPolicy: corev1.PullAlways}}}}
	waiting := &corev1.ContainerStateWaiting{Reason: "PodInitializing"}
	pod.Status.InitContainerStatuses = []corev1.ContainerStatus{{Name: "init", State: corev1.ContainerState{Waiting: waiting}}}
	NewWithT(t).Expect(Subject{}.missingImage(pod)).To(Succeed())
	waiting.Reason = "ErrImagePull"
	NewWithT(t).Expect(Subject{}.missingImage(pod)).To(MatchError(MatchRegexp(`example.com/a.*"images".*IfNotPresent`)))
}

func testShell(t *testing.T) *shell {
	if runtime.GOOS == "windows" {
		t.Skip("needs sh")
	}
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	NewWithT(t).Expect(os.WriteFile(kubeconfig, []byte("the trial's\n"), 0o600)).To(Succeed())
	s, err := newShell(t.TempDir(), "/bin/echo", kubeconfig, map[string]string{"MODE": "test"})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	NewWithT(t).Expect(os.Mkdir(s.workingDir(), 0o755)).To(Succeed())
	return s
}

func TestCommandsSeeOnlyTheirOwnCluster(t *testing.T) {
	for _, name := range []string{"KUBECONFIG", "HOME", "HELM_KUBEAPISERVER", "KUBERNETES_SERVICE_HOST"} {
		t.Setenv(name, "/the/users/own")
	}
	output, err := testShell(t).run(t.Context(), []string{"sh", "-c", `cat "$KUBECONFIG" ~/.kube/config; kubectl ours; env`})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	NewWithT(t).Expect(output).To(And(HavePrefix("the trial's\nthe trial's\nours\n"), ContainSubstring("MODE=test"), Not(ContainSubstring("/the/users/own"))))
}

func TestAKilledCommandTakesItsChildrenAlong(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs /proc")
	}
	g, s := NewWithT(t), testShell(t)
	ctx, kill := context.WithCancel(t.Context())
	defer kill()
	go func() { _, _ = s.run(ctx, []string{"sh", "-c", "sleep 600 & echo $! >pid; wait"}) }()
	var pid []byte
	g.Eventually(func() string { pid, _ = os.ReadFile(filepath.Join(s.workingDir(), "pid")); return string(pid) }, time.Minute).Should(HaveSuffix("\n"))
	kill()
	g.Eventually(func() []byte {
		args, _ := os.ReadFile("/proc/" + strings.TrimSpace(string(pid)) + "/cmdline")
		return args
	}, time.Minute).Should(BeEmpty())
}

func TestANodeShowsWhatIsNoPods(t *testing.T) {
	look := &residue.Snapshot{
		Processes: []residue.ProcessInfo{
			{PID: 1, Name: "init", Cgroup: "/kubepods/host"},
			{PID: 2, Name: "server", Cgroup: "/kubepods/host/kubepods/pod1"},
			{PID: 3, Name: "escaped", Cgroup: "/kubepods/host"},
		},
		Sockets: []residue.SocketInfo{{Protocol: "tcp", Address: "0.0.0.0:80", PID: 2}},
		Mounts:  []residue.MountInfo{{Path: "/run/netns/cni-1"}, {Path: "/run/netns/mine"}},
		Links:   []residue.LinkInfo{{Name: "veth0123abcd"}, {Name: "veth-mine"}},
		Entries: []residue.Entry{
			{Kind: residue.Firewall, Name: "chain KUBE-SVC-NPX46M4PTMTKRN6Y"},
			{Kind: residue.Firewall, Name: "chain KUBE-ROUTER-INPUT"},
		},
	}
	withoutPods(look)
	NewWithT(t).Expect(descriptions(look.Items())).To(ConsistOf(
		HavePrefix("init"), HavePrefix("escaped"), HavePrefix("/run/netns/mine"), HavePrefix("veth-mine"), "chain KUBE-ROUTER-INPUT"))
}
