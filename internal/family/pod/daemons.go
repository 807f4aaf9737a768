package pod

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/footprint"
	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
	"github.com/aftermath-e2e/aftermath/internal/poll"
)

// probation is for how many more times watch-quiet a daemon must stay up, once it has been seen to die by itself.
const probation = 3

var programsOf = map[trace.Daemon][]string{trace.Kubelet: {"kubelet"}, trace.Runtime: {"containerd", "crio"}}

// daemon finds a daemon's process in the latest look.
func (s *scenario) daemon(daemon trace.Daemon) (residue.ProcessInfo, error) {
	found := s.seen.Daemons(programsOf[daemon]...)
	if daemon == trace.Shim {
		for _, t := range s.seen.Find(func(owner footprint.Owner) bool { return s.pod.Object != nil && owner.Pod == string(s.pod.Object.UID) }) {
			if t.Shim {
				return residue.ProcessInfo{PID: t.PID, StartTicks: t.StartTicks}, nil
			}
		}
	}
	if len(found) != 1 {
		return residue.ProcessInfo{}, &proxy.Unsupported{
			Capability: proxy.OwnNode, Reason: fmt.Sprintf("%s has %d processes that could be its %s, and not one", s.node.Name(), len(found), daemon),
		}
	}
	return found[0], nil
}

// awaitSuccessor proves that a daemon has ended, and that the node has started another.
func (s *scenario) awaitSuccessor(ctx context.Context, daemon trace.Daemon, old residue.ProcessInfo) error {
	interval := s.Trial.Interval("wait-node")
	interval.Poll = s.Trial.Interval("wait-collection").Poll
	err := poll.For(ctx, interval, fmt.Sprintf("%s to start its %s again", s.node.Name(), daemon), func(ctx context.Context) (string, error) {
		if err := s.lookAtNode(ctx); err != nil {
			return poll.Obstacle(err)
		}
		if runsIn(s.seen.Snapshot, old) {
			return "the old one still runs", nil
		}
		if _, err := s.daemon(daemon); daemon != trace.Shim {
			return poll.Obstacle(err)
		}
		return "", nil
	})
	if runsIn(s.seen.Snapshot, old) {
		return err
	}
	return s.unlessDown(ctx, err)
}

// unlessDown puts off the error of a wait that ran out because a daemon does not stay up, which is for the judge to find.
func (s *scenario) unlessDown(ctx context.Context, err error) error {
	if !errors.Is(err, poll.ErrTimeUp) || s.lookAtNode(ctx) != nil {
		return err
	}
	earlier := s.seen.Snapshot
	if poll.Sleep(ctx, s.Trial.Interval("watch-quiet").Timeout) != nil || s.lookAtNode(ctx) != nil || firstDown(earlier, s.seen.Snapshot) == "" {
		return err
	}
	s.overdue = err
	return nil
}

// unexplained gives that error back if the judge found nothing: a late recovery is no pass.
func (s *scenario) unexplained(found []residue.Item) error {
	if s.blames(found) {
		return nil
	}
	return s.overdue
}

// deathWatch follows the daemons over the looks after a fault.
type deathWatch struct {
	looks int
	// sawDeath says that one has died by itself.
	sawDeath bool
}

func (w *deathWatch) down(earlier, now *residue.Snapshot) trace.Daemon {
	down := firstDown(earlier, now)
	// The look before the first may be older than the fault.
	if w.looks++; w.looks > 1 && down != "" {
		w.sawDeath = true
	}
	return down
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
