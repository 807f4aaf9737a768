package probe

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/procfs"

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
	snapshot.Processes = withoutTools(ctx, snapshot.Processes, self, os.Getpid())
	return snapshot, ctx.Err()
}

// withoutTools drops every probe, and whatever brings one into the machine. A
// subject is never among those: it descends from a keeper or from PID 1.
// A probe is known by its program, whose path holds the program's hash.
func withoutTools(ctx context.Context, processes []residue.ProcessInfo, probe string, pid int) []residue.ProcessInfo {
	parents := make(map[int]int, len(processes))
	for _, p := range processes {
		parents[p.PID] = p.PPID
	}
	carriers := map[int]bool{}
	for ; pid > 1 && !carriers[pid]; pid = parents[pid] {
		carriers[pid] = true
	}
	for _, p := range processes {
		// A process with no parent was put into the PID namespace from outside.
		if grandparent, listed := parents[p.PPID]; p.Exe == probe && listed && grandparent == 0 && p.PPID != 1 {
			carriers[p.PPID] = true
		}
	}
	ctx, cancel := context.WithTimeout(ctx, passageLimit)
	defer cancel()
	return slices.DeleteFunc(processes, func(p residue.ProcessInfo) bool {
		if p.Exe == probe || carriers[p.PID] {
			return true
		}
		// Any program can have these names, so they only say whom to wait for. One
		// that is exiting has already given up its executable.
		leaving := p.Exe == "" && p.Name == filepath.Base(probe)
		arriving := p.PPID == 0 && p.PID != 1 && (strings.HasPrefix(p.Name, "runc") || slices.Contains(p.Args, probe))
		return (leaving || arriving) && endsOrBecomes(ctx, p, probe)
	})
}

// passageLimit is how long a probe may take to arrive, or to exit.
const passageLimit = 3 * time.Second

func endsOrBecomes(ctx context.Context, p residue.ProcessInfo, program string) bool {
	for {
		exe, _ := os.Readlink("/proc/" + strconv.Itoa(p.PID) + "/exe")
		var stat procfs.ProcStat
		process, err := procfs.NewProc(p.PID)
		if err == nil {
			stat, err = process.Stat()
		}
		gone := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ESRCH)
		if exe == program || gone || err == nil && (stat.Starttime != p.StartTicks || stat.State == "Z" && stat.NumThreads <= 1) {
			return true
		}
		select {
		case <-ctx.Done():
			return false
		case <-time.After(5 * time.Millisecond):
		}
	}
}
