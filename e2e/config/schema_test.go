package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/invopop/jsonschema"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/catalogue"
	"github.com/aftermath-e2e/aftermath/internal/selftest/golden"
)

const referencePage = "../../docs/config.md"

var update = golden.Flag()

func choices[T ~string](values []T) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "string"}
	for _, value := range values {
		schema.Enum = append(schema.Enum, value)
	}
	return schema
}

// schemaOfType describes the types whose form in a file is not their form in Go.
func schemaOfType(t reflect.Type) *jsonschema.Schema {
	two := uint64(2)
	argument := &jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Type: "string"}, {Type: "number"}, {Type: "boolean"}}}
	switch t {
	case reflect.TypeFor[Pattern]():
		return &jsonschema.Schema{Type: "string"}
	case reflect.TypeFor[Interval]():
		return &jsonschema.Schema{Type: "array", Items: &jsonschema.Schema{Type: "string"}, MinItems: &two, MaxItems: &two}
	case reflect.TypeFor[[]string]():
		return &jsonschema.Schema{Type: "array", Items: argument}
	case reflect.TypeFor[map[string]string]():
		return &jsonschema.Schema{Type: "object", AdditionalProperties: argument}
	case reflect.TypeFor[Provider]():
		return choices(providers)
	case reflect.TypeFor[Reaper]():
		return choices(reapers)
	case reflect.TypeFor[residue.Kind]():
		return choices(residueKinds)
	}
	return nil
}

func generateSchema(t *testing.T) *jsonschema.Schema {
	reflector := jsonschema.Reflector{Anonymous: true, ExpandedStruct: true, Mapper: schemaOfType}
	// Two types are called Kind, and the library looks definitions up by name.
	reflector.Namer = func(t reflect.Type) string {
		if t == reflect.TypeFor[residue.Kind]() {
			return "ResidueKind"
		}
		return t.Name()
	}
	if err := reflector.AddGoComments(reflect.TypeFor[Config]().PkgPath(), "."); err != nil {
		t.Fatal(err)
	}
	schema := reflector.Reflect(&Config{})

	// The library knows omitempty, but not omitzero.
	for name, goType := range map[string]reflect.Type{
		"": reflect.TypeFor[Config](), "Launcher": reflect.TypeFor[Launcher](),
		"Bootstrap": reflect.TypeFor[Bootstrap](), "Deviation": reflect.TypeFor[Deviation](),
	} {
		section := schema
		if name != "" {
			section = schema.Definitions[name]
		}
		_, section.Required = keysOf(goType)
	}

	schema.Properties.Value("formatVersion").Const = FormatVersion
	for _, requirement := range catalogue.All() {
		ids := schema.Definitions["Deviation"].Properties.Value("requirement")
		ids.Enum = append(ids.Enum, requirement.ID)
	}
	var intervals []string
	for _, family := range append([]catalogue.Family{anyFamily}, catalogue.Families()...) {
		for _, name := range slices.Sorted(maps.Keys(defaultIntervals)) {
			intervals = append(intervals, string(family)+"/"+name)
		}
	}
	schema.Properties.Value("intervals").PropertyNames = choices(intervals)
	return schema
}

func TestTheSchemaIsCurrent(t *testing.T) {
	encoded, err := json.MarshalIndent(generateSchema(t), "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	golden.File(t, "../../config/schema.json", string(encoded)+"\n", *update)
}

func TestTheReferenceNamesEveryKeyAndInterval(t *testing.T) {
	page, err := os.ReadFile(referencePage)
	if err != nil {
		t.Fatal(err)
	}
	schema := generateSchema(t)
	for _, section := range append(slices.Collect(maps.Values(schema.Definitions)), schema) {
		for key := section.Properties.Oldest(); key != nil; key = key.Next() {
			if !slices.ContainsFunc([]string{"`%s`", ".%s`", "`%s."}, func(form string) bool {
				return strings.Contains(string(page), fmt.Sprintf(form, key.Key))
			}) {
				t.Errorf("%s does not name the key %s", referencePage, key.Key)
			}
		}
	}
	for name, interval := range defaultIntervals {
		if row := fmt.Sprintf("| `%s` | `[%s, %s]` |", name, interval.Timeout, interval.Poll); !strings.Contains(string(page), row) {
			t.Errorf("%s lacks the row %s", referencePage, row)
		}
	}
}
