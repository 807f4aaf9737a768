package leak

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
)

func TestAFailureIsNoCrash(t *testing.T) {
	g, childsPanic := NewWithT(t), []string{"panic: in etcd"}
	g.Expect(crashOf(remote.Exit{Code: 1}, childsPanic, true)).To(BeEmpty())
	g.Expect(crashOf(remote.Exit{Code: 1}, childsPanic, false)).To(ContainSubstring("panic"))
	g.Expect(crashOf(remote.Exit{Code: 1}, []string{"fatal error: no etcd"}, false)).To(BeEmpty())
	g.Expect(crashOf(remote.Exit{Code: 2}, nil, false)).To(BeEmpty())
	g.Expect(crashOf(remote.Exit{Code: -1, Signal: remote.SIGTERM}, nil, false)).To(BeEmpty())
	g.Expect(crashOf(remote.Exit{Code: 139}, nil, false)).To(ContainSubstring("SIGSEGV"))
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
