package leak

import (
	"os"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote/remotetest"
)

// brief is for waits that the test expects to run out.
var brief = config.Interval{Timeout: time.Second, Poll: 100 * time.Millisecond}

type trial struct {
	*testing.T
	config config.Config
}

func (t *trial) Step(format string, args ...any)      { t.Logf(format, args...) }
func (t *trial) Say(format string, args ...any)       { t.Logf(format, args...) }
func (t *trial) Fault(format string, args ...any)     { t.Logf(format, args...) }
func (t *trial) Interval(name string) config.Interval { return t.config.Interval("default", name) }

// newScenario runs a launcher on a test machine, with made-up servers as its assets.
func newScenario(t *testing.T, launcher config.Launcher, briefWaits ...string) *Scenario {
	g, machine := NewWithT(t), remotetest.NewMachine(t)
	machine.Env = []string{"KUBEBUILDER_ASSETS=/assets"}
	spec := &trial{T: t, config: config.Config{Intervals: map[string]config.Interval{}}}
	for _, name := range briefWaits {
		spec.config.Intervals["default/"+name] = brief
	}
	s, err := NewScenario(t.Context(), spec, machine, remotetest.Store(t), Subject{Launcher: launcher})
	g.Expect(err).NotTo(HaveOccurred())
	server, err := os.ReadFile("testdata/made-up-server.pl")
	g.Expect(err).NotTo(HaveOccurred())
	for _, name := range []string{etcd, apiServer} {
		g.Expect(s.WriteFile(t.Context(), "/assets/"+name, server, 0o755)).To(Succeed())
	}
	return s
}

func command(args ...string) config.Launcher {
	return config.Launcher{Files: "testdata/launchers", Command: args, ReadyLine: config.MustPattern(`^ready$`)}
}

// blamed gives what a spec would hold against the launcher, or why it could not judge.
func (s *Scenario) blamed(ending Ending, err error) ([]residue.Item, error) {
	if err != nil {
		return nil, err
	}
	left, err := s.Settle(s.Trial.(*trial).Context(), 0, s.Left())
	if err != nil {
		return nil, err
	}
	return s.blamedOf(FailedStarts{Ending: ending, Left: left}, nil)
}

func (s *Scenario) blamedOf(evidence FailedStarts, err error) ([]residue.Item, error) {
	items := s.Blamed(append(evidence.Left, evidence.Violations...))
	if err == nil && len(items) == 0 {
		err = evidence.Premise()
	}
	return items, err
}

func faultNamed(name string) Fault {
	for _, fault := range (Subject{}).Faults() {
		if fault.Name == name {
			return fault
		}
	}
	panic("no fault named " + name)
}
