package addon

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
)

// collectorPeriod is how long the garbage collector may take to learn of a new kind.
const collectorPeriod = 35 * time.Second

// objects is one look at the whole API. It holds Secrets, so it is never evidence.
type objects struct {
	byUID map[types.UID]*object
	// namespaced has every kind that is served.
	namespaced map[schema.GroupKind]bool
	// unreadable says why a group or a resource could not be listed.
	unreadable map[string]string
}

type object struct {
	*unstructured.Unstructured
	resource schema.GroupVersionResource
}

func (o *object) String() string { return o.GetKind() + " " + path.Join(o.GetNamespace(), o.GetName()) }

// is tells a resource of Kubernetes' own, as in "pods" or "deployments.apps", from another of the same kind's name.
func (o *object) is(resources ...string) bool {
	return slices.Contains(resources, o.resource.GroupResource().String())
}

func (o *object) text(fields ...string) string {
	value, _, _ := unstructured.NestedString(o.Object, fields...)
	return value
}

func (o *object) number(fields ...string) int64 {
	value, _, _ := unstructured.NestedInt64(o.Object, fields...)
	return value
}

// condition gives one field of a condition in the status.
func (o *object) condition(name, field string) string {
	conditions, _, _ := unstructured.NestedSlice(o.Object, "status", "conditions")
	for _, entry := range conditions {
		if condition, _ := entry.(map[string]any); condition["type"] == name {
			value, _ := condition[field].(string)
			return value
		}
	}
	return ""
}

func (o *object) isReadyPod() bool {
	return o.is("pods") && !o.terminating() && o.condition("Ready", "status") == "True"
}

func (o *object) terminating() bool { return o.GetDeletionTimestamp() != nil }

func (o *object) item(suffix string, change residue.Change) residue.Item {
	return residue.Item{Kind: residue.Object, ID: string(o.GetUID()) + suffix, Description: o.String() + suffix, Change: change}
}

func (o *object) stuckItem() residue.Item {
	why := ""
	if finalizers := o.GetFinalizers(); len(finalizers) > 0 {
		why = ", held by the finalizer " + strings.Join(finalizers, " and ")
	}
	return o.item(": stuck in deletion"+why, "")
}

func (s objects) where(wanted func(*object) bool) []*object {
	found := slices.DeleteFunc(slices.Collect(maps.Values(s.byUID)), func(o *object) bool { return !wanted(o) })
	slices.SortFunc(found, func(a, b *object) int { return cmp.Compare(a.String(), b.String()) })
	return found
}

func (s objects) all() []*object { return s.where(func(*object) bool { return true }) }

func (s objects) has(o *object) bool { return s.byUID[o.GetUID()] != nil }

// addedTo leaves out the APIService that the API server keeps for the group of a CRD,
// and a node's heartbeat, which kubelet may make ten seconds after the node is Ready.
func (s objects) addedTo(before objects) []*object {
	return s.where(func(o *object) bool {
		return !before.has(o) && o.GetLabels()["kube-aggregator.kubernetes.io/automanaged"] == "" && !before.hasNodeOfHeartbeat(o)
	})
}

func (s objects) hasNodeOfHeartbeat(o *object) bool {
	return o.is("leases.coordination.k8s.io") && o.GetNamespace() == corev1.NamespaceNodeLease &&
		len(s.where(func(node *object) bool { return node.is("nodes") && node.GetName() == o.GetName() })) > 0
}

// rootsAddedTo leaves out what the cluster removes along with another added object.
func (s objects) rootsAddedTo(before objects) []*object {
	added := s.addedTo(before)
	exists := func(resource, namespace, name string) bool {
		return slices.ContainsFunc(added, func(o *object) bool { return o.is(resource) && o.GetNamespace() == namespace && o.GetName() == name })
	}
	return slices.DeleteFunc(slices.Clone(added), func(o *object) bool {
		switch owner := metav1.GetControllerOf(o); {
		case o.terminating():
			return false
		case owner != nil:
			return s.byUID[owner.UID] != nil && before.byUID[owner.UID] == nil
		case o.is("serviceaccounts") && o.GetName() == "default", o.is("configmaps") && o.GetName() == "kube-root-ca.crt":
			return exists("namespaces", "", o.GetNamespace())
		case o.is("endpoints"):
			return exists("services", o.GetNamespace(), o.GetName())
		default:
			return o.is("ipaddresses.networking.k8s.io") && exists("services", o.text("spec", "parentRef", "namespace"), o.text("spec", "parentRef", "name"))
		}
	})
}

// ownerKind is that of an owner reference.
func ownerKind(owner metav1.OwnerReference) schema.GroupKind {
	return schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()
}

