package suite

import (
	"os"
	"slices"

	"github.com/prometheus/procfs"
)

// parallelProcesses lists this run's live test processes, this one too.
func parallelProcesses(host string) ([]int, error) {
	all, err := procfs.AllProcs()
	if err != nil {
		return nil, err
	}
	var pids []int
	for _, process := range all {
		if stat, err := process.Stat(); err != nil || stat.PPID != os.Getppid() {
			continue
		}
		if args, err := process.CmdLine(); err == nil && slices.Contains(args, "--ginkgo.parallel.host="+host) {
			pids = append(pids, process.PID)
		}
	}
	return pids, nil
}
