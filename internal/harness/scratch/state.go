package scratch

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/probe"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
)

// RunningKinds are the kinds that show what runs on a machine. They are cheap to look at.
var RunningKinds = []residue.Kind{residue.Process, residue.Socket, residue.Container}

// State is the whole machine, named so that it can be compared with another. Of
// files and of the kernel's tables it has only what differs from the first look.
func (m *Machine) State(ctx context.Context) (sweep.State, error) {
	now, added, err := m.LookAgain(ctx)
	if err != nil {
		return sweep.State{}, err
	}
	state := m.Running(now)
	state.Kinds = residue.AllKinds()
	add := func(name string, item residue.Item, fields ...sweep.Field) {
		state.Facts = append(state.Facts, m.fact(name, item, fields...))
	}
	for _, mount := range now.Mounts {
		add(mount.Path, mount.Item(), sweep.Field{Name: "type", Value: mount.Type}, sweep.Field{Name: "read-only", Value: strconv.FormatBool(mount.ReadOnly)})
	}
	for _, cgroup := range now.Cgroups {
		add(cgroup.Path, cgroup.Item())
	}
	for _, link := range now.Links {
		master := "none"
		if i := slices.IndexFunc(now.Links, func(other residue.LinkInfo) bool { return other.Index == link.Master }); i >= 0 {
			master = now.Links[i].Name
		}
		add(link.Name, link.Item(), sweep.Field{Name: "down", Value: strconv.FormatBool(link.Down)}, sweep.Field{Name: "bridge", Value: master})
	}
	for _, lease := range now.Leases {
		add("an address in "+lease.Network, lease.Item())
	}
	for _, entry := range added.Entries {
		name := entry.Name
		if entry.Kind == residue.IPC || entry.Kind == residue.Loop {
			name = string(entry.Kind) + " " + entry.Path // The kernel numbers them.
		}
		add(name, entry.Item(), sweep.Field{Name: "value", Value: entry.Value})
	}
	chains := map[string]string{}
	for _, entry := range now.Entries {
		if entry.Chain != "" {
			chains[entry.Chain] += entry.Name + "\n"
		}
	}
	for chain, rules := range chains {
		name := "the rules of " + chain
		add(name, residue.Item{Kind: residue.Firewall, Description: name}, sweep.Field{Name: "their order", Value: fmt.Sprintf("%.8x", sha256.Sum256([]byte(rules))), Hidden: true})
	}
	for _, item := range residue.Damage(m.Before, now) {
		if item.Change == residue.Removed && slices.Contains(removable, item.Kind) {
			add("the removal of "+item.ID, item)
		}
	}

	var regular []string
	for _, file := range added.Files {
		if file.Mode.IsRegular() {
			regular = append(regular, file.Path)
		}
	}
	contents, err := remote.Call[map[string]probe.Content](ctx, m.Host, "contents", regular)
	for _, file := range added.Files {
		add(file.Item().Path, file.Item(), fileFields(file, contents[file.Path])...)
	}
	return state, err
}

// removable are the kinds of which a state does not list all, so that a removal must be named.
var removable = []residue.Kind{residue.File, residue.Firewall, residue.Route, residue.Address}

func fileFields(file residue.FileInfo, content probe.Content) []sweep.Field {
	fields := []sweep.Field{{Name: "mode", Value: file.Mode.String()}, {Name: "owner", Value: file.Item().Owner}}
	if !file.Mode.IsRegular() {
		return append(fields, sweep.Field{Name: "target", Value: file.Item().Target})
	}
	if content.InUse {
		return fields
	}
	const size, form, lines = "content", "form", "lines"
	fields = append(fields, sweep.Field{Name: size, Value: map[bool]string{true: "empty", false: "not empty"}[file.Size == 0]})
	if content.Hash != "" {
		return append(fields, sweep.Field{Name: form, Value: "data", Within: size}, sweep.Field{Name: "its data", Value: content.Hash, Within: form, Hidden: true})
	}
	fields = append(fields, sweep.Field{Name: form, Value: "text", Within: size}, sweep.Field{Name: lines, Value: strconv.Itoa(len(content.Lines)), Within: form})
	for i, line := range content.Lines {
		fields = append(fields, sweep.Field{Name: fmt.Sprintf("line %d", i+1), Value: line, Within: lines, Hidden: true})
	}
	return fields
}

func (m *Machine) fact(name string, item residue.Item, fields ...sweep.Field) sweep.Fact {
	return sweep.Fact{Item: item, Name: strings.ToValidUTF8(strings.ReplaceAll(name, m.Name(), "MACHINE"), "?"), Fields: fields}
}

// Running is the part of the state that is of the RunningKinds. No name has a PID or the machine's address.
func (m *Machine) Running(snapshot *residue.Snapshot) sweep.State {
	state, programs := sweep.State{Kinds: RunningKinds}, map[int]string{}
	for _, process := range snapshot.Processes {
		programs[process.PID] = cmp.Or(trace.Script(process.Args), process.Name)
		state.Facts = append(state.Facts, m.fact(programs[process.PID], process.Item()))
	}
	for _, socket := range snapshot.Sockets {
		state.Facts = append(state.Facts, m.fact(socketRole(socket, programs[socket.PID]), socket.Item()))
	}
	for _, container := range snapshot.Containers {
		state.Facts = append(state.Facts, m.fact(containerRole(container), container.Item()))
	}
	return state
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
