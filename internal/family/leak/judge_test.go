package leak

import (
	"io/fs"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
)

func TestAFailureIsNoCrash(t *testing.T) {
	g, childsPanic := NewWithT(t), []remote.Line{{Text: "panic: in etcd"}}
	g.Expect(crashOf(remote.Exit{Code: 1}, childsPanic)).To(BeEmpty())
	g.Expect(crashOf(remote.Exit{Code: 2}, nil)).To(BeEmpty())
	g.Expect(crashOf(remote.Exit{Code: -1, Signal: remote.SIGTERM}, nil)).To(BeEmpty())
	g.Expect(crashOf(remote.Exit{Code: 139}, nil)).To(ContainSubstring("SIGSEGV"))
}

func TestFilesAreWaitedForWhileAProcessCouldRemoveThem(t *testing.T) {
	g, diff := NewWithT(t), &residue.Snapshot{Files: []residue.FileInfo{{Path: "/tmp/key"}}}
	items, settled := assess(diff, nil)
	g.Expect(items).To(HaveLen(1))
	g.Expect(settled).To(BeTrue())

	diff.Processes = []residue.ProcessInfo{{PID: 7, Name: "janitor"}}
	_, settled = assess(diff, []residue.Rule{{Kind: residue.Process, Match: config.MustPattern("janitor").Regexp}})
	g.Expect(settled).To(BeFalse())
}

func TestWhatIsToleratedStaysForTheReport(t *testing.T) {
	items, settled := assess(&residue.Snapshot{Files: []residue.FileInfo{
		{Path: "/root/.cache", Mode: fs.ModeDir}, {Path: "/root/.cache/kubebuilder-envtest/port-1"},
	}}, builtins[defaultBuiltin].Tolerated())
	NewWithT(t).Expect(items).To(ConsistOf(HaveField("ID", HaveSuffix("port-1"))))
	NewWithT(t).Expect(settled).To(BeTrue())
}

func TestDeviationsBelongToOneVersionOfEnvtest(t *testing.T) {
	g := NewWithT(t)
	subjects := Subjects(&config.Config{Launchers: []config.Launcher{{Builtin: "envtest"}, {Builtin: "envtest-v0.11.2"}, {Name: "envtest-of-mine"}}})
	g.Expect(subjects[0].Deviations("leak.parent-killed")).To(ConsistOf(HaveField("Reason", ContainSubstring(programs.ControllerRuntimeVersion))))
	g.Expect(subjects[0].Deviations("leak.failed-start")).To(BeEmpty())
	g.Expect(subjects[1].Deviations("leak.parent-killed")).To(BeEmpty())
	g.Expect(subjects[2].Deviations("leak.parent-killed")).To(BeEmpty())
}

func TestAnUnknownBuiltinIsExplained(t *testing.T) {
	err := Check(&config.Config{Launchers: []config.Launcher{{Builtin: "envtset"}}})
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("choose envtest or envtest-v0.11.2")))
}
