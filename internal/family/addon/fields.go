package addon

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
)

// longestShown keeps certificates and whole files out of messages.
const longestShown = 100

var (
	// bookkeeping are the fields that count or date writes, rather than say what was written.
	bookkeeping = regexp.MustCompile(`^metadata\.(uid|generation|managedFields|creationTimestamp)$|\.(resourceVersion|observedGeneration)$|` +
		`^status\..*(Time|Timestamp)$|^metadata\.annotations\.endpoints\.kubernetes\.io/last-change-trigger-time$`)
	timestamp   = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)`)
	tokenVolume = regexp.MustCompile(`kube-api-access-\w{5}`)
)

const (
	podRestarts = "status.restarts"
	membersOf   = "the members of "
)

// fields gives each value of the object by its path. What is empty is absent.
// A Secret's values are hashed.
func (o *object) fields() map[string]string {
	content := maps.Clone(o.Object)
	switch {
	case o.is("leases.coordination.k8s.io"):
		return nil
	case o.is("pods"):
		content["status"] = o.podStatus()
	}
	fields := map[string]string{}
	flatten("", content, fields)
	for path, value := range fields {
		if o.is("nodes") && strings.HasPrefix(path, "status.images[") {
			delete(fields, path)
		} else if o.hides(path) {
			fields[path] = digest(value)
		}
	}
	return fields
}

// hides is true also for a Secret's annotations: kubectl apply keeps a copy of the data there.
func (o *object) hides(path string) bool {
	return o.is("secrets") && (strings.HasPrefix(path, "data.") || strings.HasPrefix(path, "metadata.annotations."))
}

// podStatus leaves out the IDs and history of containers.
func (o *object) podStatus() map[string]any {
	var restarts int64
	containers, _, _ := unstructured.NestedSlice(o.Object, "status", "containerStatuses")
	for _, entry := range containers {
		container, _ := entry.(map[string]any)
		count, _ := container["restartCount"].(int64)
		restarts += count
	}
	return map[string]any{"phase": o.text("status", "phase"), "ready": o.isReadyPod(), "restarts": restarts}
}

func flatten(path string, value any, into map[string]string) {
	if bookkeeping.MatchString(path) {
		return
	}
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, member := range value {
			flatten(strings.TrimPrefix(path+"."+key, "."), member, into)
		}
	case []any:
		for i, key := range keysOf(path, value) {
			flatten(path+"["+key+"]", value[i], into)
		}
	default:
		into[path] = fmt.Sprint(value)
	}
}

// keysOf names a list's entries by what tells them apart, since the order of
// conditions or finalizers depends on who wrote first. Else it numbers them.
func keysOf(path string, list []any) []string {
	for _, field := range []string{"name", "type", "key", ""} {
		var keys []string
		for _, entry := range list {
			members, _ := entry.(map[string]any)
			key, _ := members[field].(string)
			if path == "metadata.finalizers" {
				key, _ = entry.(string)
			}
			if key != "" && !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
		if len(keys) == len(list) {
			return keys
		}
	}
	keys := make([]string, len(list))
	for i := range keys {
		keys[i] = strconv.Itoa(i)
	}
	return keys
}

func changedFields(old, now *object) []string {
	if old.GetResourceVersion() == now.GetResourceVersion() {
		return nil
	}
	was, is := old.fields(), now.fields()
	var changed []string
	for path, value := range was {
		if current, stays := is[path]; !stays || current != value {
			changed = append(changed, path)
		}
	}
	for path := range is {
		if _, had := was[path]; !had {
			changed = append(changed, path)
		}
	}
	slices.Sort(changed)
	return changed
}

// generalizer rewrites what the cluster is known to choose anew each time: UIDs,
// generated names, addresses and times. A reference to what is gone stays as it is.
func (s objects) generalizer() func(string) string {
	chosen := map[string]string{}
	stem := func(o *object) string {
		if o.GetGenerateName() != "" {
			return o.GetGenerateName() + "*"
		}
		return o.GetName()
	}
	for _, o := range s.byUID {
		if o.GetGenerateName() != "" {
			chosen[o.GetName()] = stem(o)
		}
		chosen[string(o.GetUID())] = "<UID of a " + o.GetKind() + ">"
		switch {
		case o.is("nodes"):
			chosen[o.GetName()] = "<node>"
		case o.is("pods"):
			chosen[o.text("status", "podIP")], chosen[o.text("status", "hostIP")] = "<address>", "<address>"
		case o.is("services") && o.text("spec", "clusterIP") != "None":
			chosen[o.text("spec", "clusterIP")] = "<address>"
		}
	}
	replacer := longestFirst(chosen, func(key string) string { return chosen[key] })
	return func(text string) string {
		return tokenVolume.ReplaceAllString(timestamp.ReplaceAllString(replacer.Replace(text), "<time>"), "kube-api-access-*")
	}
}

// facts are how the API differs from before, named so that they can be compared
// with another cluster's. Leases may differ or be absent.
func (s objects) facts(before objects, withoutSecrets *strings.Replacer) []sweep.Fact {
	general := s.generalizer()
	var facts []sweep.Fact
	add := func(name string, o *object, paths []string) {
		name = general(name)
		fact := sweep.Fact{Name: name, Item: residue.Item{Kind: residue.Object, ID: string(o.GetUID()), Description: name}}
		values := o.fields()
		for _, path := range paths {
			value, present := values[path]
			hidden := o.hides(path) || len(value) > longestShown
			if withoutSecrets.Replace(value) != value {
				value, hidden = digest(general(value)), true
			}
			if present && path != podRestarts {
				fact.Fields = append(fact.Fields, sweep.Field{Name: general(path), Value: general(value), Hidden: hidden})
			}
		}
		fact.Fields = append(fact.Fields, shape(fact.Fields)...)
		facts = append(facts, fact)
	}
	for _, o := range s.addedTo(before) {
		if !o.is("leases.coordination.k8s.io") {
			add(o.String(), o, slices.Sorted(maps.Keys(o.fields())))
		}
	}
	for _, old := range before.all() {
		if o := s.byUID[old.GetUID()]; o == nil && !old.is("leases.coordination.k8s.io") {
			add(old.String()+" (removed)", old, nil)
			facts[len(facts)-1].Item.Change = residue.Removed
		} else if o != nil {
			if changed := changedFields(old, o); len(changed) > 0 {
				add(o.String()+" (changed)", o, slices.Sorted(maps.Keys(o.fields())))
			}
		}
	}
	for _, item := range s.unreadableItems() {
		facts = append(facts, sweep.Fact{Item: item, Name: item.ID})
	}
	return facts
}

// shape has a field for each map and list that names its members, so that one
// which is missing or new shows too.
func shape(fields []sweep.Field) []sweep.Field {
	members := map[string][]string{}
	for _, field := range fields {
		parent, start := "the object", 0
		for i, c := range field.Name + "." {
			if c == '.' || c == '[' {
				members[parent] = append(members[parent], strings.TrimPrefix(field.Name[start:i], "."))
				parent, start = field.Name[:i], i
			}
		}
	}
	var shapes []sweep.Field
	for _, parent := range slices.Sorted(maps.Keys(members)) {
		slices.Sort(members[parent])
		shapes = append(shapes, sweep.Field{Name: membersOf + parent, Value: strings.Join(slices.Compact(members[parent]), " ")})
	}
	return shapes
}