// awaitsCluster reports whether kubelet or the garbage collector has yet to remove
// something. That time is not the add-on's.
func (s objects) awaitsCluster(now time.Time) bool {
	return len(s.where(func(o *object) bool {
		if deadline := o.GetDeletionTimestamp(); deadline != nil {
			collected := slices.Contains(o.GetFinalizers(), metav1.FinalizerDeleteDependents) || slices.Contains(o.GetFinalizers(), metav1.FinalizerOrphanDependents)
			return now.Before(deadline.Time) || collected && now.Before(deadline.Add(collectorPeriod))
		}
		owners := o.GetOwnerReferences()
		return len(owners) > 0 && !slices.ContainsFunc(owners, func(owner metav1.OwnerReference) bool {
			namespaced, served := s.namespaced[ownerKind(owner)]
			return s.byUID[owner.UID] != nil || !served || namespaced && o.GetNamespace() == ""
		})
	})) > 0
}

// collectorKnowsAt is when the garbage collector surely knows every kind that owns
// something. If a CRD goes before that, what its objects own stays for good.
func (s objects) collectorKnowsAt() (at time.Time) {
	owning := map[schema.GroupKind]bool{}
	for _, o := range s.byUID {
		for _, owner := range o.GetOwnerReferences() {
			owning[ownerKind(owner)] = true
		}
	}
	for _, o := range s.where(func(o *object) bool { return o.is("customresourcedefinitions.apiextensions.k8s.io") }) {
		known := o.GetCreationTimestamp().Add(collectorPeriod)
		if owning[schema.GroupKind{Group: o.text("spec", "group"), Kind: o.text("spec", "names", "kind")}] && known.After(at) {
			at = known
		}
	}
	return at
}

// starting names a workload that is not up yet. A pod that cannot be scheduled is
// at rest: a second replica may want a second node.
func (s objects) starting() string {
	for _, o := range s.where(func(o *object) bool { return o.is("pods", "deployments.apps", "statefulsets.apps", "daemonsets.apps") }) {
		switch phase := o.text("status", "phase"); {
		case o.terminating():
		case o.is("pods"):
			if !o.isReadyPod() && phase != "Succeeded" && phase != "Failed" && o.condition("PodScheduled", "status") != "False" {
				return fmt.Sprintf("%s is %s, and not Ready", o, phase)
			}
		case o.number("spec", "replicas")+o.number("status", "desiredNumberScheduled") > 0 && o.number("status", "readyReplicas")+o.number("status", "numberReady") == 0:
			return strings.TrimSuffix(fmt.Sprintf("%s has no Ready pod: %s", o, o.condition("ReplicaFailure", "message")), ": ")
		}
	}
	return ""
}

// stuck lists what is being deleted and was not before, and what cannot be listed.
func (s objects) stuck(before objects) []residue.Item {
	var items []residue.Item
	for _, o := range s.where(func(o *object) bool {
		return o.terminating() && (!before.has(o) || !before.byUID[o.GetUID()].terminating())
	}) {
		items = append(items, o.stuckItem())
	}
	return append(items, s.unreadableItems()...)
}

func (s objects) unreadableItems() []residue.Item {
	var items []residue.Item
	for _, what := range slices.Sorted(maps.Keys(s.unreadable)) {
		items = append(items, residue.Item{Kind: residue.Outcome, ID: what, Description: fmt.Sprintf("the API cannot list %s: %s", what, s.unreadable[what])})
	}
	return items
}

// leftovers lists what was added since before, and the changes to other objects that
// were not put back. A change that only came after inUse is damage, unless it adds a field.
func (s objects) leftovers(before, inUse objects) []residue.Item {
	var items []residue.Item
	for _, o := range s.rootsAddedTo(before) {
		if o.terminating() {
			items = append(items, o.stuckItem())
		} else {
			items = append(items, o.item("", ""))
		}
	}
	for _, o := range s.where(before.has) {
		old := before.byUID[o.GetUID()]
		earlier := changedFields(old, cmp.Or(inUse.byUID[o.GetUID()], old))
		items = append(items, o.changeItems(slices.DeleteFunc(changedFields(old, o), func(field string) bool {
			_, had := old.fields()[field]
			return had && !slices.Contains(earlier, field)
		}))...)
	}
	return append(items, s.unreadableItems()...)
}

// damage lists what was there before and is gone, or has been changed since inUse.
// What the add-on had changed by then may stay so, or be put back.
func (s objects) damage(before, inUse objects) []residue.Item {
	var items []residue.Item
	for _, old := range before.all() {
		o := s.byUID[old.GetUID()]
		if o == nil || o.terminating() && !old.terminating() {
			items = append(items, old.item(": removed", residue.Removed))
			continue
		}
		later := changedFields(inUse.byUID[o.GetUID()], o)
		items = append(items, o.changeItems(slices.DeleteFunc(changedFields(old, o), func(field string) bool { return !slices.Contains(later, field) }))...)
	}
	return items
}

// changeItems has an item for each field, or for each list with changed entries.
func (o *object) changeItems(fields []string) []residue.Item {
	var items []residue.Item
	for _, field := range fields {
		if strings.HasPrefix(field, "metadata.deletion") {
			continue
		}
		if list, rest, found := strings.Cut(field, "["); found && !o.is("nodes") {
			field = list
		} else if found {
			entry, _, _ := strings.Cut(rest, "]")
			field = list + "[" + entry + "]"
		}
		items = append(items, o.item(": changed ("+field+")", residue.Changed))
	}
	return slices.Compact(items)
}
