package pod

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/footprint"
	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
	"github.com/aftermath-e2e/aftermath/internal/poll"
)

// staysUpFor outlasts a daemon that dies over its saved state at each start.
const staysUpFor = 10 * time.Second

// crashLoop is for a node that could not be judged after its fault. It finds
// nothing unless the node answers, and kubelet or the runtime does not stay up.
func (s *scenario) crashLoop(ctx context.Context, symptom error) []residue.Item {
	var down trace.Daemon
	earlier := &residue.Snapshot{}
	err := poll.Settle(ctx, s.Trial.Interval("wait-node"), staysUpFor, func() (bool, error) {
		now, err := s.host.Snapshot(ctx, residue.Options{FromInit: true, Kinds: []residue.Kind{residue.Process}})
		if err != nil {
			return false, err
		}
		down, earlier = firstDown(earlier, now), now
		return down == "", nil
	})
	if !errors.Is(err, poll.ErrTimeUp) {
		return nil
	}
	return []residue.Item{outcome("the %s does not stay up: %v", down, symptom)}
}

// firstDown names a daemon that has not lasted from one look to the next. The
// runtime comes first, since kubelet cannot start without it.
func firstDown(earlier, now *residue.Snapshot) trace.Daemon {
	for _, daemon := range []trace.Daemon{trace.Runtime, trace.Kubelet} {
		running := footprint.Evidence{Snapshot: now}.Daemons(programsOf[daemon]...)
		if !slices.ContainsFunc(running, func(process residue.ProcessInfo) bool { return runsIn(earlier, process) }) {
			return daemon
		}
	}
	return ""
}

func runsIn(look *residue.Snapshot, process residue.ProcessInfo) bool {
	return slices.ContainsFunc(look.Processes, func(p residue.ProcessInfo) bool { return p.PID == process.PID && p.StartTicks == process.StartTicks })
}
