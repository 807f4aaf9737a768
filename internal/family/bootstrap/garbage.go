package bootstrap

import (
	"context"
	"slices"
	"strings"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
)

// collectGarbage has containerd collect now, as it does when a lease is deleted with --sync.
const collectGarbage = `ctr() { command ctr --timeout 1m --namespace aftermath-collect "$@"; }
ctr leases create --id now && ctr leases delete --sync now && ctr namespaces remove aftermath-collect`

// collection says when the suite has containerd collect its garbage after a recovery.
type collection int

const (
	collectBeforeBlame collection = iota
	// collectAlways also brings out the loss of another's data that containerd has yet to delete.
	collectAlways
	collectNever
)

// collect may fail: a subject may stop or break containerd, and then its garbage stays for good.
func (s *scenario) collect(ctx context.Context) error {
	result, err := s.machine.Run(ctx, remote.Command{Args: []string{"sh", "-c", collectGarbage}})
	if err == nil && !result.Exit.Success() {
		s.machine.Step("asked to collect its garbage, containerd on %s gave %s%s", s.machine.Name(), result.Exit, remote.Quote(result.Output))
	}
	return err
}

// leftovers does not blame the subject for what containerd has yet to collect. Its scheduler
// overlooks a deletion that comes while it collects, and on a busy machine it pauses for long.
func (s *scenario) leftovers(ctx context.Context) (left []residue.Item, collected bool, err error) {
	if s.collection == collectAlways {
		if err := s.collect(ctx); err != nil {
			return nil, false, err
		}
	}
	left, err = s.machine.Settle(ctx, 0, s.machine.Leftovers())
	before := s.blamedInContainerd(left)
	if err != nil || before == 0 || s.collection == collectNever {
		return left, false, err
	}
	if err := s.collect(ctx); err != nil {
		return nil, false, err
	}
	left, err = s.machine.Settle(ctx, 0, s.machine.Leftovers())
	return left, s.blamedInContainerd(left) < before, err
}

func (s *scenario) blamedInContainerd(left []residue.Item) (count int) {
	for _, item := range s.machine.Blamed(left) {
		if strings.HasPrefix(item.Path, "/var/lib/containerd/") {
			count++
		}
	}
	return count
}

// tidied reports whether the suite's collection has cleared the way for the retry.
func (c Crash) tidied() bool { return c.Recovery != nil && c.Recovery.collected }

// crashOntoGarbage plays a tidied point again, since a user's retry meets that garbage.
// The recovery is still judged on the first machine, where the garbage could be told apart.
func (r *Runner) crashOntoGarbage(ctx context.Context, b Baseline, expected *sweep.Expectation, c *Crash, idle func()) error {
	if !c.tidied() || anyUnexcused(residue.Untolerated(slices.Concat(r.retryFailure(b, *c), c.Unready), r.Tolerated()), r.Expected) {
		return nil
	}
	again := Crash{Point: c.Point}
	err := r.crash(ctx, b, expected, &again, idle, collectNever)
	// A step that comes only at times may not come again.
	if err == nil && again.Run.Landing != nil {
		again.Recovery = c.Recovery
		*c = again
	}
	return err
}
