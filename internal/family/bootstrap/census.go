package bootstrap

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
)

// firstEphemeralPort is where Linux starts to choose ports by itself.
const firstEphemeralPort = 32768

var censusKinds = []residue.Kind{residue.Process, residue.Socket, residue.Container}

// role is what a process, socket or container has in common with its like on
// another machine: no PID, random name or machine's address.
type role struct {
	Kind residue.Kind
	Name string
}

// Tally is how many of one role an undisturbed run ends with. The two differ
// for what comes and goes, such as a daemon's short-lived children.
type Tally struct {
	role
	Least, Most int
}

func rolesIn(snapshot *residue.Snapshot, machine string) map[role][]residue.Item {
	roles, programs := map[role][]residue.Item{}, map[int]string{}
	add := func(name string, item residue.Item) {
		key := role{item.Kind, strings.ToValidUTF8(strings.ReplaceAll(name, machine, "MACHINE"), "?")}
		roles[key] = append(roles[key], item)
	}
	for _, process := range snapshot.Processes {
		programs[process.PID] = process.Name
		if script := trace.Script(process.Args); script != "" {
			programs[process.PID] = script
		}
		add(programs[process.PID], process.Item())
	}
	for _, socket := range snapshot.Sockets {
		add(socketRole(socket, programs[socket.PID]), socket.Item())
	}
	for _, container := range snapshot.Containers {
		add(containerRole(container), container.Item())
	}
	return roles
}

func socketRole(socket residue.SocketInfo, holder string) string {
	address, err := netip.ParseAddrPort(socket.Address)
	if err != nil {
		return socket.Protocol + " socket of " + holder
	}
	host, port := "MACHINE", "any"
	if address.Addr().IsLoopback() || address.Addr().IsUnspecified() {
		host = address.Addr().String()
	}
	if address.Port() < firstEphemeralPort {
		port = strconv.Itoa(int(address.Port()))
	}
	return fmt.Sprintf("%s %s:%s", socket.Protocol, host, port)
}

func containerRole(container residue.ContainerInfo) string {
	switch {
	case container.PodName == "":
		return trace.Program(container.Args) + " in " + container.Namespace
	case container.Sandbox:
		return "sandbox in " + container.PodNamespace
	default:
		return container.Name + " in " + container.PodNamespace
	}
}

// takeCensus sums up a series of looks at a finished machine.
func takeCensus(looks []*residue.Snapshot, machine string) []Tally {
	tallies := map[role]Tally{}
	for i, look := range looks {
		roles := rolesIn(look, machine)
		for key, items := range roles {
			tally := tallies[key]
			tally.role = key
			if i == 0 {
				tally.Least = len(items)
			}
			tallies[key] = tally
		}
		for key, tally := range tallies {
			tally.Least, tally.Most = min(tally.Least, len(roles[key])), max(tally.Most, len(roles[key]))
			tallies[key] = tally
		}
	}
	return slices.SortedFunc(maps.Values(tallies), func(a, b Tally) int { return a.compare(b.role) })
}

func (r role) compare(other role) int {
	return strings.Compare(string(r.Kind)+" "+r.Name, string(other.Kind)+" "+other.Name)
}

// departures lists what a machine has too much or too little of.
func departures(census []Tally, snapshot *residue.Snapshot, machine string) []residue.Item {
	roles, most := rolesIn(snapshot, machine), map[role]int{}
	var items []residue.Item
	for _, tally := range census {
		most[tally.role] = tally.Most
		if found := len(roles[tally.role]); found < tally.Least {
			items = append(items, residue.Item{
				Kind:        tally.Kind,
				Description: fmt.Sprintf("%s is missing: %d here, %d after the undisturbed run", tally.Name, found, tally.Least),
			})
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(roles), role.compare) {
		if found := roles[key]; len(found) > most[key] {
			for _, item := range found {
				item.Description += fmt.Sprintf(": %d here, %d after the undisturbed run", len(found), most[key])
				items = append(items, item)
			}
		}
	}
	return items
}

// lasting lists the processes that every look found, but for a loop's sleep.
func lasting(looks []*residue.Snapshot) *residue.Snapshot {
	processes := slices.Clone(looks[0].Processes)
	for _, look := range looks[1:] {
		processes = slices.DeleteFunc(processes, func(p residue.ProcessInfo) bool {
			return p.Name == "sleep" && p.PPID > 1 || !slices.ContainsFunc(look.Processes, func(other residue.ProcessInfo) bool {
				return other.PID == p.PID && other.StartTicks == p.StartTicks
			})
		})
	}
	return &residue.Snapshot{Processes: processes}
}
