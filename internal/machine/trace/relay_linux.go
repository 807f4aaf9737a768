package trace

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// expectRelay is called as a thread prints. If that goes to another pipe than the
// output, its reader may be a relay that is still starting, or a loop in a subshell.
func (r *run) expectRelay(writer int, pipe string) {
	if pipe == r.outputName || pipe == r.otherPipe || !isPipe(pipe) {
		return
	}
	r.otherPipe = pipe
	for tid, task := range r.tasks {
		if tid == writer || !task.own || !task.forked || !os.SameFile(descriptor(tid, 1), r.outputFile) {
			continue
		}
		// It may not have made the pipe its input yet, or do so right now: hence the input last.
		held, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", tid))
		slices.Reverse(held)
		if slices.ContainsFunc(held, func(link string) bool { return readLink(link) == pipe }) {
			r.relays[tid] = true
		}
	}
}

func (r *run) relaysDrained() bool {
	for tid := range r.relays {
		if status, alive := readStatus(tid); alive && !status.asleep {
			if r.now()-r.heldSince < relayLimit {
				return false
			}
			delete(r.relays, tid)
		}
	}
	// A relay that waits for the listener is asleep too.
	return !r.listener.hasCall() || r.now()-r.heldSince >= relayLimit
}
