package scratch

import (
	"cmp"
	"context"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/probe"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
	"github.com/aftermath-e2e/aftermath/internal/poll"
)

// firstEphemeralPort is where Linux starts to choose ports by itself.
const firstEphemeralPort = 32768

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
	now, _, err := m.LookAgain(ctx)
	if err != nil {
		return nil, err
	}
	changes := Changes{}
	for _, loss := range losses(m.Before, now, m.Name(), m.Subject.Dir) {
		// What the machine's own services write is tolerated anyway, and no reason to look closer.
		if len(residue.Untolerated([]residue.Item{loss.item}, machinesOwn)) > 0 {
			changes[loss.thing] = loss.change
		}
	}
	return changes, nil
}

// Damage lists what was there at the first look, and is now removed, ended or
// changed. A change that was intended may stay as it was at the given look in
// between, or be put back, but nothing else may be done to that thing.
func (m *Machine) Damage(ctx context.Context, intended Changes, between *residue.Snapshot) (damage []residue.Item, err error) {
	// A process that was signalled takes a moment to end.
	interval := m.Interval("watch-quiet")
	interval.Timeout = m.Hold()
	err = poll.Settle(ctx, interval, m.Hold(), func() (bool, error) {
		now, _, err := m.LookAgain(ctx)
		if err != nil {
			return false, err
		}
		damage = intended.without(m.Before, between, now).beyond(losses(m.Before, now, m.Name(), m.Subject.Dir))
		return len(m.Blamed(damage)) == 0, nil
	})
	return damage, poll.IgnoreTimeUp(err)
}

// without drops the files and sysctls that were changed again after the look in between.
func (c Changes) without(before, between, now *residue.Snapshot) Changes {
	if len(c) == 0 {
		return nil
	}
	c = maps.Clone(c)
	for _, item := range residue.Damage(between, now) {
		// Of a file in the image, there is no telling whether it was put back.
		known := slices.ContainsFunc(before.Files, func(file residue.FileInfo) bool { return file.Path == item.Path })
		if item.Change == residue.Changed && (item.Kind == residue.Sysctl || item.Kind == residue.File && known) {
			delete(c, thingOf(item, nil, ""))
		}
	}
	return c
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
		return thingOf(item, processes, machine)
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

// thingOf names an item alike on every machine, and alike with its successor.
func thingOf(item residue.Item, processes map[int]residue.ProcessInfo, machine string) string {
	name := cmp.Or(item.Address, item.Path, item.ID)
	if item.Kind == residue.Process {
		name = strings.Join(processes[item.PID].Args, " ")
	} else if address, err := netip.ParseAddrPort(item.Address); err == nil && address.Port() >= firstEphemeralPort {
		name = "a port of " + processes[item.PID].Name
	}
	if machine != "" {
		name = strings.ReplaceAll(name, machine, "MACHINE")
	}
	return string(item.Kind) + " " + name
}

// dropSuccessors takes out of a difference each process or socket that only stands
// in for one that has gone, as after a service's restart.
func dropSuccessors(added, before, now *residue.Snapshot) {
	old, current, vacant := processesByPID(before), processesByPID(now), map[string]int{}
	for _, item := range residue.Diff(now, before).Items(residue.Process, residue.Socket) {
		vacant[thingOf(item, old, "")]++
	}
	succeeds := func(item residue.Item) bool {
		vacant[thingOf(item, current, "")]--
		return vacant[thingOf(item, current, "")] >= 0
	}
	added.Processes = slices.DeleteFunc(added.Processes, func(p residue.ProcessInfo) bool { return succeeds(p.Item()) })
	added.Sockets = slices.DeleteFunc(added.Sockets, func(s residue.SocketInfo) bool { return succeeds(s.Item()) })
}

func processesByPID(s *residue.Snapshot) map[int]residue.ProcessInfo {
	processes := make(map[int]residue.ProcessInfo, len(s.Processes))
	for _, process := range s.Processes {
		processes[process.PID] = process
	}
	return processes
}
