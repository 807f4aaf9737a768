package probe

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
)

// Snapshot looks at the machine, and leaves out what is there only because the
// suite is looking.
func Snapshot(ctx context.Context, options residue.Options) (*residue.Snapshot, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	options.FromInit = true
	options.Skip = append(options.Skip, ToolDir)
	snapshot, err := residue.Take(ctx, options)
	if err != nil {
		return nil, err
	}
	snapshot.Processes = withoutTools(snapshot.Processes, self, os.Getpid())
	return snapshot, nil
}

// withoutTools drops every probe, and whatever brings one into the machine. A
// subject is never among those: it descends from a keeper or from PID 1.
func withoutTools(processes []residue.ProcessInfo, probe string, pid int) []residue.ProcessInfo {
	parents := make(map[int]int, len(processes))
	for _, p := range processes {
		parents[p.PID] = p.PPID
	}
	carriers := map[int]bool{}
	for ; pid > 1 && !carriers[pid]; pid = parents[pid] {
		carriers[pid] = true
	}
	return slices.DeleteFunc(processes, func(p residue.ProcessInfo) bool {
		// One that is exiting has already given up its executable.
		isProbe := p.Exe == probe || p.Exe == "" && p.Name == filepath.Base(probe)
		// A process with no parent was put into the PID namespace from outside.
		arriving := p.PPID == 0 && p.PID != 1 && (strings.HasPrefix(p.Name, "runc") || slices.Contains(p.Args, probe))
		return isProbe || arriving || carriers[p.PID]
	})
}
