package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// checkFormatVersion comes before all else: a newer file's other keys would
// only be reported as unknown.
func (s *source) checkFormatVersion(root *yaml.Node) {
	const key = "formatVersion"
	if !s.expect(root, "", yaml.MappingNode, "keys with values") {
		return
	}
	for _, entry := range s.entries(root, "") {
		if entry.name != key {
			continue
		}
		if version, ok := s.integer(resolve(entry.value), key); ok {
			s.checkVersion(entry.line, version)
		}
	}
}

func (s *source) checkVersion(line, version int) {
	if version > FormatVersion {
		s.rejectAt(line, "formatVersion", "version %d is newer than this release reads (%d); upgrade Aftermath", version, FormatVersion)
	} else if version != FormatVersion {
		s.rejectAt(line, "formatVersion", "there is no version %d; use %d", version, FormatVersion)
	}
}

// decode fills target from the tree. The YAML library's own decoding is not
// used, because it names no keys in its errors and lets some values change type.
func (s *source) decode(node *yaml.Node, key string, target reflect.Value) {
	node = resolve(node)
	switch value := target.Addr().Interface().(type) {
	case *Pattern:
		s.decodePattern(node, key, value)
		return
	case *Interval:
		s.decodeInterval(node, key, value)
		return
	}

	switch target.Kind() {
	case reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		s.decode(node, key, target.Elem())
	case reflect.Struct:
		s.decodeStruct(node, key, target)
	case reflect.Map:
		s.decodeMap(node, key, target)
	case reflect.Slice:
		s.decodeList(node, key, target)
	case reflect.Int:
		number, _ := s.integer(node, key)
		target.SetInt(int64(number))
	case reflect.Bool:
		target.SetBool(s.boolean(node, key))
	case reflect.String:
		text, _ := s.text(node, key)
		target.SetString(text)
	default:
		panic(fmt.Sprintf("config: no decoder for %s", target.Type()))
	}
}

func (s *source) decodeStruct(node *yaml.Node, key string, target reflect.Value) {
	// A section whose keys are all commented out is null.
	if !isNull(node) && !s.expect(node, key, yaml.MappingNode, "keys with values") {
		return
	}
	names, required := keysOf(target.Type())
	misspelt := false
	for _, entry := range s.entries(node, key) {
		index := slices.Index(names, entry.name)
		if index < 0 {
			s.rejectAt(entry.line, key, "unknown key %.80q; %s", entry.name, suggest(entry.name, names))
			misspelt = true
			continue
		}
		s.lines[child(key, entry.name)] = entry.line
		s.decode(entry.value, child(key, entry.name), target.Field(index))
	}
	if !misspelt {
		s.require(key, required...)
	}
}

// keysOf lists a section's keys by the index of their fields. Fields that are no keys come last.
func keysOf(section reflect.Type) (names, required []string) {
	for field := range section.Fields() {
		name, _, optional := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" {
			break
		}
		names = append(names, name)
		if !optional {
			required = append(required, name)
		}
	}
	return names, required
}

// require rejects a section that lacks one of the keys.
func (s *source) require(key string, names ...string) {
	for _, name := range names {
		if !s.has(child(key, name)) {
			s.reject(key, "the key %q is missing", name)
		}
	}
}

func (s *source) decodeMap(node *yaml.Node, key string, target reflect.Value) {
	if isNull(node) || !s.expect(node, key, yaml.MappingNode, "keys with values") {
		return
	}
	target.Set(reflect.MakeMap(target.Type()))
	for _, entry := range s.entries(node, key) {
		value := reflect.New(target.Type().Elem()).Elem()
		s.lines[child(key, entry.name)] = entry.line
		s.decodeMember(entry.value, child(key, entry.name), value)
		target.SetMapIndex(reflect.ValueOf(entry.name), value)
	}
}

func (s *source) decodeList(node *yaml.Node, key string, target reflect.Value) {
	if !s.expect(node, key, yaml.SequenceNode, "a list, like [a, b]") {
		return
	}
	if len(node.Content) == 0 && key != "deviations" && !strings.HasSuffix(key, ".allow") {
		s.reject(key, "the list is empty; fill it, or leave the key out")
		return
	}
	target.Set(reflect.MakeSlice(target.Type(), len(node.Content), len(node.Content)))
	for i, item := range node.Content {
		s.lines[element(key, i)] = item.Line
		s.decodeMember(item, element(key, i), target.Index(i))
	}
}

// decodeMember decodes a member of a list or a map. The strings among those are
// arguments and variables, which are taken as written: 1.30 stays "1.30".
func (s *source) decodeMember(node *yaml.Node, key string, target reflect.Value) {
	if target.Kind() != reflect.String {
		s.decode(node, key, target)
	} else if node = resolve(node); s.expect(node, key, yaml.ScalarNode, "text") {
		target.SetString(node.Value)
	}
}

func (s *source) decodePattern(node *yaml.Node, key string, target *Pattern) {
	if expression, ok := s.text(node, key); ok {
		if err := target.UnmarshalText([]byte(expression)); err != nil {
			s.reject(key, "%v", err)
		}
	}
}

func (s *source) decodeInterval(node *yaml.Node, key string, target *Interval) {
	const want = "[TIMEOUT, POLL], like [30s, 100ms]"
	if !s.expect(node, key, yaml.SequenceNode, want) {
		return
	}
	if len(node.Content) != 2 {
		s.reject(key, "expected %s", want)
		return
	}
	for i, duration := range []*time.Duration{&target.Timeout, &target.Poll} {
		item := resolve(node.Content[i])
		if !s.expect(item, key, yaml.ScalarNode, "a duration") {
			return
		}
		var err error
		if *duration, err = time.ParseDuration(item.Value); err != nil || *duration <= 0 {
			s.reject(key, "%.80q is not a positive duration with a unit, like 30s or 100ms", item.Value)
			return
		}
	}
}
