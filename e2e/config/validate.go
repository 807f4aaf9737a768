package config

import (
	"cmp"
	"fmt"
	"os"
	"reflect"
	"slices"
)

// Validate gives a config that was built or changed in Go the checks that Load
// gives a file. It makes paths absolute, starting from the working folder, and
// fills in an empty FormatVersion and Provider. It allows what a run can do
// without, such as a deviation's reason, which Warnings then names.
func (c *Config) Validate() error {
	dir, err := os.Getwd()
	if err != nil {
		return fmt.Errorf("checking the config: %w", err)
	}
	c.FormatVersion, c.Provider = cmp.Or(c.FormatVersion, FormatVersion), cmp.Or(c.Provider, ProviderAuto)
	source := newSource("")
	source.checkVersion(0, c.FormatVersion)
	walk("", reflect.ValueOf(*c), func(key string, value reflect.Value) {
		source.lines[key] = 0
		patterns, _ := missingKeys(value)
		source.require(key, patterns...)
	})
	checker{source, dir}.check(c)
	return source.err()
}

// missingKeys lists the keys that a file would have to give and that a section
// lacks. A run would panic on a missing pattern, and can do without the others.
func missingKeys(section reflect.Value) (patterns, others []string) {
	if section.Kind() != reflect.Struct {
		return nil, nil
	}
	names, required := keysOf(section.Type())
	for _, name := range required {
		if field := section.Field(slices.Index(names, name)); field.IsZero() && field.Type() == reflect.TypeFor[Pattern]() {
			patterns = append(patterns, name)
		} else if field.IsZero() && name != "formatVersion" {
			others = append(others, name)
		}
	}
	return patterns, others
}

// walk visits each key that is set, and a section after its keys.
func walk(key string, value reflect.Value, visit func(key string, value reflect.Value)) {
	switch value = reflect.Indirect(value); value.Kind() {
	case reflect.Struct:
		names, _ := keysOf(value.Type())
		for i, name := range names {
			if field := value.Field(i); !field.IsZero() && (field.Kind() != reflect.Slice || field.Len() > 0) {
				walk(child(key, name), field, visit)
			}
		}
	case reflect.Slice:
		for i := range value.Len() {
			walk(element(key, i), value.Index(i), visit)
		}
	case reflect.Map:
		for name, member := range value.Seq2() {
			walk(child(key, name.String()), member, visit)
		}
	}
	visit(key, value)
}
