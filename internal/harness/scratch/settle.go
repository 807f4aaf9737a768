package scratch

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/harness"
	"github.com/aftermath-e2e/aftermath/internal/poll"
)

// Blamed leaves out the items that are tolerated.
func (m *Machine) Blamed(items []residue.Item) []residue.Item {
	return residue.Untolerated(items, m.Subject.Tolerated())
}

// Finding is a look that searches a snapshot of the given kinds.
func (m *Machine) Finding(kinds []residue.Kind, find func(*residue.Snapshot) []residue.Item) harness.Look {
	return func(ctx context.Context) ([]residue.Item, error) {
		snapshot, err := m.Look(ctx, kinds...)
		if err != nil {
			return nil, err
		}
		return find(snapshot), nil
	}
}

// Leftovers is a look at what was added of the given kinds, or of all. With no
// new process left, only the machine's own services can still tidy up, so the
// look is final once nothing has changed for watch-quiet.
func (m *Machine) Leftovers(kinds ...residue.Kind) harness.Look {
	var last []residue.Item
	var stillSince time.Time
	return func(ctx context.Context) ([]residue.Item, error) {
		lookedAt := time.Now()
		added, err := m.Added(ctx, kinds...)
		if err != nil {
			return nil, err
		}
		items := added.Items(kinds...)
		if blamed := m.Blamed(items); len(added.Processes) > 0 || stillSince.IsZero() || !slices.Equal(blamed, last) {
			last, stillSince = blamed, lookedAt
		}
		if lookedAt.Sub(stillSince) >= m.Interval("watch-quiet").Timeout {
			return items, harness.ErrFinal
		}
		return items, nil
	}
}

// Settle waits until a look has found nothing to blame for as long as hold. It
// gives what the last look found, with what is tolerated still in it.
func (m *Machine) Settle(ctx context.Context, hold time.Duration, look harness.Look) (found []residue.Item, err error) {
	err = poll.Settle(ctx, m.Interval("wait-residue"), hold, func() (clean bool, err error) {
		found, err = look(ctx)
		if clean = len(m.Blamed(found)) == 0; clean && errors.Is(err, harness.ErrFinal) {
			return true, nil
		}
		return clean, err
	})
	if errors.Is(err, harness.ErrFinal) {
		return found, nil
	}
	return found, poll.IgnoreTimeUp(err)
}
