package bootstrap

import (
	"context"
	"slices"
	"time"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
	"github.com/aftermath-e2e/aftermath/internal/poll"
)

// Recovery is a run of the recover command, and what it left.
type Recovery struct {
	Run  trace.Record
	Left []residue.Item
}

// hold is how long a machine must stay as it should be, to count as settled.
func (r *rig) hold() time.Duration { return r.Trial.Interval("watch-quiet").Timeout / 4 }

// poll looks until look says that it is done, or has looked once after the limit.
func (r *rig) poll(ctx context.Context, limit time.Duration, look func() (done bool, err error)) error {
	interval := config.Interval{Timeout: limit, Poll: r.Trial.Interval("watch-quiet").Poll}
	return poll.IgnoreTimeUp(poll.Until(ctx, interval, limit, look))
}

// settle waits until find has found nothing to blame for as long as hold. If
// that does not happen, it gives the last that there was to blame.
func (r *rig) settle(ctx context.Context, hold time.Duration, kinds []residue.Kind, find func(*residue.Snapshot) []residue.Item) ([]residue.Item, error) {
	var found, blamed []residue.Item
	var cleanSince time.Time
	err := r.poll(ctx, r.Trial.Interval("wait-residue").Timeout+hold, func() (bool, error) {
		lookedAt := time.Now()
		snapshot, err := r.look(ctx, kinds...)
		if err != nil {
			return false, err
		}
		if found = find(snapshot); len(residue.Untolerated(found, r.Tolerated())) > 0 {
			blamed, cleanSince = found, time.Time{}
			return false, nil
		}
		if cleanSince.IsZero() {
			cleanSince = lookedAt
		}
		if lookedAt.Sub(cleanSince) < hold {
			return false, nil
		}
		blamed = nil
		return true, nil
	})
	if blamed != nil {
		return blamed, err
	}
	return found, err
}

// helperLeft waits for the helper to go.
func (r *rig) helperLeft(ctx context.Context, helper *trace.Identity, run trace.Record) ([]residue.Item, error) {
	if helper == nil {
		return nil, nil
	}
	return r.settle(ctx, 0, []residue.Kind{residue.Process, residue.Container}, func(snapshot *residue.Snapshot) []residue.Item {
		return r.helperIn(snapshot, helper, run)
	})
}

// unready waits for the ready command to succeed, and says how it failed if it does not.
func (r *rig) unready(ctx context.Context) (items []residue.Item, err error) {
	if len(r.Ready) == 0 {
		return nil, nil
	}
	err = r.poll(ctx, r.Trial.Interval("wait-start").Timeout, func() (bool, error) {
		request := r.plainly(r.Ready)
		request.Limit = request.ExitLimit
		run, err := r.run(ctx, request)
		items = failureOf("the ready command", run)
		return len(items) == 0, err
	})
	return items, err
}

// recover runs the recover command, if there is one, and waits for the machine
// to be as before the first try.
func (r *rig) recover(ctx context.Context) (*Recovery, error) {
	if len(r.Recover) == 0 {
		return nil, nil
	}
	run, err := r.run(ctx, r.plainly(r.Recover))
	if err != nil {
		return nil, err
	}
	recovery := &Recovery{Run: run}
	var stillSince time.Time
	return recovery, r.poll(ctx, r.Trial.Interval("wait-residue").Timeout, func() (bool, error) {
		lookedAt := time.Now()
		after, err := r.look(ctx)
		if err != nil {
			return false, err
		}
		diff := residue.Diff(r.before, after)
		// With no process of the subject's left, only the machine's own services can still tidy up.
		if left := diff.Items(); len(diff.Processes) > 0 || !slices.Equal(left, recovery.Left) {
			recovery.Left, stillSince = left, lookedAt
		}
		clean := len(residue.Untolerated(recovery.Left, r.Tolerated())) == 0
		return clean || lookedAt.Sub(stillSince) >= r.Trial.Interval("watch-quiet").Timeout, nil
	})
}
