package sweep

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
)

// State is one look at a subject's world.
type State struct {
	// Kinds are those that were looked at.
	Kinds []residue.Kind
	Facts []Fact
}

// Fact is one thing in a state.
type Fact struct {
	Item residue.Item
	// Name is what it has in common with its like in another run, apart from generated parts.
	Name   string
	Fields []Field `json:",omitempty"`
}

// Field is a part of a fact that is compared by itself.
type Field struct {
	Name, Value string
	// Hidden keeps the value, such as a hash, out of messages.
	Hidden bool `json:",omitempty"`
	// Within names a field without whose agreement this one means nothing, as a line's count is for the line.
	Within string `json:",omitempty"`
}

// Run is what one undisturbed run ended with.
type Run struct {
	Looks []State
	// Temporary lists the files that it made and did not keep.
	Temporary []string
}

// Expectation is the end state of a subject, without what varies by itself.
type Expectation struct {
	names     map[residue.Kind]*Names
	things    map[thing]*expected
	temporary *Names
}

type thing struct {
	kind residue.Kind
	name string
}

type expected struct {
	// least and most differ for what comes and goes.
	least, most int
	// changed means that it was there before the run.
	changed bool
	// fields holds nil for one that varies.
	fields map[string]*string
}

// Learn works out what undisturbed runs agree on.
func Learn(runs ...Run) *Expectation {
	e := &Expectation{names: map[residue.Kind]*Names{}, things: map[thing]*expected{}}
	names, temporary := map[residue.Kind][][]string{}, make([][]string, len(runs))
	var looks []State
	for i, run := range runs {
		looks, temporary[i] = append(looks, run.Looks...), run.Temporary
		for _, look := range run.Looks {
			for _, fact := range look.Facts {
				if names[fact.Item.Kind] == nil {
					names[fact.Item.Kind] = make([][]string, len(runs))
				}
				names[fact.Item.Kind][i] = append(names[fact.Item.Kind][i], fact.Name)
			}
		}
	}
	e.temporary = LearnNames(temporary...)
	for kind, ofRuns := range names {
		// A passing process in one run must not make a wildcard of every program's name.
		if kind != residue.Process {
			e.names[kind] = LearnNames(ofRuns...)
		}
	}

	grouped := make([]map[thing][]Fact, len(looks))
	for i, look := range looks {
		grouped[i] = e.group(look)
		for key, facts := range grouped[i] {
			if e.things[key] == nil {
				e.things[key] = &expected{least: len(facts), fields: map[string]*string{}}
			}
			e.things[key].observe(facts)
		}
	}
	for key, want := range e.things {
		for i, look := range looks {
			if slices.Contains(look.Kinds, key.kind) {
				want.least = min(want.least, len(grouped[i][key]))
			}
		}
	}
	return e
}

func (e *Expectation) group(state State) map[thing][]Fact {
	groups := map[thing][]Fact{}
	for _, fact := range state.Facts {
		key := thing{fact.Item.Kind, fact.Name}
		if names := e.names[key.kind]; names != nil {
			key.name = names.Mask(fact.Name)
		}
		groups[key] = append(groups[key], fact)
	}
	return groups
}

func (x *expected) observe(facts []Fact) {
	x.most = max(x.most, len(facts))
	for _, fact := range facts {
		x.changed = fact.Item.Change == residue.Changed
		for _, field := range fact.Fields {
			if value, known := x.fields[field.Name]; !known {
				x.fields[field.Name] = &field.Value
			} else if value != nil && *value != field.Value {
				x.fields[field.Name] = nil
			}
		}
	}
}

// differences words the fields of a fact that are not as expected.
func (x *expected) differences(fact Fact) []string {
	const shown = 3
	var found []string
	agreed := map[string]bool{"": true}
	for _, field := range fact.Fields {
		switch want := x.fields[field.Name]; {
		case want == nil || !agreed[field.Within]:
		case *want == field.Value:
			agreed[field.Name] = true
		case field.Hidden:
			found = append(found, field.Name+" differs from the undisturbed run's")
		default:
			found = append(found, fmt.Sprintf("%s: %s here, %s after the undisturbed run", field.Name, field.Value, *want))
		}
	}
	return found[:min(len(found), shown)]
}

// Differences lists how a state departs from the expectation, in the kinds that
// it has looked at. A temporary file that a crash has stranded is listed apart.
func (e *Expectation) Differences(state State) (differences, stranded []residue.Item) {
	groups := e.group(state)
	for _, key := range sorted(e.things) {
		if found, want := len(groups[key]), e.things[key]; found < want.least && slices.Contains(state.Kinds, key.kind) {
			item := residue.Item{Kind: key.kind}
			item.Description = fmt.Sprintf("%s is missing: %d here, %d after the undisturbed run", key.name, found, want.least)
			switch key.kind {
			case residue.File:
				item.ID, item.Path = key.name, key.name
				if want.changed {
					item.Description = key.name + " lacks the change that the undisturbed run made"
				}
			case residue.Object:
				// An entry for what may outlive an uninstall must not excuse its loss.
				item.Description, item.Change = item.Description+" (removed, or never made)", residue.Removed
			}
			differences = append(differences, item)
		}
	}
	for _, key := range sorted(groups) {
		want, facts := cmp.Or(e.things[key], &expected{}), groups[key]
		for _, fact := range facts {
			item := fact.Item
			if len(facts) > want.most && key.kind == residue.File && e.isTemporary(fact.Name) {
				stranded = append(stranded, item)
			} else if len(facts) > want.most {
				item.Description += fmt.Sprintf(": %d here, %d after the undisturbed run", len(facts), want.most)
				differences = append(differences, item)
			} else if how := want.differences(fact); len(how) > 0 {
				item.Description, item.Change = item.Description+": "+strings.Join(how, "; "), residue.Changed
				differences = append(differences, item)
			}
		}
	}
	return differences, stranded
}

// isTemporary is also true beneath a temporary folder, unless a run kept a folder of that name.
func (e *Expectation) isTemporary(file string) bool {
	for name := file; len(name) > 1; name = path.Dir(name) {
		if name != file && e.things[thing{residue.File, name}] != nil {
			return false
		}
		if _, known := e.temporary.follow(token.FindAllString(name, -1)); known {
			return true
		}
	}
	return false
}

// Masked lists all that varies by itself, and is therefore not compared.
func (e *Expectation) Masked() []string {
	var lines []string
	for _, key := range sorted(e.things) {
		want := e.things[key]
		var varying []string
		if strings.Contains(key.name, wildcard) {
			varying = append(varying, "name")
		}
		if want.least != want.most {
			varying = append(varying, fmt.Sprintf("count from %d to %d", want.least, want.most))
		}
		for _, name := range slices.Sorted(maps.Keys(want.fields)) {
			if want.fields[name] == nil {
				varying = append(varying, name)
			}
		}
		if len(varying) > 0 {
			lines = append(lines, fmt.Sprintf("%s %s: %s", key.kind, key.name, strings.Join(varying, ", ")))
		}
	}
	return lines
}

func sorted[V any](things map[thing]V) []thing {
	return slices.SortedFunc(maps.Keys(things), func(a, b thing) int { return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.name, b.name)) })
}
