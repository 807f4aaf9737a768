package scratch

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/probe"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
	"github.com/aftermath-e2e/aftermath/internal/poll"
)

// PlantBystanders gives the machine things that the subject must spare, and an
// idle process under each of the names.
func (m *Machine) PlantBystanders(ctx context.Context, processNames ...string) error {
	_, err := remote.Call[probe.None](ctx, m.Host, "plant-bystanders", processNames)
	return err
}

// Hold is how long a machine must stay as it should be, to count as settled.
func (m *Machine) Hold() time.Duration { return m.Interval("watch-quiet").Timeout / 4 }

// Changes says what a command did to the things that were there before it. Its
// keys name a thing alike on every machine.
type Changes map[string]residue.Change

// Changes lists what has been changed or removed so far.
func (m *Machine) Changes(ctx context.Context) (Changes, error) {
	now, err := m.lookAgain(ctx)
	if err != nil {
		return nil, err
	}
	changes := Changes{}
	for _, loss := range losses(m.Before, now, m.Name(), m.Subject.Dir) {
		changes[loss.thing] = loss.change
	}
	return changes, nil
}

// Damage lists what was there at the first look, and is now removed, ended or
// changed. What is intended may stay so or be changed back, but not be removed.
func (m *Machine) Damage(ctx context.Context, intended Changes) (damage []residue.Item, err error) {
	// A process that was signalled takes a moment to end.
	interval := m.Interval("watch-quiet")
	interval.Timeout = m.Hold()
	err = poll.Settle(ctx, interval, m.Hold(), func() (bool, error) {
		now, err := m.lookAgain(ctx)
		if err != nil {
			return false, err
		}
		damage = intended.beyond(losses(m.Before, now, m.Name(), m.Subject.Dir))
		return len(m.Blamed(damage)) == 0, nil
	})
	return damage, poll.IgnoreTimeUp(err)
}

func (c Changes) beyond(losses []loss) []residue.Item {
	var items []residue.Item
	for _, loss := range losses {
		if intended := c[loss.thing]; intended != residue.Removed && intended != loss.change {
			items = append(items, loss.item)
		}
	}
	return items
}

// loss is one piece of damage. A process, socket or mount that has a successor counts as changed.
type loss struct {
	item   residue.Item
	thing  string
	change residue.Change
}

func losses(before, now *residue.Snapshot, machine, ownDir string) []loss {
	old, current := processesByPID(before), processesByPID(now)
	thing := func(item residue.Item, processes map[int]residue.ProcessInfo) string {
		name := cmp.Or(item.Address, item.Path, item.ID)
		if item.Kind == residue.Process {
			name = processes[item.PID].Name
		}
		return string(item.Kind) + " " + strings.ReplaceAll(name, machine, "MACHINE")
	}
	successors := sets.New[string]()
	for _, item := range residue.Diff(before, now).Items(residue.Process, residue.Socket, residue.Mount) {
		successors.Insert(thing(item, current))
	}
	// A daemon's children come and go as it likes.
	isChild := func(pid int) bool {
		parent := old[old[pid].PPID]
		return parent.PID > 1 && current[parent.PID].StartTicks == parent.StartTicks &&
			!slices.ContainsFunc(before.Containers, func(c residue.ContainerInfo) bool { return c.PID == pid })
	}

	var found []loss
	for _, item := range residue.Damage(before, now) {
		switch {
		case item.Kind == residue.File && strings.HasPrefix(item.Path+"/", ownDir+"/"):
		case item.Kind == residue.Process && isChild(item.PID):
		case item.Kind == residue.Namespace && item.Path == "": // It goes with its processes, which are listed.
		case successors.Has(thing(item, old)):
			found = append(found, loss{item, thing(item, old), residue.Changed})
		default:
			found = append(found, loss{item, thing(item, old), item.Change})
		}
	}
	return found
}

func processesByPID(s *residue.Snapshot) map[int]residue.ProcessInfo {
	processes := make(map[int]residue.ProcessInfo, len(s.Processes))
	for _, process := range s.Processes {
		processes[process.PID] = process
	}
	return processes
}
