package bootstrap

import (
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
)

func TestScatteredFailuresEarnMoreUndisturbedRunsThanAStretchOfThem(t *testing.T) {
	for points, want := range map[string]int{
		strings.Repeat(".", 120):                  2,
		"....xxxxxxxx" + strings.Repeat(".", 108): 10,
		strings.Repeat(".........x", 12):          50,
		strings.Repeat(".........x", 5):           25,
		"x.x.x.x.":                                10,
	} {
		var blamed []bool
		for _, point := range points {
			blamed = append(blamed, point == 'x')
		}
		made := 2
		for len(furtherRuns(made, blamed)) > 0 {
			made += len(furtherRuns(made, blamed))
		}
		if made != want {
			t.Errorf("%s: %d runs, not %d", points, made, want)
		}
	}
}

func TestARetryThatFailedEarnsOnlyAThirdRunUnlessItIsExcused(t *testing.T) {
	g, runner := NewWithT(t), &Runner{}
	crash := Crash{Departures: []residue.Item{{Kind: residue.File, Description: "/etc/x"}}}
	g.Expect(runner.needsCertainty(Baseline{}, crash, firstRuns)).To(BeTrue())

	crash.Run.Exit.Code, crash.Retry.Exit.Code = 1, 1
	g.Expect(runner.needsCertainty(Baseline{}, crash, firstRuns-1)).To(BeTrue())
	g.Expect(runner.needsCertainty(Baseline{}, crash, firstRuns)).To(BeFalse())

	runner.Expected = []config.Deviation{{Match: config.MustPattern("^the retry ended")}}
	g.Expect(runner.needsCertainty(Baseline{}, crash, firstRuns)).To(BeTrue())
}

func TestKubeletsOwnBookkeepingMayDiffer(t *testing.T) {
	for name, want := range map[string]bool{
		"the removal of /var/lib/kubelet/pods/1/containers/etcd/2": true,
		"/var/lib/kubelet/allocated_pods_state":                    true,
		"the removal of /var/lib/kubelet/allocated_pods_state":     false,
		"/var/lib/kubelet/config.yaml":                             false,
	} {
		if got := slices.ContainsFunc(mayDiffer, func(rule residue.Rule) bool { return rule.Match.MatchString(name) }); got != want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
