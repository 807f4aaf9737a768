package history

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
)

const (
	nodeName    = "worker"
	oldInstance = "i-1"
	newInstance = "i-2"
)

var (
	workloads = []Role{Deployment, StatefulSet, DaemonSet}
	oldRoles  = append([]Role{Bare, Failed, Terminating}, workloads...)
)

// world is a made-up cluster. It feeds a recorder the events that watches would.
type world struct {
	recorder Recorder
	before   Record
	made     int

	oldNode   *corev1.Node
	old       map[Role]*corev1.Pod
	bystander *corev1.Pod
}

// newWorld has a pod in each role on the old machine, and one on another node.
func newWorld() *world {
	w := &world{old: map[Role]*corev1.Pod{}}
	w.oldNode, w.bystander = w.register(oldInstance), w.run(Bystander, "other")
	for _, role := range oldRoles {
		w.old[role] = w.run(role, nodeName)
	}
	w.fail(w.old[Failed])
	w.terminate(w.old[Terminating])
	w.before = w.recorder.about(nodeName)
	return w
}

func (w *world) evidence() Evidence {
	after := w.recorder.about(nodeName)
	return Evidence{Name: nodeName, NewName: nodeName, Instance: oldInstance, Before: w.before, After: after}
}

func (w *world) unique(prefix string) string {
	w.made++
	return fmt.Sprint(prefix, w.made)
}

func (w *world) register(instance string) *corev1.Node {
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: nodeName, UID: types.UID(w.unique("u"))},
		Spec:       corev1.NodeSpec{ProviderID: "cloud:///" + instance},
	}
	w.report(node, instance, corev1.ConditionTrue)
	return node
}

func (w *world) report(node *corev1.Node, instance string, ready corev1.ConditionStatus) {
	node.Status.NodeInfo.MachineID = instance
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}}
	w.recorder.see(node, false)
}

func (w *world) bind(role Role, node string) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: string(role), UID: types.UID(w.unique("u")), Labels: map[string]string{RoleLabel: string(role)}},
		Spec:       corev1.PodSpec{NodeName: node},
	}
	w.recorder.see(pod, false)
	return pod
}

func (w *world) run(role Role, node string) *corev1.Pod {
	pod := w.bind(role, node)
	w.start(pod)
	return pod
}

func (w *world) start(pod *corev1.Pod) {
	pod.Status = corev1.PodStatus{
		Phase:             corev1.PodRunning,
		Conditions:        []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
		ContainerStatuses: []corev1.ContainerStatus{{ContainerID: w.unique("containerd://")}},
	}
	w.recorder.see(pod, false)
}

func (w *world) fail(pod *corev1.Pod) {
	pod.Status.Phase, pod.Status.Conditions = corev1.PodFailed, nil
	w.recorder.see(pod, false)
}

func (w *world) terminate(pod *corev1.Pod) {
	pod.DeletionTimestamp = new(metav1.Now())
	w.recorder.see(pod, false)
}

func (w *world) disrupt(pod *corev1.Pod, reason string) {
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: reason}}
	w.recorder.see(pod, false)
}

func (w *world) remove(pod *corev1.Pod) { w.recorder.see(pod, true) }
func (w *world) removeOldNode()         { w.recorder.see(w.oldNode, true) }

func (w *world) removeOldPods() {
	for _, role := range oldRoles {
		w.remove(w.old[role])
	}
}

func (w *world) restoreWorkloads() {
	for _, role := range workloads {
		w.run(role, nodeName)
	}
}

// rotate does all that a sound subject and the cluster do.
func (w *world) rotate() *corev1.Node {
	w.removeOldNode()
	w.removeOldPods()
	node := w.register(newInstance)
	w.restoreWorkloads()
	return node
}

func described(items []residue.Item) []string {
	var descriptions []string
	for _, item := range items {
		descriptions = append(descriptions, item.Description)
	}
	return descriptions
}
