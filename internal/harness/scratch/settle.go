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
// new process left, only the machine's own services can still tidy up.
func (m *Machine) Leftovers(kinds ...residue.Kind) harness.Look {
	return m.FinalWhenStill(func(ctx context.Context) ([]residue.Item, bool, error) {
		added, err := m.Added(ctx, kinds...)
		if err != nil {
			return nil, false, err
		}
		return added.Items(kinds...), len(added.Processes) > 0, nil
	})
}

// FinalWhenStill makes a look final once it has blamed the same for watch-quiet,
// and has not said that something is under way.
func (m *Machine) FinalWhenStill(look func(context.Context) (items []residue.Item, underWay bool, err error)) harness.Look {
	var last []residue.Item
	var stillSince time.Time
	return func(ctx context.Context) ([]residue.Item, error) {
		lookedAt := time.Now()
		items, underWay, err := look(ctx)
		if blamed := m.Blamed(items); underWay || stillSince.IsZero() || !slices.Equal(blamed, last) {
			last, stillSince = blamed, lookedAt
		}
		if err == nil && lookedAt.Sub(stillSince) >= m.Interval("watch-quiet").Timeout {
			err = harness.ErrFinal
		}
		return items, err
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
