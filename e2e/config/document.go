package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxSize bounds a file, both as it is written and with its aliases expanded.
const maxSize = 1 << 20

// parseDocument returns the syntax tree of a file's one YAML document.
func parseDocument(name string, content []byte) (*yaml.Node, error) {
	if len(content) > maxSize {
		return nil, fmt.Errorf("%s: the file is larger than 1 MiB, which is the limit for a config", name)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	documents, err := parseYAML(text)
	if err != nil {
		line, mistake := locate(text)
		return nil, fmt.Errorf("%s:%d: not valid YAML: %s", name, line, mistake)
	}

	var root *yaml.Node
	for _, document := range documents {
		// A stray "---" makes an empty document, which hides nothing.
		if isNull(document.Content[0]) {
			continue
		}
		if root != nil {
			return nil, fmt.Errorf("%s:%d: a second YAML document starts here; a config is one document", name, document.Line)
		}
		root = document.Content[0]
	}

	if root == nil {
		return nil, fmt.Errorf("%s: the file is empty; it needs at least \"formatVersion: %d\"", name, FormatVersion)
	}
	if expandedSize(root, map[*yaml.Node]int{}) > maxSize {
		return nil, fmt.Errorf("%s: its aliases expand the file past 1 MiB, which is the limit for a config", name)
	}
	return root, nil
}

func parseYAML(text []byte) ([]yaml.Node, error) {
	var documents []yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
}

var (
	libraryPlace = regexp.MustCompile(`^yaml: (line \d+: )?`)
	falseSpace   = regexp.MustCompile(`^ *\t|(^ *|[:-])\x{a0}`)
)

// locate finds a syntax error as the first line up to which the text gives that
// error. The library's own number is often that of the enclosing block, less one.
func locate(text []byte) (line int, mistake string) {
	// The library words an error on the first line differently, so that one is left empty.
	lines := bytes.SplitAfter(append([]byte("\n"), text...), []byte("\n"))
	upTo := func(line int) string {
		_, err := parseYAML(bytes.Join(lines[:line+1], nil))
		return fmt.Sprint(err)
	}
	first := func(last int) int {
		want := upTo(last)
		return sort.Search(last, func(line int) bool { return upTo(line) == want })
	}
	line = first(len(lines) - 1)
	mistake = libraryPlace.ReplaceAllString(upTo(line), "")
	for _, at := range []int{line, max(line-1, 0)} {
		if falseSpace.Match(lines[at]) {
			return at, "the line has a tab or a no-break space; use plain spaces"
		}
	}
	// An unclosed quote runs on to the next quote, and the error comes only after that.
	const inQuote = "found unexpected end of stream"
	for before := line - 1; before >= max(line-2, 1) && upTo(before) != fmt.Sprint(nil); before-- {
		if strings.HasSuffix(upTo(before), inQuote) {
			return first(before), "a quote that opens here runs on past the line; then " + mistake
		}
	}
	return line, strings.Replace(mistake, inQuote, "a quote is not closed", 1)
}

// expandedSize measures a tree as if its aliases were written out, without
// writing them out. It stops counting just past maxSize.
func expandedSize(node *yaml.Node, anchored map[*yaml.Node]int) int {
	node = resolve(node)
	if size, seen := anchored[node]; seen {
		return size
	}
	if node.Anchor != "" {
		// An alias met before this is overwritten lies inside its own anchor, and never ends.
		anchored[node] = maxSize + 1
	}
	size := 1 + len(node.Value)
	for _, child := range node.Content {
		size = min(size+expandedSize(child, anchored), maxSize+1)
	}
	if node.Anchor != "" {
		anchored[node] = size
	}
	return size
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null"
}
