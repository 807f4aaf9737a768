package history

import (
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
)

// story is what happens after the baseline, and a pattern for each finding that it must give.
type story struct {
	happens func(*world)
	finds   []string
}

func check(t *testing.T, rule Rule, stories map[string]story) {
	for name, s := range stories {
		t.Run(name, func(t *testing.T) {
			w := newWorld()
			s.happens(w)
			var wanted []OmegaMatcher
			for _, pattern := range s.finds {
				wanted = append(wanted, MatchRegexp(pattern))
			}
			NewWithT(t).Expect(described(rule(w.evidence()))).To(ConsistOf(wanted))
		})
	}
}

func TestNodeReplaced(t *testing.T) {
	check(t, NodeReplaced, map[string]story{
		"a sound rotation": {func(w *world) { w.rotate() }, nil},
		"nothing happens":  {func(*world) {}, []string{"is still there", "old instance's providerID"}},
		"the Node is inherited": {
			func(w *world) { w.report(w.oldNode, newInstance, corev1.ConditionTrue) },
			[]string{"has inherited it", "old instance's providerID"},
		},
		"the Node is deleted too late": {
			func(w *world) { w.report(w.oldNode, newInstance, corev1.ConditionTrue); w.removeOldNode() },
			[]string{"there is no Node worker"},
		},
		"the new Node is not Ready": {func(w *world) { w.report(w.rotate(), newInstance, corev1.ConditionUnknown) }, []string{"is not Ready"}},
		"the new Node is a copy of the old": {
			func(w *world) { w.removeOldNode(); w.register(oldInstance) },
			[]string{"does not describe the new machine", "old instance's providerID"},
		},
		"the new Node is a copy, and not Ready": {
			func(w *world) {
				w.removeOldNode()
				w.report(w.register(newInstance), oldInstance, corev1.ConditionUnknown)
			},
			[]string{"does not describe the new machine", "is not Ready"},
		},
		"the certificate is never approved": {
			func(w *world) {
				w.removeOldNode()
				w.recorder.record.Requests = []Request{{Object: Object{UID: "r"}, Node: nodeName}}
			},
			[]string{"was not approved"},
		},
	})
}

func TestOldPodsRemoved(t *testing.T) {
	check(t, OldPodsRemoved, map[string]story{
		"a sound rotation": {func(w *world) { w.rotate() }, nil},
		"nothing happens": {func(*world) {}, []string{
			"bare .* is Running", "failed .* is Failed", "terminating .* is Terminating", "deployment", "statefulset", "daemonset",
		}},
		"a pod runs before it is removed": {func(w *world) { w.start(w.old[Bare]); w.rotate() }, []string{"bare .* started on the new one"}},
		"one pod runs on, and a workload stays down": {func(w *world) {
			w.start(w.old[Bare])
			for _, role := range oldRoles[1:] {
				w.remove(w.old[role])
			}
			w.run(StatefulSet, nodeName)
			w.run(DaemonSet, nodeName)
		}, []string{"bare .* started on the new one", "bare .* survives", "the deployment has no new"}},
		"the workloads stay down": {
			func(w *world) {
				w.removeOldPods()
				w.run(Deployment, "other")
				w.bind(StatefulSet, nodeName)
				w.fail(w.run(DaemonSet, nodeName))
			},
			[]string{"the deployment has no new", "the statefulset has no new", "the daemonset has no new"},
		},
	})
}

func TestNameRetired(t *testing.T) {
	check(t, NameRetired, map[string]story{
		"all goes":       {func(w *world) { w.removeOldNode(); w.removeOldPods() }, nil},
		"the Node stays": {(*world).removeOldPods, []string{"Node worker .* is still there"}},
		"the pods stay":  {(*world).removeOldNode, []string{"bare", "failed", "terminating", "deployment", "statefulset", "daemonset"}},
	})
}

func TestKept(t *testing.T) {
	check(t, Kept, map[string]story{
		"containers restart":      {func(w *world) { w.report(w.oldNode, oldInstance, corev1.ConditionUnknown); w.start(w.old[Bare]) }, nil},
		"the Node is made anew":   {func(w *world) { w.removeOldNode(); w.register(oldInstance) }, []string{"Node worker .* was deleted"}},
		"a pod is made anew":      {func(w *world) { w.remove(w.old[StatefulSet]); w.run(StatefulSet, nodeName) }, []string{"statefulset .* was deleted"}},
		"a pod is being ended":    {func(w *world) { w.terminate(w.old[Bare]) }, []string{"bare .* was deleted"}},
		"a pod is failed":         {func(w *world) { w.fail(w.old[Bare]) }, []string{"bare .* was marked Failed"}},
		"a failed pod is deleted": {func(w *world) { w.fail(w.old[Bare]); w.remove(w.old[Bare]) }, []string{"was marked Failed", "was deleted"}},
		"a mark is withdrawn":     {func(w *world) { w.disrupt(w.old[Bare], "Why"); w.start(w.old[Bare]) }, []string{`disruption \(Why\)`}},
	})
}

func TestBystandersUntouched(t *testing.T) {
	check(t, BystandersUntouched, map[string]story{
		"a sound rotation":              {func(w *world) { w.rotate(); w.run(Newcomer, nodeName) }, nil},
		"another node's pod goes":       {func(w *world) { w.remove(w.bystander) }, []string{"on another node, other, was deleted"}},
		"the newcomer goes unstarted":   {func(w *world) { w.remove(w.bind(Newcomer, nodeName)) }, []string{"new pod newcomer .* was deleted"}},
		"a workload's new pod goes":     {func(w *world) { w.remove(w.run(Deployment, nodeName)) }, []string{"new pod deployment .* was deleted"}},
		"one bound to the old one goes": {func(w *world) { w.remove(w.bind(Deployment, nodeName)); w.rotate() }, nil},
	})
}

func TestTheGarbageCollectorHidesTheAnswer(t *testing.T) {
	for name, test := range map[string]struct {
		happens func(*world)
		hidden  bool
	}{
		"the pods go in time":      {func(w *world) { time.Sleep(gcQuarantine - time.Second); w.removeOldPods() }, false},
		"the pods go late":         {func(w *world) { time.Sleep(gcQuarantine); w.removeOldPods() }, true},
		"the collector signs one":  {func(w *world) { w.disrupt(w.old[Bare], gcReason); w.removeOldPods() }, true},
		"only the machine is slow": {func(w *world) { w.removeOldPods(); time.Sleep(time.Hour); w.register(newInstance) }, false},
		"the name is back in use":  {func(w *world) { w.register(newInstance); time.Sleep(time.Hour); w.removeOldPods() }, false},
		"the name is back too late": {func(w *world) {
			time.Sleep(gcQuarantine)
			w.removeOldPods()
			time.Sleep(time.Second)
			w.register(newInstance)
		}, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			w := newWorld()
			w.removeOldNode()
			test.happens(w)
			NewWithT(t).Expect(w.evidence().Inconclusive() != "").To(Equal(test.hidden), name)
		})
	}
}

func TestARebootCountsOnlyOnceEveryPodHasANewContainer(t *testing.T) {
	g, w := NewWithT(t), newWorld()
	for _, role := range oldRoles {
		g.Expect(w.evidence().Restarted()).To(BeFalse())
		w.start(w.old[role])
	}
	g.Expect(w.evidence().Restarted()).To(BeTrue())
}
