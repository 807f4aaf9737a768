package pod

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
)

func TestAKnownFaultIsExcusedOnlyAfterItsOwnCause(t *testing.T) {
	shm := "/run/containerd/io.containerd.grpc.v1.cri/sandboxes/" + sandbox + "/shm (tmpfs from shm)"
	for _, c := range []struct {
		runtime, point, description string
		excused                     bool
	}{
		{"containerd://2.3.7", "run/shim-killed", shm, true},
		{"containerd://2.4.0", "run/shim-killed", shm, false},
		{"containerd://2.3.7", "run/kubelet-killed", shm, false},
		{"containerd://2.3.7", "run/shim-killed", shm + " (removed)", false},
		{"cri-o://1.36.0", "run/power-cut", lease("10.0.0.2", "").Item().Description, true},
		{"cri-o://1.36.0", "run/power-cut", lease("10.0.0.2", sandbox).Item().Description, false},
		{"cri-o://1.36.0", "start/runtime-killed after runtime: start bridge", lease("10.0.0.2", "").Item().Description, false},
	} {
		if got := (Reference{Runtime: c.runtime}).Deviations("pod.node-clean", c.point, []residue.Item{{Description: c.description}}); (len(got) > 0) != c.excused {
			t.Errorf("%+v got %v", c, got)
		}
	}
}

func TestLostReadinessIsBlamedButForAnOldKubeletsRestart(t *testing.T) {
	g := NewWithT(t)
	changedAt := func(condition corev1.PodConditionType, second int64) view {
		return view{pod: &corev1.Pod{Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: condition, LastTransitionTime: metav1.Unix(second, 0)}}}}}
	}
	g.Expect(losses(changedAt(corev1.ContainersReady, 1), changedAt(corev1.ContainersReady, 1))).To(BeEmpty())
	g.Expect(losses(changedAt(corev1.PodReady, 2), changedAt(corev1.PodReady, 1))).To(BeEmpty())
	lost := losses(changedAt(corev1.ContainersReady, 2), changedAt(corev1.ContainersReady, 1))

	g.Expect(Reference{HasProbe: true, Kubelet: "v1.34.3-eks-1"}.Deviations("pod.survives-restart", "run/kubelet-killed", lost)).To(HaveLen(1))
	g.Expect(Reference{HasProbe: true, Kubelet: "v1.34.3"}.Deviations("pod.survives-restart", "run/runtime-killed", lost)).To(BeEmpty())
	g.Expect(Reference{HasProbe: true, Kubelet: "v1.35.0"}.Deviations("pod.survives-restart", "run/kubelet-killed", lost)).To(BeEmpty())
	g.Expect(Reference{Kubelet: "v1.34.3"}.Deviations("pod.survives-restart", "run/kubelet-killed", lost)).To(BeEmpty())
}
