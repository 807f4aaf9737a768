package driver

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// Specs mostly wait, so more run at once than there are cores.
const (
	procsPerCore = 4
	maxProcs     = 16
	focusedProcs = 4
)

// How many inotify instances a run needs. A control plane with two nodes takes 26.
// A spec's own node takes 9, and on cgroup v2 more for its containers.
const (
	inotifyForCluster = 32
	inotifyPerProc    = 12
)

// inotifyLimit is zero where there is none, or it is unknown.
func inotifyLimit() int {
	content, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_instances")
	limit, _ := strconv.Atoi(strings.TrimSpace(string(content)))
	return limit
}

// procs says how many specs run at once. Past the inotify limit, a kubelet or a
// containerd dies at its start with "too many open files".
func procs(request Request, cores, inotifyLimit int) (count int, warning string) {
	switch {
	case request.Procs > 0:
		count = request.Procs
	case len(request.Focus) > 0:
		count = focusedProcs
	default:
		count = min(procsPerCore*cores, maxProcs)
	}
	needed := inotifyForCluster + inotifyPerProc*count
	if inotifyLimit == 0 || needed <= inotifyLimit {
		return count, ""
	}
	effect := `programs may fail with "too many open files"`
	if request.Procs <= 0 {
		count = max((inotifyLimit-inotifyForCluster)/inotifyPerProc, 1)
		effect = fmt.Sprintf("specs run only %d at a time", count)
	}
	return count, fmt.Sprintf(`this machine allows %d inotify instances, so %s; "sysctl -w fs.inotify.max_user_instances=%d" mends that`, inotifyLimit, effect, needed)
}
