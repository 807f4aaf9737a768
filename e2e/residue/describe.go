package residue

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const symlink = fs.ModeSymlink

// maxArgsShown keeps a description readable. The snapshot has all arguments.
const maxArgsShown = 400

// Items lists the snapshot's entries of the given kinds, or of every kind.
func (s *Snapshot) Items(kinds ...Kind) []Item {
	return slices.Concat(
		items(kinds, Process, s.Processes),
		items(kinds, Socket, s.Sockets),
		items(kinds, Container, s.Containers),
		items(kinds, Mount, s.Mounts),
		items(kinds, Namespace, s.Namespaces),
		items(kinds, Link, s.Links),
		items(kinds, Lease, s.Leases),
		items(kinds, Cgroup, s.Cgroups),
		items(kinds, File, s.Files),
		entryItems(kinds, s.Entries),
	)
}

func items[T interface{ Item() Item }](wanted []Kind, kind Kind, entries []T) []Item {
	if len(wanted) > 0 && !slices.Contains(wanted, kind) {
		return nil
	}
	result := make([]Item, len(entries))
	for i, entry := range entries {
		result[i] = entry.Item()
	}
	return result
}

func (p ProcessInfo) id() string { return fmt.Sprintf("%d@%d", p.PID, p.StartTicks) }

// Item describes the process as "NAME (pid N) ARGUMENTS".
func (p ProcessInfo) Item() Item {
	name, args := p.Name, p.Args
	// The kernel cuts names short; the first argument usually has the whole.
	if len(args) > 0 && strings.HasPrefix(path.Base(args[0]), name) {
		name, args = path.Base(args[0]), args[1:]
	}
	state := ""
	switch p.State {
	case "T", "t":
		state = ", stopped"
	case "Z":
		state = ", first thread ended"
	}
	text := fmt.Sprintf("%s (pid %d%s) %s", cut(printable(name)), p.PID, state, cut(printable(strings.Join(args, " "))))
	return Item{Kind: Process, ID: p.id(), Description: strings.TrimRight(text, " "), PID: p.PID}
}

func (s SocketInfo) id() string { return fmt.Sprintf("%s/%d", s.Protocol, s.Inode) }

// Item describes the socket as "PROTOCOL ADDRESS, held by pid N".
func (s SocketInfo) Item() Item {
	text := s.Protocol + " " + printable(s.Address)
	if s.Namespace != 0 {
		text += fmt.Sprintf(" in net:[%d]", s.Namespace)
	}
	if s.PID != 0 {
		text += fmt.Sprintf(", held by pid %d", s.PID)
	}
	return Item{Kind: Socket, ID: s.id(), Description: text, PID: s.PID, Address: printable(s.Address)}
}

// The kernel gives a freed mount ID to the next mount, so the ID is not enough.
func (m MountInfo) id() string { return fmt.Sprintf("%d %q %q %q", m.ID, m.Path, m.Type, m.Root) }

// Item describes the mount as "PATH (TYPE from SOURCE)".
func (m MountInfo) Item() Item {
	source := m.Source
	if m.Root != "/" {
		source += "[" + m.Root + "]"
	}
	item := Item{Kind: Mount, ID: m.id(), Description: printable(fmt.Sprintf("%s (%s from %s)", m.Path, m.Type, source)), Path: printable(m.Path)}
	switch {
	case m.Remounted && m.ReadOnly:
		return item.changed("now read-only")
	case m.Remounted:
		return item.changed("now writable")
	}
	return item
}

