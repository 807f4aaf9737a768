package programs

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/mod/module"
	"golang.org/x/sync/errgroup"

	"github.com/aftermath-e2e/aftermath/internal/build/mutate"
)

// Platform is a GOOS and a GOARCH.
type Platform struct {
	OS   string
	Arch string
}

// Host is the platform that the suite runs on.
func Host() Platform { return Platform{runtime.GOOS, runtime.GOARCH} }

// Linux is Linux on the host's architecture.
func Linux() Platform { return Platform{"linux", runtime.GOARCH} }

func (p Platform) String() string { return p.OS + "-" + p.Arch }

// Built is a program that is ready to run.
type Built struct {
	Name    Program
	Path    string
	Version string
	Origin  string
	SHA256  string
}

// Options configures a Store.
type Options struct {
	// Binaries is the user's folder of builds to test.
	Binaries string
	// Kubernetes is the release to build, if not the pinned one.
	Kubernetes string
	Progress   io.Writer
	// Edits turn programs into known-bad mutants.
	Edits map[Program][]mutate.Edit
	// Record, if set, hears of each program that is handed out.
	Record func(Built) error
}

// Store hands out programs. It is safe for concurrent use, also beside other processes.
type Store struct {
	options Options
	dir     string
	// prebuilt is a folder of programs, or empty.
	prebuilt string
	releases []module.Version
	// buildsKubernetes ignores Kubernetes' own programs in Binaries, which are of another release.
	buildsKubernetes bool
	// working counts the activities that show their own signs of life.
	working atomic.Int32

	mutex sync.Mutex
	known map[request]Built
}

type request struct {
	program  Program
	platform Platform
}

// NewStore opens the store in the user's cache folder. It creates nothing yet.
func NewStore(options Options) (*Store, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, fmt.Errorf("there is no cache folder to build programs into: %w; set XDG_CACHE_HOME", err)
	}
	prebuilt, err := prebuiltFolder()
	if err != nil {
		return nil, err
	}
	releases, err := chosenReleases(options.Kubernetes)
	if err != nil {
		return nil, err
	}
	options.Progress = cmp.Or(options.Progress, io.Discard)
	return &Store{options: options, dir: filepath.Join(cache, "aftermath"), prebuilt: prebuilt, releases: releases, known: map[request]Built{}}, nil
}

// CacheDir is the folder that holds all that the store has made.
func (s *Store) CacheDir() string { return s.dir }

// Get returns a program, which it builds or fetches if need be.
func (s *Store) Get(ctx context.Context, program Program, platform Platform) (Built, error) {
	s.mutex.Lock()
	built, ok := s.known[request{program, platform}]
	s.mutex.Unlock()
	if ok {
		return built, nil
	}

	built, err := s.obtain(ctx, program, platform)
	if err == nil && s.options.Record != nil {
		err = s.options.Record(built)
	}
	if err != nil {
		return Built{}, fmt.Errorf("obtaining %s for %s: %w", program, platform, err)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.known[request{program, platform}] = built
	return built, nil
}

// GetAll is Get for several programs.
func (s *Store) GetAll(ctx context.Context, platform Platform, wanted ...Program) (map[Program]Built, error) {
	all := map[Program]Built{}
	group, ctx := errgroup.WithContext(ctx)
	for _, program := range wanted {
		group.Go(func() error {
			built, err := s.Get(ctx, program, platform)
			s.mutex.Lock()
			defer s.mutex.Unlock()
			all[program] = built
			return err
		})
	}
	return all, group.Wait()
}

// Check says which missing tool keeps a program from being obtained. It builds nothing.
func (s *Store) Check(platform Platform, wanted ...Program) error {
	for _, program := range wanted {
		if _, ok := s.supplied(program, platform); ok {
			continue
		}
		if recipes[program].debianPackage == "" {
			if err := needGo(strings.TrimSpace(string(program)+" "+s.Version(program)) + " is built"); err != nil {
				return err
			}
		} else if _, err := exec.LookPath("apt-get"); err != nil || platform != Host() {
			return fmt.Errorf("%s for %s comes from apt-get, which this machine cannot use for that; put a build of it in the folder that kubernetes.binaries names",
				program, platform)
		}
	}
	return nil
}

func (s *Store) obtain(ctx context.Context, program Program, platform Platform) (Built, error) {
	recipe := s.recipe(program)
	if _, ok := recipes[program]; !ok {
		return Built{}, fmt.Errorf("there is no recipe for %q", program)
	}
	if path, ok := s.supplied(program, platform); ok {
		return describeSupplied(ctx, program, path, platform)
	}
	if err := s.Check(platform, program); err != nil {
		return Built{}, err
	}
	if recipe.debianPackage != "" {
		return s.fetchDebian(ctx, program, recipe.debianPackage)
	}
	return s.build(ctx, program, recipe, platform)
}

func (s *Store) say(format string, args ...any) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	_, _ = fmt.Fprintf(s.options.Progress, format+"\n", args...)
}
