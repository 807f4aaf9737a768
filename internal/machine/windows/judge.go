package windows

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
)

// Pod is what identifies a pod's things on a node.
type Pod struct {
	UID string
	// Containers are IDs, and Running is the one that must be there at first.
	Containers []string
	Running    string
	Addresses  []string
	// Data are the hostPath files that must outlive the pod.
	Data []string
}

// Request asks the probe for all that concerns the pod.
func (p Pod) Request() Request { return Request{PodUID: p.UID, Files: p.Data} }

// Premise says why a look at the running pod does not show what Remains looks for.
func (p Pod) Premise(before Report) error {
	switch {
	case !before.hasPod(p.UID):
		return fmt.Errorf("%s has no folder for the running pod %s", before.PodsDir, p.UID)
	case !slices.ContainsFunc(before.Entries, func(e Entry) bool { return strings.Contains(e.Path, `\volumes\`) && e.Error == "" }):
		return fmt.Errorf("the probe could not ask for the open handles of any volume of pod %s: %.500v", p.UID, fmt.Sprint(before.Entries))
	case !before.hasContainer(p.Running):
		return fmt.Errorf("hcsdiag does not list the running container %q", p.Running)
	case len(before.Files) != len(p.Data):
		return fmt.Errorf("the node has %d of the pod's hostPath files %q", len(before.Files), p.Data)
	}
	return nil
}

// Remains lists what the later look still shows of the pod, and the hostPath
// data that it no longer shows.
func (p Pod) Remains(before, after Report) []residue.Item {
	var items []residue.Item
	for _, id := range p.Containers {
		if after.hasContainer(id) {
			items = append(items, residue.Item{Kind: residue.Container, Description: id + " (compute system)"})
		}
	}
	for _, entry := range after.Entries {
		items = append(items, entry.handles()...)
	}
	if after.hasPod(p.UID) {
		items = append(items, after.Folder(p.UID))
	}
	for _, endpoint := range after.Endpoints {
		// A later pod may get the same address, but not the same endpoint.
		if slices.Contains(p.Addresses, endpoint.Address) && slices.Contains(before.Endpoints, endpoint) {
			items = append(items, residue.Item{Kind: residue.Lease, Description: fmt.Sprintf("%s (HNS endpoint %s)", endpoint.Address, endpoint.ID)})
		}
	}
	for _, file := range before.Files {
		if !slices.Contains(after.Files, file) {
			items = append(items, residue.Item{Kind: residue.Outcome, Description: file.Path + ", which is hostPath data, was deleted or changed"})
		}
	}
	return items
}

// Folder describes a pod's folder as residue.
func (r Report) Folder(uid string) residue.Item {
	return residue.Item{
		Kind:        residue.File,
		Description: r.PodsDir + `\` + uid + " (pod folder)",
		// The folder may hold links to volumes, which some ways of deleting it follow.
		Remedy: "do not delete it by hand; close kubelet's handles, and it removes the folder itself: Restart-Service kubelet",
	}
}

func (r Report) hasPod(uid string) bool {
	return slices.ContainsFunc(r.Pods, func(name string) bool { return strings.EqualFold(name, uid) })
}

func (r Report) hasContainer(id string) bool {
	return id != "" && slices.ContainsFunc(r.ComputeSystems, func(line string) bool { return strings.Contains(strings.ToLower(line), id) })
}

func (e Entry) handles() []residue.Item {
	if e.Error != "" {
		return []residue.Item{{Kind: residue.File, Description: fmt.Sprintf("%s (its handles are unknown: %q)", e.Path, e.Error)}}
	}
	var items []residue.Item
	for _, holder := range e.Holders {
		items = append(items, residue.Item{Kind: residue.Handle, Description: fmt.Sprintf("%s, held open by %s (pid %d)", e.Path, holder.Name, holder.PID)})
	}
	return items
}
