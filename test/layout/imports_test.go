// Package layout_test holds the rule on imports that the linter could state only
// with a list of the families.
package layout_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"
)

func TestNoFamilyImportsAnother(t *testing.T) {
	const families = "../../internal/family"
	checked := 0
	err := fs.WalkDir(os.DirFS(families), ".", func(name string, _ fs.DirEntry, err error) error {
		family, _, inFamily := strings.Cut(name, "/")
		if err != nil || !inFamily || path.Ext(name) != ".go" {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path.Join(families, name), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		checked++
		for _, imported := range file.Imports {
			_, target, found := strings.Cut(strings.Trim(imported.Path.Value, `"`), "/internal/family/")
			if found && !strings.HasPrefix(target+"/", family+"/") {
				t.Errorf("internal/family/%s imports %s; move what they share below the families", name, target)
			}
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d files: %v", checked, err)
	}
}
