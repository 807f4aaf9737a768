package pod

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
)

func step(daemon trace.Daemon, helper, call, path string, ordinal int) trace.DaemonStep {
	return trace.DaemonStep{Daemon: daemon, Helper: helper, Call: call, Path: path, Ordinal: ordinal}
}

func namesOf(points []Point, err error) (names []string) {
	if err != nil {
		return []string{err.Error()}
	}
	for _, p := range points {
		names = append(names, p.Name())
	}
	return names
}

var learned = Reference{Steps: map[string][]trace.DaemonStep{
	Start: {
		step(trace.Kubelet, "", "mkdir", "/var/lib/kubelet/pods/*", 1),
		step(trace.Runtime, "", "start", "bridge", 1),
		step(trace.Runtime, "host-local", "create", "/var/lib/cni/networks/net/*", 1),
		step(trace.Runtime, "", "sync", "/var/lib/containerd/meta.db", 2),
	},
	End: {step(trace.Shim, "", "remove", "/run/containerd/s/*", 1)},
}}

func TestADaemonIsKilledAfterItsOwnStepsAndItsCallerAfterAStart(t *testing.T) {
	NewWithT(t).Expect(namesOf(learned.Kills(), nil)).To(Equal([]string{
		"run/kubelet-killed", "run/runtime-killed", "run/shim-killed",
		"start/kubelet-killed after kubelet: mkdir /var/lib/kubelet/pods/*",
		"start/runtime-killed after runtime: start bridge", "start/kubelet-killed after runtime: start bridge",
		"start/runtime-killed after runtime: sync /var/lib/containerd/meta.db #2",
		"end/shim-killed after shim: remove /run/containerd/s/*",
	}))
}

func TestThePowerIsCutAfterTheStepsOnTheDisk(t *testing.T) {
	g := NewWithT(t)
	g.Expect(namesOf(learned.PowerCuts(true), nil)).To(Equal([]string{
		"run/power-cut after sync", "run/power-cut", "run/power-cut-keeping-names",
		"start/power-cut-keeping-names after kubelet: mkdir /var/lib/kubelet/pods/*",
		"start/power-cut-keeping-names after host-local: create /var/lib/cni/networks/net/*",
		"start/power-cut after runtime: sync /var/lib/containerd/meta.db #2",
	}))
	g.Expect(namesOf(builtins["sidecar"].Choose(learned.PowerCuts(false), false, ""))).To(Equal([]string{"run/reset"}))
}

func TestABudgetGoesToTheRunningPodFirst(t *testing.T) {
	g := NewWithT(t)
	withBudget := func(points int) []string {
		return namesOf(Subject{Pod: config.Pod{MaxPoints: points}}.Choose(learned.Kills(), false, ""))
	}
	g.Expect(withBudget(2)).To(Equal([]string{"run/kubelet-killed", "run/runtime-killed"}))
	g.Expect(withBudget(5)).To(And(HaveLen(5), ContainElement("run/shim-killed")))
	g.Expect(withBudget(0)).To(HaveLen(len(learned.Kills())))
}

func TestOnlyStepsOfBothLivesThatLeaveAStateOfTheirOwnAreKept(t *testing.T) {
	folder, lease := step(trace.Runtime, "", "mkdir", "/run/task/*", 1), step(trace.Runtime, "", "create", "/var/leases/*", 1)
	both := []trace.DaemonStep{folder, step(trace.Runtime, "", "create", "/run/task/*", 1), step(trace.Runtime, "", "chmod", "/run/task/*", 1), lease}
	commit := func(n int) trace.DaemonStep { return step(trace.Runtime, "", "sync", "/var/meta.db", n) }
	for n := 1; n <= 9; n++ {
		both = append(both, commit(n))
	}
	first := append([]trace.DaemonStep{step(trace.Runtime, "", "mkdir", "/var/leases", 1)}, both...)
	NewWithT(t).Expect(commonSteps(append(first, commit(10)), both)).To(Equal([]trace.DaemonStep{folder, lease, commit(1), commit(5), commit(9)}))
}
