// Package orphans finds what nodes hold of pods that the API does not know, and
// pods that are bound to no Node. It changes nothing on any node.
package orphans

import (
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/footprint"
	"github.com/aftermath-e2e/aftermath/internal/machine/windows"
)

// InUse tolerates what the API does not know, and the node shows to be in use.
func InUse() []residue.Rule {
	rules := []residue.Rule{{
		Kind: residue.Mount, Match: regexp.MustCompile(`, of ` + imageWork + ` on node \S+$`),
		Reason: "containerd needs temporary mounts while it unpacks an image",
	}}
	match := regexp.MustCompile(`, of live static pod [0-9a-f]{32} on node \S+$`)
	for _, kind := range residue.AllKinds() {
		rules = append(rules, residue.Rule{Kind: kind, Match: match, Reason: "the API need not know a static pod"})
	}
	return rules
}

const imageWork = "an image that is being unpacked"

// knownPods holds the UID of every pod that the API has had since the search
// began. It only grows, so a pod that comes or goes meanwhile is in it.
type knownPods struct {
	mutex sync.RWMutex
	uids  map[string]struct{}
	// nodes holds the names of the nodes that they are bound to.
	nodes map[string]bool
	// addresses holds theirs, but not of a pod that had already ended and given it back.
	addresses map[netip.Addr]bool
}

func newKnownPods() *knownPods {
	return &knownPods{uids: map[string]struct{}{}, nodes: map[string]bool{}, addresses: map[netip.Addr]bool{}}
}

func (k *knownPods) see(pod *corev1.Pod, _ bool) {
	k.add(string(pod.UID), pod.Annotations)
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if pod.Spec.NodeName != "" {
		k.nodes[pod.Spec.NodeName] = true
	}
	if pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed {
		for _, address := range footprint.Addresses(pod) {
			k.addresses[address] = true
		}
	}
}

func (k *knownPods) nodeNames() map[string]bool {
	k.mutex.RLock()
	defer k.mutex.RUnlock()
	return maps.Clone(k.nodes)
}

// add notes a pod. On its node a static pod has the UID in its mirror's annotation.
func (k *knownPods) add(uid string, annotations map[string]string) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.uids[uid] = struct{}{}
	if static := annotations["kubernetes.io/config.mirror"]; static != "" {
		k.uids[static] = struct{}{}
	}
}

func (k *knownPods) has(uid string) bool {
	k.mutex.RLock()
	defer k.mutex.RUnlock()
	_, found := k.uids[uid]
	return found
}

func (k *knownPods) owns(owner footprint.Owner) bool {
	k.mutex.RLock()
	defer k.mutex.RUnlock()
	_, found := k.uids[owner.Pod]
	return found || k.addresses[owner.Address]
}

// judgeLinux lists what one look at a node shows of unknown pods, or of none.
func judgeLinux(evidence footprint.Evidence, known *knownPods) []footprint.Trace {
	return evidence.Find(func(owner footprint.Owner) bool { return !known.owns(owner) })
}

// judgeWindows lists the folders of unknown pods.
func judgeWindows(report windows.Report, known *knownPods) []footprint.Trace {
	var traces []footprint.Trace
	for _, uid := range report.Pods {
		if footprint.IsUID(uid) && !known.has(uid) {
			item := report.Folder(uid)
			item.ID = uid
			traces = append(traces, footprint.Trace{Item: item, Owner: footprint.Owner{Pod: uid}})
		}
	}
	return traces
}

// persisting keeps those of a later look's suspects that an earlier look had
// too. A new one is something being made or torn down just now.
func persisting(earlier, later []footprint.Trace) []footprint.Trace {
	seen := make(map[string]footprint.Trace, len(earlier))
	for _, trace := range earlier {
		seen[trace.Key()] = trace
	}
	var kept []footprint.Trace
	for _, trace := range later {
		// A static pod that lived at any time counts as known, as other pods do.
		if was, found := seen[trace.Key()]; isLiveStatic(was) {
			kept = append(kept, was)
		} else if found {
			kept = append(kept, trace)
		}
	}
	return kept
}

// settled reports whether another look could not change the verdict.
func settled(suspects []footprint.Trace) bool {
	return !slices.ContainsFunc(suspects, func(trace footprint.Trace) bool { return !isLiveStatic(trace) })
}

// findings says whose each suspect is, and where.
func findings(node string, suspects []footprint.Trace) []residue.Item {
	items := make([]residue.Item, len(suspects))
	for i, trace := range suspects {
		items[i] = trace.Item
		items[i].ID = node + " " + trace.ID
		items[i].Description += ", of " + whose(trace) + " on node " + node
		items[i].Remedy = "on " + node + ", " + trace.Remedy
	}
	return items
}

func whose(trace footprint.Trace) string {
	switch {
	case isLiveStatic(trace):
		return "live static pod " + trace.Pod
	case footprint.IsStatic(trace.Pod):
		return "removed static pod " + trace.Pod
	case trace.Pod != "":
		return "unknown pod " + trace.Pod
	case trace.InUse:
		return imageWork
	}
	return "no pod"
}
