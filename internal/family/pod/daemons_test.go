package pod

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
	"github.com/aftermath-e2e/aftermath/internal/poll"
)

func TestADaemonIsDownIfItIsAbsentOrNew(t *testing.T) {
	g := NewWithT(t)
	look := func(processes ...residue.ProcessInfo) *residue.Snapshot {
		return &residue.Snapshot{Processes: processes}
	}
	runtime, kubelet := residue.ProcessInfo{PID: 2, Name: "containerd"}, residue.ProcessInfo{PID: 3, Name: "kubelet"}
	newKubelet := residue.ProcessInfo{PID: 3, Name: "kubelet", StartTicks: 9}
	earlier := look(runtime, kubelet)
	g.Expect(firstDown(earlier, look(runtime, kubelet))).To(BeEmpty())
	g.Expect(firstDown(earlier, look(runtime, newKubelet))).To(Equal(trace.Kubelet))
	g.Expect(firstDown(earlier, look(runtime))).To(Equal(trace.Kubelet))
	g.Expect(firstDown(earlier, look())).To(Equal(trace.Runtime))
}

func TestADaemonThatCameBackLateIsNoPass(t *testing.T) {
	g, s := NewWithT(t), &scenario{Runner: &Runner{}, overdue: poll.ErrTimeUp}
	g.Expect(s.unexplained(nil)).To(MatchError(poll.ErrTimeUp))
	g.Expect(s.unexplained([]residue.Item{outcome("the runtime does not stay up")})).To(Succeed())
}

func TestTheFaultItselfIsNoDeathOfADaemon(t *testing.T) {
	g := NewWithT(t)
	withRuntime := func(pid int) *residue.Snapshot {
		return &residue.Snapshot{Processes: []residue.ProcessInfo{{PID: pid, Name: "containerd"}, {PID: 3, Name: "kubelet"}}}
	}
	var watch deathWatch
	g.Expect(watch.down(withRuntime(4), withRuntime(5))).To(Equal(trace.Runtime))
	g.Expect(watch.down(withRuntime(5), withRuntime(5))).To(BeEmpty())
	g.Expect(watch.sawDeath).To(BeFalse())

	g.Expect(watch.down(withRuntime(5), withRuntime(6))).To(Equal(trace.Runtime))
	g.Expect(watch.down(withRuntime(6), withRuntime(6))).To(BeEmpty())
	g.Expect(watch.sawDeath).To(BeTrue())
}
