package programs

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"golang.org/x/mod/modfile"

	"github.com/aftermath-e2e/aftermath/internal/build/mutate"
	"github.com/aftermath-e2e/aftermath/internal/build/release"
	"github.com/aftermath-e2e/aftermath/internal/poll"
)

// heartbeat is how often a long build shows a sign of life.
const heartbeat = 30 * time.Second

func (r recipe) describedVersion() string { return cmp.Or(r.version, release.Version()) }

func (s *Store) build(ctx context.Context, program Program, r recipe, platform Platform) (Built, error) {
	edits := slices.Concat(r.omits.edits, s.options.Edits[program])
	built := Built{Name: program, Version: r.describedVersion(), Origin: "built from " + r.mainPackage()}
	key := []string{r.mainPackage(), r.version, r.linkFlags(), platform.String(), fmt.Sprintf("%#v", edits)}
	if r.module == ownModule || r.pins != "" {
		tree, err := sourceFor(r)
		if err != nil {
			return Built{}, err
		}
		key = append(key, tree.digest())
	}
	if r.omits.feature != "" {
		built.Origin += ", without " + r.omits.feature
	}
	if len(s.options.Edits[program]) > 0 {
		built.Origin += ", mutated"
	}

	dir, files, err := s.entry(ctx, string(program), key, func(dir string) error {
		// One build at a time: two would compile the packages that they share twice.
		unlock, err := s.lock(ctx, "build")
		if err != nil {
			return err
		}
		defer unlock()
		defer s.announce(fmt.Sprintf("Building %s %s for %s", program, built.Version, platform))()
		return s.compile(ctx, r, edits, platform, filepath.Join(dir, string(program)))
	})
	built.Path, built.SHA256 = filepath.Join(dir, string(program)), files[string(program)].SHA256
	return built, err
}

// compile needs the build lock. Its work folder is always the same because Go's
// build cache is keyed by path, and so that it clears what a killed build left.
func (s *Store) compile(ctx context.Context, r recipe, edits []mutate.Edit, platform Platform, output string) error {
	tree, err := s.source(ctx, r)
	if err != nil {
		return err
	}
	work := filepath.Join(s.dir, "work")
	if err := os.RemoveAll(work); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }()

	mainModule := filepath.Join(work, "main")
	folders := map[string]string{ownModule: mainModule}
	for _, edit := range edits {
		if module := cmp.Or(edit.Module, r.module); folders[module] == "" {
			folders[module] = filepath.Join(work, "edited", strconv.Itoa(len(folders)))
			edited := r
			if module != r.module {
				edited = recipe{module: module, pins: r.pins}
			}
			if err := s.replaceWithCopy(ctx, tree, edited, folders[module]); err != nil {
				return err
			}
		}
	}
	if err := tree.write(mainModule); err != nil {
		return err
	}
	for _, edit := range edits {
		if err := editFile(filepath.Join(folders[cmp.Or(edit.Module, r.module)], edit.File), edit); err != nil {
			return err
		}
	}

	target := r.mainPackage()
	if r.ownMain {
		target = "."
	}
	mode := "-mod=readonly"
	if r.unpinned {
		mode = "-mod=mod"
	}
	command := goCommand(ctx, mainModule, "build", mode, "-buildvcs=false", "-ldflags", r.linkFlags(), "-o", output, target)
	command.Env = append(command.Env, "CGO_ENABLED=0", "GOOS="+platform.OS, "GOARCH="+platform.Arch, "GOTMPDIR="+work)
	if _, err = run(command); err != nil && r.unpinned && ctx.Err() == nil {
		return r.unobtainable(err)
	}
	return err
}

// replaceWithCopy makes the tree take a module from a copy that can be edited.
func (s *Store) replaceWithCopy(ctx context.Context, tree sourceTree, r recipe, folder string) error {
	original, err := s.moduleDir(ctx, r)
	if err != nil {
		return err
	}
	if err := os.CopyFS(folder, os.DirFS(original)); err != nil {
		return err
	}
	return tree.editModule(func(file *modfile.File) error { return file.AddReplace(r.module, "", folder, "") })
}

func editFile(path string, edit mutate.Edit) error {
	source, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("%w: %w", mutate.ErrStale, err)
	}
	edited, err := mutate.Apply(source, edit)
	if err != nil {
		return err
	}
	return os.WriteFile(path, edited, 0o644)
}

// announce says what is being done, and again now and then until it is over.
func (s *Store) announce(activity string) (over func()) {
	s.say("%s (once; it is cached)", activity)
	s.working.Add(1)
	started := time.Now()
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		for poll.Sleep(ctx, heartbeat) == nil {
			s.say("%s: %s so far", activity, time.Since(started).Round(time.Second))
		}
	}()
	return func() {
		s.working.Add(-1)
		stop()
	}
}
