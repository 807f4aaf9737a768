package history

import (
	"fmt"
	"slices"
	"time"
)

const (
	// gcQuarantine is how long the pod garbage collector leaves an absent Node's pods alone.
	gcQuarantine = 40 * time.Second
	gcReason     = "DeletionByPodGC"
)

// Evidence is the record just before a fault, and the record now.
type Evidence struct {
	// Name is the old machine's node name, and NewName its successor's.
	Name    string `json:"name"`
	NewName string `json:"newName"`
	// Instance is the old machine's instance ID.
	Instance string `json:"instance"`
	Before   Record `json:"before"`
	After    Record `json:"after"`
}

// OldNode returns the old machine's Node as it is now.
func (e Evidence) OldNode() Node {
	now, _ := find(e.After.Nodes, e.nodeBefore().UID)
	return now
}

func (e Evidence) nodeBefore() Node {
	node, _ := e.Before.LiveNode(e.Name)
	return node
}

// NewNode returns the Node that has the new machine's name, unless that is the old one.
func (e Evidence) NewNode() (Node, bool) {
	node, ok := e.After.LiveNode(e.NewName)
	return node, ok && node.UID != e.nodeBefore().UID
}

// change is one pod before the fault and now.
type change struct{ before, now Pod }

func (c change) started() bool { return len(c.now.Containers) > len(c.before.Containers) }

// changes pairs up the pods that were there before the fault, on the old machine or off it.
func (e Evidence) changes(onOldMachine bool) []change {
	var changes []change
	for _, before := range e.Before.Pods {
		if !before.Gone() && (before.Node == e.Name) == onOldMachine {
			now, _ := find(e.After.Pods, before.UID)
			changes = append(changes, change{before, now})
		}
	}
	return changes
}

func (e Evidence) newPods() []Pod {
	return where(e.After.Pods, func(pod Pod) bool {
		_, known := find(e.Before.Pods, pod.UID)
		return !known
	})
}

func (e Evidence) newRequests() []Request {
	return where(e.After.Requests, func(request Request) bool {
		_, known := find(e.Before.Requests, request.UID)
		return !known && request.Node == e.NewName
	})
}

// Asked reports whether a kubelet has asked for a certificate since the fault.
func (e Evidence) Asked() bool { return len(e.newRequests()) > 0 }

// Approved reports whether such a request was approved.
func (e Evidence) Approved() bool {
	return slices.ContainsFunc(e.newRequests(), func(request Request) bool { return request.Approved })
}

// Arrived reports whether another machine's kubelet has reported under the new
// name, to whichever Node.
func (e Evidence) Arrived() bool {
	return slices.ContainsFunc(e.After.Nodes, func(node Node) bool {
		return node.Name == e.NewName && node.Machine != Machine{} && node.Machine != e.nodeBefore().Machine
	})
}

// Restarted reports whether every pod of the machine is Ready with a new container.
func (e Evidence) Restarted() bool {
	return !slices.ContainsFunc(e.changes(true), func(c change) bool { return !c.started() || !c.now.Ready })
}

// Cleared reports whether the old Node and all its pods have left the API.
func (e Evidence) Cleared() bool { return e.OldNode().Gone() && e.PodsCleared() }

// PodsCleared reports whether all the old machine's pods have left the API.
func (e Evidence) PodsCleared() bool {
	return !slices.ContainsFunc(e.changes(true), func(c change) bool { return !c.now.Gone() })
}

// Inconclusive says why the old pods' absence proves nothing, or returns "". The
// collector does not mark a pod that has already ended, so time counts too.
func (e Evidence) Inconclusive() string {
	old := e.OldNode()
	successor, returned := e.NewNode()
	for _, c := range e.changes(true) {
		if slices.Contains(c.now.Disruptions, gcReason) {
			return fmt.Sprintf("the pod garbage collector removed %s before the new machine registered, which hides the answer", c.now)
		}
		absence := c.now.Went.Sub(old.Went)
		if c.now.Gone() && old.Gone() && absence >= gcQuarantine && (!returned || c.now.Went.Before(successor.Seen)) {
			return fmt.Sprintf("the name had been without a Node for %s when %s went; after %s the pod garbage collector hides the answer",
				absence.Round(time.Second), c.now, gcQuarantine)
		}
	}
	return ""
}
