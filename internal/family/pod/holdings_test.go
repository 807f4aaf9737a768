package pod

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/footprint"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
)

const (
	ownUID, otherUID = "11111111-1111-1111-1111-111111111111", "22222222-2222-2222-2222-222222222222"
	podsDir          = "/var/lib/kubelet/pods"
)

var (
	thePod           = &corev1.Pod{ObjectMeta: metav1.ObjectMeta{UID: ownUID}}
	sandbox, earlier = strings.Repeat("a", idLength), strings.Repeat("b", idLength)
)

func node(s residue.Snapshot) footprint.Evidence {
	return footprint.Evidence{Snapshot: &s, PodsDirs: []string{podsDir}}
}

func lease(address, container string) residue.LeaseInfo {
	return residue.LeaseInfo{Network: "net", Address: address, ContainerID: container, Path: "/var/lib/cni/networks/net/" + address}
}

func descriptions(items []residue.Item) (lines []string) {
	for _, item := range items {
		lines = append(lines, item.Description)
	}
	return lines
}

func TestWhatIsNewAndNoOtherPodsIsThePods(t *testing.T) {
	l := ledger{first: node(residue.Snapshot{Leases: []residue.LeaseInfo{lease("10.0.0.2", earlier)}}), perPod: []string{"firewall rule for *"}}
	held := l.read(thePod, node(residue.Snapshot{
		Leases: []residue.LeaseInfo{lease("10.0.0.2", earlier), lease("10.0.0.3", sandbox)},
		Mounts: []residue.MountInfo{
			{ID: 1, Path: podsDir + "/" + otherUID + "/volumes/a"}, {ID: 2, Path: "/var/lib/kubelet/plugins/driver/staged"}, {ID: 3, Path: "/run/netns"},
		},
		Entries: []residue.Entry{{Kind: residue.Firewall, Name: "rule for 7"}, {Kind: residue.Firewall, Name: "chain that all pods share"}},
		Files:   []residue.FileInfo{{Path: "/var/lib/cni/results/" + sandbox}, {Path: "/var/lib/cni/results/" + earlier}},
	}))
	NewWithT(t).Expect(descriptions(held.items())).To(ConsistOf(
		ContainSubstring("10.0.0.3"), HavePrefix("/var/lib/kubelet/plugins/driver/staged"), "rule for 7", HavePrefix("/var/lib/cni/results/"+sandbox)))
}

func TestAPodThatHoldsSomethingTwiceOrHasLostItsDataIsBlamed(t *testing.T) {
	g, l := NewWithT(t), ledger{first: node(residue.Snapshot{})}
	viewOf := func(printed string, leases ...residue.LeaseInfo) view {
		return view{pod: thePod, printed: printed, holdings: l.read(thePod, node(residue.Snapshot{Leases: leases}))}
	}
	before := viewOf("data", lease("10.0.0.2", earlier))
	ref := Reference{Running: []sweep.Run{{Looks: []sweep.State{before.state()}}}, Answering: []string{"port 80"}}

	moved := viewOf("data", lease("10.0.7.3", sandbox))
	g.Expect(ref.faults(moved, &before)).To(BeEmpty())
	g.Expect(descriptions(losses(moved, before))).To(ConsistOf(And(ContainSubstring("10.0.0.2"), HaveSuffix("(removed)"))))

	broken := viewOf("", lease("10.0.0.2", earlier), lease("10.0.0.3", sandbox))
	broken.silent = map[string]string{"port 80": "refused", "port 81": "refused"}
	g.Expect(descriptions(ref.faults(broken, &before))).To(ConsistOf(
		HaveSuffix("2 here, 1 after the undisturbed run"), HaveSuffix("2 here, 1 after the undisturbed run"),
		`the check prints "", and not "data"`, "the pod does not answer on port 80: refused"))
}

func TestAReadyStatusThatOutlastsItsContainerIsNotBelieved(t *testing.T) {
	g, pod := NewWithT(t), thePod.DeepCopy()
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "app", ContainerID: "containerd://" + sandbox, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}}
	l := ledger{first: node(residue.Snapshot{})}
	g.Expect(unreadiness(pod, l.read(pod, l.first))).To(ContainSubstring("the node does not have it"))
	running := node(residue.Snapshot{Containers: []residue.ContainerInfo{{ID: sandbox, Bundle: "/run/task/" + sandbox, PodUID: ownUID}}})
	g.Expect(unreadiness(pod, l.read(pod, running))).To(BeEmpty())
}
