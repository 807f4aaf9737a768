package adoption

import (
	"errors"
	"fmt"
	"time"

	"sigs.k8s.io/cluster-api/test/framework/clusterctl"

	"github.com/aftermath-e2e/aftermath/e2e/config"
)

// intervalSources names, for each interval of the family, its key in an E2EConfig.
var intervalSources = map[string]string{
	"wait-machines": "wait-control-plane",
	"wait-delete":   "wait-delete-cluster",
	"wait-adoption": "wait-adoption",
	"watch-quiet":   "watch-quiet",
}

// Intervals gives a Cluster API suite's intervals under the family's names.
func Intervals(e2e *clusterctl.E2EConfig) (map[string]config.Interval, error) {
	const family = "kcp-adoption"
	intervals := map[string]config.Interval{}
	for name, source := range intervalSources {
		given := e2e.GetIntervals(family, source)
		if len(given) == 0 {
			continue
		}
		interval := config.Default().Interval(family, name)
		var timeoutErr, pollErr error
		interval.Timeout, timeoutErr = time.ParseDuration(fmt.Sprint(given[0]))
		if len(given) > 1 {
			interval.Poll, pollErr = time.ParseDuration(fmt.Sprint(given[1]))
		}
		if errors.Join(timeoutErr, pollErr) != nil || interval.Timeout <= 0 || interval.Poll <= 0 {
			return nil, fmt.Errorf("the interval %s is %v; give a timeout and a poll time, such as [10m, 10s]", source, given)
		}
		intervals[family+"/"+name] = interval
	}
	return intervals, nil
}
