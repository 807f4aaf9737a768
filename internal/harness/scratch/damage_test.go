package scratch

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
)

func TestWhatACommandChangedMayBePutBackButNotRemoved(t *testing.T) {
	machine := func(hosts int64, containerdPID int) *residue.Snapshot {
		s := &residue.Snapshot{}
		if hosts > 0 {
			s.Files = []residue.FileInfo{{Path: "/etc/hosts", Size: hosts}}
		}
		if containerdPID > 0 {
			s.Processes = []residue.ProcessInfo{{PID: containerdPID, PPID: 1, Name: "containerd", Args: []string{"containerd"}}}
		}
		return s
	}
	before, intended := machine(10, 5), Changes{}
	for _, loss := range losses(machine(10, 7), machine(20, 70), "other", "/srv/mine") {
		intended[loss.thing] = loss.change
	}
	damage := func(c Changes, now *residue.Snapshot) []residue.Item {
		return c.beyond(losses(before, now, "m", "/srv/mine"))
	}

	g := NewWithT(t)
	g.Expect(damage(intended, machine(20, 50))).To(BeEmpty())
	g.Expect(damage(intended, machine(10, 60))).To(BeEmpty())
	g.Expect(damage(intended, machine(0, 50))).To(ConsistOf(HaveField("Path", "/etc/hosts")))
	g.Expect(damage(intended, machine(10, 0))).To(ConsistOf(HaveField("PID", 5)))
	g.Expect(damage(nil, machine(20, 50))).To(HaveLen(2))
}

func TestADaemonsChildMayEndButNotAContainersProcess(t *testing.T) {
	parents := []residue.ProcessInfo{{PID: 5, PPID: 1, StartTicks: 1, Name: "cron"}, {PID: 6, PPID: 1, StartTicks: 2, Name: "shim"}}
	containers := []residue.ContainerInfo{{ID: "c", PID: 8}}
	before := &residue.Snapshot{
		Processes:  append([]residue.ProcessInfo{{PID: 7, PPID: 5, Name: "job"}, {PID: 8, PPID: 6, Name: "app"}}, parents...),
		Containers: containers,
		Files:      []residue.FileInfo{{Path: "/srv/mine/own"}, {Path: "/srv/mine-not"}},
	}
	damage := Changes{}.beyond(losses(before, &residue.Snapshot{Processes: parents, Containers: containers}, "m", "/srv/mine"))
	NewWithT(t).Expect(damage).To(ConsistOf(HaveField("PID", 8), HaveField("Path", "/srv/mine-not")))
}

func TestARestartedServiceIsNoResidueButASecondCopyIs(t *testing.T) {
	machine := func(port string, pids ...int) *residue.Snapshot {
		s := &residue.Snapshot{Sockets: []residue.SocketInfo{{Protocol: "tcp", Address: "127.0.0.1:" + port, PID: pids[0], Inode: uint64(pids[0])}}}
		for _, pid := range pids {
			s.Processes = append(s.Processes, residue.ProcessInfo{PID: pid, Name: "containerd", Args: []string{"containerd"}})
		}
		return s
	}
	before := machine("40001", 5)
	for now, left := range map[*residue.Snapshot]int{machine("50002", 6): 0, machine("50002", 6, 7): 1, machine("8080", 6): 1} {
		added := residue.Diff(before, now)
		dropSuccessors(added, before, now)
		NewWithT(t).Expect(added.Items()).To(HaveLen(left))
	}
}
