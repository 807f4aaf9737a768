package programs

import (
	"context"
	"crypto/sha256"
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing/fstest"

	"golang.org/x/mod/modfile"

	"github.com/aftermath-e2e/aftermath"
)

// sourceTree is a module to build in, by slash-separated path.
type sourceTree fstest.MapFS

func (s *Store) source(ctx context.Context, r recipe) (sourceTree, error) {
	if !r.unpinned {
		return sourceFor(r)
	}
	dir, err := s.releaseDir(ctx, r)
	if err != nil {
		return nil, err
	}
	return releaseSource(r, os.DirFS(dir))
}

// sourceFor gathers a pinned recipe's go.mod and go.sum and, for one of the suite's own
// programs, just the packages that it imports: other changes cause no rebuild.
func sourceFor(r recipe) (sourceTree, error) {
	pins := "go"
	if r.pins != "" {
		pins = "internal/build/programs/pins/" + r.pins
	}
	tree := sourceTree{}
	files := map[string]string{".mod": "go.mod", ".sum": "go.sum"}
	if r.ownMain {
		files[".main"] = "main.go"
	}
	for extension, name := range files {
		content, err := fs.ReadFile(aftermath.Source(), pins+extension)
		if err != nil {
			return nil, err
		}
		tree[name] = &fstest.MapFile{Data: content}
	}
	if r.module != ownModule {
		return tree, nil
	}
	if err := tree.editModule(func(file *modfile.File) error { return file.AddModuleStmt(ownModule) }); err != nil {
		return nil, err
	}
	return tree, tree.addPackage(r.dir)
}

func (t sourceTree) editModule(edit func(*modfile.File) error) error {
	file, err := modfile.Parse("go.mod", t["go.mod"].Data, nil)
	if err != nil {
		return err
	}
	if err := edit(file); err != nil {
		return err
	}
	t["go.mod"].Data, err = file.Format()
	return err
}

func (t sourceTree) addPackage(dir string) error {
	entries, err := fs.ReadDir(aftermath.Source(), dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if _, seen := t[name]; seen || entry.IsDir() || strings.HasSuffix(name, "_test.go") {
			continue
		}
		t[name] = &fstest.MapFile{}
		if t[name].Data, err = fs.ReadFile(aftermath.Source(), name); err != nil {
			return err
		}
		if path.Ext(name) == ".go" {
			if err := t.addImportsOf(name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t sourceTree) addImportsOf(name string) error {
	file, err := parser.ParseFile(token.NewFileSet(), name, t[name].Data, parser.ImportsOnly)
	if err != nil {
		return err
	}
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value) // The parser has checked it.
		if dir, own := strings.CutPrefix(imported, ownModule+"/"); own {
			if err := t.addPackage(dir); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t sourceTree) digest() string {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(t)) {
		_, _ = fmt.Fprintf(hash, "%s %x\n", name, sha256.Sum256(t[name].Data))
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func (t sourceTree) write(dir string) error { return os.CopyFS(dir, fstest.MapFS(t)) }

// ModuleDir returns the folder of a module that the suite's go.mod pins.
func (s *Store) ModuleDir(ctx context.Context, module string) (string, error) {
	return s.moduleDir(ctx, recipe{module: module})
}

func (s *Store) moduleDir(ctx context.Context, r recipe) (string, error) {
	if err := needGo(r.module + " is fetched"); err != nil {
		return "", err
	}
	if r.unpinned {
		return s.releaseDir(ctx, r)
	}
	tree, err := sourceFor(r)
	if err != nil {
		return "", err
	}
	dir, err := s.Cached(ctx, "pins", []string{tree.digest()}, tree.write)
	if err != nil {
		return "", err
	}
	if _, err := run(goCommand(ctx, dir, "mod", "download", r.module)); err != nil {
		return "", err
	}
	return run(goCommand(ctx, dir, "list", "-mod=readonly", "-m", "-f", "{{.Dir}}", r.module))
}
