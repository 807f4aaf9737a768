package probe

import (
	"context"
	"os"
	"os/exec"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
)

func TestANameAloneHidesNoProcess(t *testing.T) {
	const probe = ToolDir + "/0123/aftermath-probe"
	g := NewWithT(t)
	sleeper := exec.CommandContext(t.Context(), "sleep", "1000")
	g.Expect(sleeper.Start()).To(Succeed())
	pid := sleeper.Process.Pid
	ticks, err := startTicks(pid)
	g.Expect(err).NotTo(HaveOccurred())
	lookalikes := func() []residue.ProcessInfo {
		return []residue.ProcessInfo{
			{PID: pid, StartTicks: ticks, Name: "runc-daemon", Exe: "/bin/sleep"},
			{PID: pid, StartTicks: ticks, Name: "tail", Exe: "/bin/sleep", Args: []string{"tail", probe}},
			{PID: pid, StartTicks: ticks, Name: "aftermath-probe", PPID: 1},
		}
	}
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	g.Expect(withoutTools(impatient, lookalikes(), probe, os.Getpid())).To(HaveLen(3))

	g.Expect(sleeper.Process.Kill()).To(Succeed())
	g.Expect(sleeper.Wait()).NotTo(Succeed())
	g.Expect(withoutTools(t.Context(), lookalikes(), probe, os.Getpid())).To(BeEmpty())
}
