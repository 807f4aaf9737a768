package prove

import "github.com/prometheus/procfs"

// usedMemory sums, in MiB, every process's proportional set size. The cluster
// is what a second sum has more, so the machine must be quiet.
func usedMemory() (float64, error) {
	processes, err := procfs.AllProcs()
	var total uint64
	for _, process := range processes {
		// Kernel threads, and processes that have just ended, have none.
		if rollup, err := process.ProcSMapsRollup(); err == nil {
			total += rollup.Pss
		}
	}
	return float64(total) / (1 << 20), err
}
