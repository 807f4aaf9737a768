package pod

import (
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/harness/workload"
	"github.com/aftermath-e2e/aftermath/internal/machine/footprint"
	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
	"github.com/aftermath-e2e/aftermath/internal/report"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
)

// recordFolders are searched for files that are named after the pod or a container of it.
var recordFolders = []residue.Folder{
	{Path: "/run", Depth: 4, OneFilesystem: true}, {Path: "/var/lib", Depth: 3, OneFilesystem: true}, {Path: "/var/lib/kubelet/plugins", Depth: 5, OneFilesystem: true},
}

var runtimeRecords = residue.Rule{
	Kind:   residue.File,
	Match:  regexp.MustCompile(`/io\.containerd\.grpc\.v1\.cri/(sandboxes|containers)/[0-9a-f]{64}/$`),
	Reason: "the runtime's record of a stopped container waits for kubelet's garbage collection",
}

// ledger works out what a node holds for one pod. The node is the pod's own, so
// what is new there and is no other pod's is this one's, also if nothing names it.
type ledger struct {
	// first is the node before the pod.
	first   footprint.Evidence
	aliases trace.Aliases
	// perPod names what is made anew for each such pod, and has no owner by its name.
	perPod []string

	// ids and addresses are all that the pod has been seen to have.
	ids       []string
	addresses []netip.Addr
}

// holdings is what a node has for a pod at one look.
type holdings struct {
	// things are what must be there once for a running pod.
	things []sweep.Fact
	// passing are its own processes and the files that are named after it. Only their end is judged.
	passing []residue.Item
	// unowned names all that is new, and has no owner by its name.
	unowned []string
}

func (l *ledger) read(pod *corev1.Pod, now footprint.Evidence) (h holdings) {
	l.ids = union(l.ids, workload.ContainerIDs(pod)...)
	l.addresses = union(l.addresses, footprint.Addresses(pod)...)
	now.PodAddresses = l.addresses
	old := map[string]bool{}
	for _, t := range l.first.Find(func(footprint.Owner) bool { return true }) {
		old[t.Key()] = true
	}
	for _, t := range now.Find(func(owner footprint.Owner) bool { return owner.Pod == "" || owner.Pod == string(pod.UID) }) {
		if t.Pod == "" && old[t.Key()] {
			continue
		}
		if len(t.Container) == idLength {
			l.ids = union(l.ids, t.Container)
		}
		// Containers come first in the list.
		switch inContainer := t.Kind == residue.Process && !t.Shim; {
		case inContainer && h.has(t.Container):
			h.passing = append(h.passing, t.Item)
			continue
		case inContainer:
			t.Description += forgotten
		}
		h.things = append(h.things, l.fact(t.Item))
	}

	unowned := now.Unowned(l.first)
	for _, item := range unowned.Items() {
		if item.Kind == residue.File {
			// A folder stands for all in it.
			if l.names(pod, path.Base(item.Path)) && !l.names(pod, path.Dir(item.Path)) {
				h.passing = append(h.passing, item)
			}
			continue
		}
		fact := l.fact(item)
		h.unowned = append(h.unowned, string(item.Kind)+" "+fact.Name)
		// A volume's own mount and device have the same name for every pod, so one that stays never comes anew.
		isVolumes := item.Kind == residue.Loop || item.Kind == residue.Mount &&
			slices.ContainsFunc(now.PodsDirs, func(dir string) bool { return strings.HasPrefix(item.Path, path.Dir(dir)+"/") })
		if isVolumes || slices.Contains(l.perPod, h.unowned[len(h.unowned)-1]) {
			h.things = append(h.things, fact)
		}
	}
	return h
}

const (
	idLength  = 64
	forgotten = ", in a container that the runtime no longer has"
)

func (l *ledger) names(pod *corev1.Pod, text string) bool {
	return strings.Contains(text, string(pod.UID)) || slices.ContainsFunc(l.ids, func(id string) bool { return strings.Contains(text, id) })
}

// fact names a thing as it is for any such pod, on any node.
func (l *ledger) fact(item residue.Item) sweep.Fact {
	var name string
	switch item.Kind {
	case residue.Mount, residue.File, residue.Cgroup, residue.Loop, residue.Namespace, residue.Container:
		name = item.Path
	case residue.Lease:
		if name = "an address"; strings.HasSuffix(item.ID, " ") {
			name = "an address that is leased to nobody"
		}
	case residue.Process, residue.Link:
		name, _, _ = strings.Cut(item.Description, " (")
	default:
		name, _, _ = strings.Cut(item.ID, " (copy ")
	}
	return sweep.Fact{Item: item, Name: l.aliases.Generic(name)}
}

func (h holdings) state() sweep.State { return sweep.State{Kinds: residue.AllKinds(), Facts: h.things} }

func (h holdings) items() (items []residue.Item) {
	for _, thing := range h.things {
		items = append(items, thing.Item)
	}
	return append(items, h.passing...)
}

// has reports whether the node has a container.
func (h holdings) has(id string) bool {
	return slices.ContainsFunc(h.things, func(f sweep.Fact) bool { return f.Item.Kind == residue.Container && strings.Contains(f.Item.Path, id) })
}

// lostSince lists what was there before, and is gone or has been made again.
func (h holdings) lostSince(before holdings) (lost []residue.Item) {
	for _, was := range before.things {
		if !slices.ContainsFunc(h.things, func(is sweep.Fact) bool { return is.Item.Key() == was.Item.Key() }) {
			item := was.Item
			item.Description, item.Change, item.Remedy = item.Description+" (removed)", residue.Removed, ""
			lost = append(lost, item)
		}
	}
	return lost
}

func union[T comparable](list []T, more ...T) []T {
	for _, value := range more {
		list = report.AddOnce(list, value)
	}
	return list
}
