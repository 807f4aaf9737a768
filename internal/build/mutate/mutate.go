// Package mutate makes one-point edits to Go source by its syntax tree.
package mutate

import (
	"bytes"
	"errors"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ast/astutil"
)

// NodeKind is the sort of syntax that an edit replaces.
type NodeKind string

// The kinds of node.
const (
	Body      NodeKind = "body"
	Condition NodeKind = "condition"
	Call      NodeKind = "call"
	Statement NodeKind = "statement"
)

// Edit replaces one node in one function.
type Edit struct {
	// Module is set for a file of one of the program's dependencies.
	Module string `json:"module,omitempty"`
	// File is relative to the module's root.
	File string   `json:"file"`
	Func string   `json:"func"`
	Node NodeKind `json:"node"`
	// Mentions selects the innermost node whose source contains it.
	Mentions string `json:"mentions,omitempty"`
	// With is the new source, in which $0 stands for the old.
	With    string   `json:"with"`
	Imports []string `json:"imports,omitempty"`
}

// ErrStale means that the source no longer has exactly one place for an edit.
var ErrStale = errors.New("the edit no longer applies")

// Apply returns the edited source.
func Apply(source []byte, edit Edit) ([]byte, error) {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, edit.File, source, parser.ParseComments)
	if err != nil {
		return nil, err
	}
	spanOf := func(node ast.Node) span {
		return span{positions.Position(node.Pos()).Offset, positions.Position(node.End()).Offset}
	}
	var places []span
	for _, node := range candidates(file, edit) {
		if place := spanOf(node); bytes.Contains(source[place.start:place.end], []byte(edit.Mentions)) {
			places = append(places, place)
		}
	}
	places = innermost(places)
	if len(places) != 1 {
		return nil, fmt.Errorf("%w: func %s in %s has %d nodes of kind %q that mention %q, and must have one",
			ErrStale, edit.Func, edit.File, len(places), edit.Node, edit.Mentions)
	}

	place := places[0]
	replacement := strings.ReplaceAll(edit.With, "$0", string(source[place.start:place.end]))
	if edit.Node == Body {
		replacement = "{\n" + replacement + "\n}"
	}
	return mendImports(slices.Concat(source[:place.start], []byte(replacement), source[place.end:]), file, edit)
}

type span struct{ start, end int }

func innermost(spans []span) []span {
	return slices.DeleteFunc(slices.Clone(spans), func(outer span) bool {
		return slices.ContainsFunc(spans, func(inner span) bool {
			return inner != outer && outer.start <= inner.start && inner.end <= outer.end
		})
	})
}

func candidates(file *ast.File, edit Edit) []ast.Node {
	var nodes []ast.Node
	for _, declaration := range file.Decls {
		function, ok := declaration.(*ast.FuncDecl)
		if !ok || function.Name.Name != edit.Func || function.Body == nil {
			continue
		}
		if edit.Node == Body {
			nodes = append(nodes, function.Body)
			continue
		}
		for node := range ast.Preorder(function.Body) {
			if branch, ok := node.(*ast.IfStmt); ok && edit.Node == Condition {
				nodes = append(nodes, branch.Cond)
			}
			if _, ok := node.(*ast.CallExpr); ok && edit.Node == Call {
				nodes = append(nodes, node)
			}
			_, isBlock := node.(*ast.BlockStmt)
			if _, ok := node.(ast.Stmt); ok && !isBlock && edit.Node == Statement {
				nodes = append(nodes, node)
			}
		}
	}
	return nodes
}

// mendImports adds the edit's imports, and drops those whose last use it removed.
func mendImports(edited []byte, original *ast.File, edit Edit) ([]byte, error) {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, edit.File, edited, parser.ParseComments)
	if err != nil {
		return nil, fmt.Errorf("the edit of func %s is not valid Go: %w", edit.Func, err)
	}
	for _, spec := range original.Imports {
		path, _ := strconv.Unquote(spec.Path.Value) // The parser has checked it.
		if astutil.UsesImport(original, path) && !astutil.UsesImport(file, path) {
			name := ""
			if spec.Name != nil {
				name = spec.Name.Name
			}
			astutil.DeleteNamedImport(positions, file, name, path)
		}
	}
	for _, path := range edit.Imports {
		astutil.AddImport(positions, file, path)
	}
	var out bytes.Buffer
	err = format.Node(&out, positions, file)
	return out.Bytes(), err
}
