package bootstrap

import (
	"slices"
	"strings"
	"testing"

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
