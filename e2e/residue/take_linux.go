package residue

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	securejoin "github.com/cyphar/filepath-securejoin"
	"github.com/moby/sys/mountinfo"
	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// look is one pass over a machine.
type look struct {
	options Options
	// viewer is the /proc folder of the process whose view counts as the machine's.
	viewer string
	// root leads to the machine's root without entering or copying its mounts.
	root      string
	mounts    []*mountinfo.Info
	processes []process
}

func take(ctx context.Context, options Options) (*Snapshot, error) {
	l := &look{options: options, viewer: "/proc/self", root: "/"}
	if options.FromInit {
		l.viewer, l.root = "/proc/1", "/proc/1/root"
	}
	s := &Snapshot{Taken: time.Now(), Kinds: options.kinds(), Contents: options.Contents}
	wants := func(kinds ...Kind) bool {
		return slices.ContainsFunc(kinds, func(kind Kind) bool { return slices.Contains(s.Kinds, kind) })
	}
	// Processes come first: once none is left, the rest can no longer change.
	steps := []struct {
		what   string
		wanted bool
		read   func() error
	}{
		{"processes", wants(Process, Socket, Namespace), func() error { return l.readProcesses(ctx, wants(Socket, Namespace)) }},
		{"mounts", wants(Mount, File, Cgroup, Namespace, Container, Loop), l.readMounts},
		{"sockets", wants(Socket), func() (err error) { s.Sockets, err = l.sockets(); return err }},
		{"namespaces", wants(Namespace), func() (err error) { s.Namespaces, err = l.namespaces(); return err }},
		{"links", wants(Link), func() (err error) { s.Links, err = links(); return err }},
		{"address leases", wants(Lease), func() (err error) { s.Leases, err = l.leases(); return err }},
		{"containers", wants(Container), func() (err error) { s.Containers, err = l.containers(); return err }},
		{"cgroups", wants(Cgroup), func() (err error) { s.Cgroups, err = l.cgroups(ctx); return err }},
		{"the kernel's tables", wants(entryKinds...), func() (err error) { s.Entries, err = l.entries(ctx, s.Kinds); return err }},
		{"files", wants(File), func() (err error) { s.Files, s.Image, err = l.files(ctx); return err }},
	}
	for _, step := range steps {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if !step.wanted {
			continue
		}
		if err := step.read(); err != nil {
			return nil, fmt.Errorf("listing %s: %w", step.what, err)
		}
	}
	if wants(Process) {
		for _, p := range l.processes {
			s.Processes = append(s.Processes, p.ProcessInfo)
		}
	}
	if wants(Mount) {
		s.Mounts = l.listedMounts()
	}
	return s, nil
}

func (l *look) readMounts() error {
	table, err := os.Open(l.viewer + "/mountinfo")
	if err != nil {
		return err
	}
	defer func() { _ = table.Close() }()
	l.mounts, err = mountinfo.GetMountsFromReader(table, nil)
	return err
}

func (l *look) listedMounts() []MountInfo {
	var mounts []MountInfo
	for _, m := range l.mounts {
		if !l.skips(m.Mountpoint) {
			mounts = append(mounts, MountInfo{
				ID: m.ID, Path: m.Mountpoint, Root: m.Root, Type: m.FSType, Source: m.Source,
				ReadOnly: strings.HasPrefix(m.Options, "ro"),
			})
		}
	}
	return mounts
}

func links() ([]LinkInfo, error) {
	found, err := netlink.LinkList()
	for errors.Is(err, netlink.ErrDumpInterrupted) {
		found, err = netlink.LinkList()
	}
	result := make([]LinkInfo, len(found))
	for i, link := range found {
		a := link.Attrs()
		result[i] = LinkInfo{Index: a.Index, Name: a.Name, Down: a.Flags&net.FlagUp == 0, Master: a.MasterIndex}
	}
	return result, err
}

func (l *look) skips(path string) bool {
	return slices.ContainsFunc(l.options.Skip, func(skip string) bool {
		rest, found := strings.CutPrefix(path, strings.TrimRight(skip, "/"))
		return found && (rest == "" || rest[0] == '/')
	})
}

// locate turns a path on the machine into one that the caller can open. An
// absolute link on the way would otherwise lead into the caller's own root.
func (l *look) locate(path string) (string, error) {
	return securejoin.SecureJoin(l.root, path)
}

// resolve follows the links in a path on the machine.
func (l *look) resolve(path string) (string, error) {
	located, err := l.locate(path)
	return "/" + strings.TrimPrefix(strings.TrimPrefix(located, l.root), "/"), err
}

// readDir lists a folder on the machine. One that is absent is empty.
func (l *look) readDir(path string) ([]fs.DirEntry, error) {
	located, err := l.locate(path)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(located)
	if absent(err) {
		return nil, nil
	}
	return entries, err
}

func (l *look) readFile(path string) ([]byte, error) {
	located, err := l.locate(path)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(located)
}

// absent reports whether an error means that the thing is not, or no longer, there.
func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ESRCH)
}
