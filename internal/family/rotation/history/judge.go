package history

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
)

// Rule lists what in the evidence breaks a promise.
type Rule = func(Evidence) []residue.Item

func object(o Object, format string, args ...any) residue.Item {
	return residue.Item{Kind: residue.Object, ID: string(o.UID), Description: fmt.Sprintf(format, args...)}
}

func outcome(format string, args ...any) residue.Item {
	return residue.Item{Kind: residue.Outcome, Description: fmt.Sprintf(format, args...)}
}

// NodeReplaced wants a new, Ready Node with the new machine's identity.
func NodeReplaced(e Evidence) []residue.Item {
	var items []residue.Item
	old, before := e.OldNode(), e.nodeBefore()
	switch {
	case !old.Gone() && old.Machine != before.Machine:
		items = append(items, object(old.Object, "%s is the old machine's, and the new machine has inherited it", old))
	case !old.Gone():
		items = append(items, object(old.Object, "%s is the old machine's, and is still there", old))
	}

	node, exists := e.After.LiveNode(e.NewName)
	if exists && strings.HasSuffix(node.ProviderID, "/"+e.Instance) {
		items = append(items, outcome("Node %s has the old instance's providerID, %s", node.Name, node.ProviderID))
	}
	switch {
	case e.Asked() && !e.Approved() && !e.Arrived():
		items = append(items, outcome("the new kubelet's certificate request was not approved"))
	case !exists:
		items = append(items, outcome("there is no Node %s: a kubelet whose Node is deleted does not register again", e.NewName))
	}
	if node, replaced := e.NewNode(); replaced {
		if node.Machine == before.Machine || node.Machine == (Machine{}) {
			items = append(items, object(node.Object, "%s is new, but does not describe the new machine", node))
		}
		if !node.Ready {
			items = append(items, object(node.Object, "%s is new, but is not Ready", node))
		}
	}
	return items
}

// OldPodsRemoved wants the old machine's pods gone without having started on
// the new one, and a new Ready pod for each workload.
func OldPodsRemoved(e Evidence) []residue.Item {
	return slices.Concat(oldPodsLeft(e), WorkloadsRestored(e))
}

// WorkloadsRestored wants a new Ready pod for each workload whose old pod is gone.
// A workload makes none while it has the old one.
func WorkloadsRestored(e Evidence) []residue.Item {
	var items []residue.Item
	fresh := Record{Pods: e.newPods()}
	for _, c := range e.changes(true) {
		role := c.before.Role
		if c.now.Gone() && slices.Contains([]Role{Deployment, StatefulSet, DaemonSet}, role) && !fresh.InRole(role, e.NewName) {
			items = append(items, outcome("the %s has no new Ready pod on %s", role, e.NewName))
		}
	}
	return items
}

func oldPodsLeft(e Evidence) []residue.Item {
	var items []residue.Item
	for _, c := range e.changes(true) {
		if c.started() {
			items = append(items, object(c.now.Object, "%s of the old machine started on the new one", c.now))
		}
		if !c.now.Gone() {
			items = append(items, object(c.now.Object, "%s of the old machine survives, and is %s", c.now, c.now.state()))
		}
	}
	return items
}

func (p Pod) state() string {
	if p.Deleting {
		return "Terminating"
	}
	return string(p.Phase)
}

// Rotated is NodeReplaced and OldPodsRemoved.
func Rotated(e Evidence) []residue.Item { return slices.Concat(NodeReplaced(e), OldPodsRemoved(e)) }

// NameRetired wants the old Node and its pods gone.
func NameRetired(e Evidence) []residue.Item {
	var items []residue.Item
	if old := e.OldNode(); !old.Gone() {
		items = append(items, object(old.Object, "%s is still there, although its instance is gone", old))
	}
	return append(items, oldPodsLeft(e)...)
}

// Kept wants the machine's Node and pods as they were.
func Kept(e Evidence) []residue.Item {
	var items []residue.Item
	if old := e.OldNode(); old.Gone() || old.Deleting {
		items = append(items, object(old.Object, "%s was deleted", old))
	}
	for _, c := range e.changes(true) {
		for _, harm := range c.harms() {
			items = append(items, object(c.now.Object, "%s %s", c.now, harm))
		}
	}
	return items
}

// BystandersUntouched wants the pods of other nodes and of the new machine left
// alone. A workload's new pod counts once it has run: until then it may have
// been bound to the old Node.
func BystandersUntouched(e Evidence) []residue.Item {
	var items []residue.Item
	for _, c := range e.changes(false) {
		for _, harm := range c.harms() {
			items = append(items, object(c.now.Object, "%s on another node, %s, %s", c.now, c.now.Node, harm))
		}
	}
	for _, pod := range e.newPods() {
		if pod.Node == e.NewName && (pod.Role == Newcomer || len(pod.Containers) > 0) {
			for _, harm := range (change{now: pod}).harms() {
				items = append(items, object(pod.Object, "new %s on the new machine %s", pod, harm))
			}
		}
	}
	return items
}

func (c change) harms() (harms []string) {
	var because string
	if reasons := c.now.Disruptions[len(c.before.Disruptions):]; len(reasons) > 0 {
		because = " (" + strings.Join(reasons, ", ") + ")"
	}
	if c.now.Gone() || c.now.Deleting && !c.before.Deleting {
		harms = append(harms, "was deleted"+because)
	}
	if c.now.HasFailed && !c.before.HasFailed {
		harms = append(harms, "was marked Failed"+because)
	}
	if harms == nil && because != "" {
		return []string{"was marked for disruption" + because}
	}
	return harms
}