// Item describes the file as "PATH (TYPE)", or "PATH (N bytes)" if it is regular.
func (f FileInfo) Item() Item {
	var what string
	switch f.Mode.Type() {
	case 0:
		what = fmt.Sprintf("%d bytes", f.Size)
	case fs.ModeDir:
		what = "folder"
	case fs.ModeSymlink:
		what = "symbolic link"
	case fs.ModeSocket:
		what = "socket"
	case fs.ModeNamedPipe:
		what = "pipe"
	case fs.ModeIrregular:
		what = "mount point"
	default:
		what = "device"
	}
	var change Change
	if f.Rewritten {
		what, change = what+", changed", Changed
	}
	name := printable(f.Path)
	return Item{
		Kind: File, ID: name, Description: name + " (" + what + ")", Change: change, Path: name,
		Mode: f.Mode, Owner: fmt.Sprintf("%d:%d", f.UID, f.GID), Hash: f.Hash, Target: printable(f.Target),
	}
}

// Item describes the cgroup as "PATH (in HIERARCHIES)".
func (c CgroupInfo) Item() Item {
	where := fmt.Sprintf("%d hierarchies", len(c.Hierarchies))
	if len(c.Hierarchies) == 1 {
		where = c.Hierarchies[0]
	}
	return Item{Kind: Cgroup, ID: printable(c.Path), Description: printable(c.Path + " (in " + where + ")"), Path: printable(c.Path)}
}

func (l LinkInfo) id() string { return fmt.Sprintf("%d %q", l.Index, l.Name) }

// Item describes the link as "NAME (index N)".
func (l LinkInfo) Item() Item {
	return Item{Kind: Link, ID: l.id(), Description: fmt.Sprintf("%s (index %d)", printable(l.Name), l.Index)}
}

func (n NamespaceInfo) id() string { return fmt.Sprintf("%s:[%d]", n.Type, n.Inode) }

// Item describes the namespace as "TYPE:[INODE]", and says what holds it.
func (n NamespaceInfo) Item() Item {
	text := n.id()
	if n.Path != "" {
		text += ", mounted at " + printable(n.Path)
	}
	if n.PID != 0 {
		text += fmt.Sprintf(", held by pid %d", n.PID)
	}
	return Item{Kind: Namespace, ID: n.id(), Description: text, Path: printable(n.Path), PID: n.PID}
}

func (l LeaseInfo) id() string { return printable(l.Path + " " + l.ContainerID) }

// Item describes the lease as "ADDRESS in network NAME, for container ID".
func (l LeaseInfo) Item() Item {
	text := fmt.Sprintf("%s in network %s, for container %s", l.Address, l.Network, l.ContainerID)
	return Item{Kind: Lease, ID: l.id(), Description: printable(text), Path: printable(l.Path), Address: printable(l.Address)}
}

func (c ContainerInfo) id() string { return printable(c.Bundle) }

// Item describes the container as "NAMESPACE/ID (pid N)", with its pod or its command.
func (c ContainerInfo) Item() Item {
	text := path.Join(c.Namespace, c.ID)
	if c.PID != 0 {
		text += fmt.Sprintf(" (pid %d)", c.PID)
	}
	switch {
	case c.PodName != "" && c.Sandbox:
		text += fmt.Sprintf(" sandbox of pod %s/%s", c.PodNamespace, c.PodName)
	case c.PodName != "":
		text += fmt.Sprintf(" %s of pod %s/%s", c.Name, c.PodNamespace, c.PodName)
	case len(c.Args) > 0:
		text += " " + cut(strings.Join(c.Args, " "))
	}
	return Item{Kind: Container, ID: c.id(), Description: printable(text), Path: printable(c.Bundle), PID: c.PID}
}

func (i Item) changed(how ...string) Item {
	i.Change, i.Description = Changed, i.Description+": changed ("+strings.Join(how, ", ")+")"
	return i
}

func (i Item) removed() Item {
	word := "removed"
	if i.Kind == Process {
		word = "ended"
	}
	i.Change, i.Description, i.Remedy = Removed, i.Description+": "+word, ""
	return i
}

// printable escapes, as Go source would, whatever is not visible text. It
// escapes the backslash too, so that two names never come out alike.
func printable(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '\\' }) {
		return text
	}
	quoted := strconv.Quote(text)
	return strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
}

func cut(text string) string {
	if len(text) <= maxArgsShown {
		return text
	}
	end := maxArgsShown
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + "..."
}
