package programs

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"testing/fstest"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"
	"k8s.io/apimachinery/pkg/util/version"
)

// ReleasesVariable lists MODULE@VERSION, with commas between, for the track record:
// releases to build in place of the pinned ones. Even empty, it admits any old Kubernetes.
const ReleasesVariable = "AFTERMATH_RELEASES"

const kubernetesModule = "k8s.io/kubernetes"

// The minor versions of Kubernetes that the suite has been tested with.
var (
	OldestKubernetes = version.MajorMinor(1, 31)
	NewestKubernetes = version.MajorMinor(1, 37)
)

// upgradedFrom is, for a minor version, the release of the one before at which an upgrade starts.
var upgradedFrom = map[uint]string{32: "v1.31.13", 33: "v1.32.13", 34: "v1.33.13", 35: "v1.34.4", 36: "v1.35.12", 37: KubernetesVersion}

// chosenReleases gives the version of each module that is not to be the pinned one.
func chosenReleases(kubernetes string) ([]module.Version, error) {
	var releases []module.Version
	if kubernetes != "" {
		releases = append(releases, module.Version{Path: kubernetesModule, Version: kubernetes})
	}
	for release := range strings.FieldsFuncSeq(os.Getenv(ReleasesVariable), func(r rune) bool { return r == ',' }) {
		path, version, _ := strings.Cut(release, "@")
		known := slices.ContainsFunc(slices.Collect(maps.Values(recipes)), func(r recipe) bool { return r.module == path && path != ownModule })
		if !known || !semver.IsValid(version) {
			return nil, fmt.Errorf("%s has %q; name the module of a program that the suite builds, as in %s@%s", ReleasesVariable, release, kubernetesModule, KubernetesVersion)
		}
		releases = append(releases, module.Version{Path: path, Version: version})
	}
	return releases, nil
}

// recipe is a program's, at the last release that is listed for its module.
func (s *Store) recipe(program Program) recipe {
	r := recipes[program]
	chosen := r.version
	for _, release := range s.releases {
		if release.Path == r.module {
			chosen = release.Version
		}
	}
	if chosen != r.version {
		r.version, r.pins, r.unpinned = chosen, "", true
	}
	return r
}

// Version is the release from which the store builds an upstream program.
func (s *Store) Version(program Program) string { return s.recipe(program).version }

// Previous returns a store with the Kubernetes from which the one under test is upgraded to. It builds nothing.
func (s *Store) Previous(ctx context.Context) (*Store, error) {
	tested := s.Version(Kubeadm)
	if path, ok := s.supplied(Kubeadm, Linux()); ok {
		var err error
		if tested, err = suppliedVersion(ctx, Kubeadm, path, Linux()); err != nil {
			return nil, err
		}
	}
	parsed, err := version.ParseGeneric(tested)
	if err != nil || upgradedFrom[parsed.Minor()] == "" {
		return nil, fmt.Errorf("the suite knows no release from which to upgrade to Kubernetes %s", tested)
	}
	previous := &Store{options: s.options, dir: s.dir, prebuilt: s.prebuilt, known: map[request]Built{}, buildsKubernetes: true}
	previous.options.Edits = nil
	previous.releases = append(slices.Clone(s.releases), module.Version{Path: kubernetesModule, Version: upgradedFrom[parsed.Minor()]})
	return previous, previous.Check(Linux(), Kubeadm)
}

// CheckPrevious says why the release that Previous names cannot be had here.
func (s *Store) CheckPrevious(ctx context.Context) error {
	previous, err := s.Previous(ctx)
	if err == nil && previous.recipe(Kubeadm).unpinned {
		_, err = previous.SourceDir(ctx, Kubeadm)
	}
	return err
}

// releaseDir fetches a release that no go.sum of the suite's has. Go checks it against its checksum database.
func (s *Store) releaseDir(ctx context.Context, r recipe) (string, error) {
	release := r.module + "@" + r.version
	if _, err := run(goCommand(ctx, os.TempDir(), "mod", "download", release)); err != nil {
		return "", r.unobtainable(err)
	}
	return run(goCommand(ctx, os.TempDir(), "list", "-m", "-f", "{{.Dir}}", release))
}

func (r recipe) unobtainable(err error) error {
	return fmt.Errorf("%w\nchoose a release that your Go module proxy serves in full, or put builds of %s in the folder that kubernetes.binaries names", err, r.version)
}

// releaseSource is a module that requires a release, with the dependencies that the release itself pins.
func releaseSource(r recipe, release fs.FS) (sourceTree, error) {
	tree := sourceTree{}
	for _, name := range []string{"go.mod", "go.sum"} {
		content, err := fs.ReadFile(release, name)
		if err != nil {
			return nil, err
		}
		tree[name] = &fstest.MapFile{Data: content}
	}
	return tree, tree.editModule(func(file *modfile.File) error {
		// The folders that hold sister modules are not in a module's archive, but are published by themselves.
		sisters := r.version
		if r.module == kubernetesModule {
			sisters = "v0" + strings.TrimPrefix(r.version, "v1")
		}
		for _, replace := range slices.Clone(file.Replace) {
			if path := replace.Old.Path; modfile.IsDirectoryPath(replace.New.Path) {
				if err := replaceFolder(file, path, sisters); err != nil {
					return err
				}
			}
		}
		if err := file.AddModuleStmt("aftermath.invalid/release"); err != nil {
			return err
		}
		defer file.Cleanup()
		return file.AddRequire(r.module, r.version)
	})
}

// replaceFolder takes a sister module at the version that is required of it, or at sisters if that is a placeholder.
func replaceFolder(file *modfile.File, path, sisters string) error {
	if slices.ContainsFunc(file.Require, func(r *modfile.Require) bool {
		return r.Mod.Path == path && !strings.HasPrefix(r.Mod.Version, "v0.0.0")
	}) {
		return file.DropReplace(path, "")
	}
	return file.AddReplace(path, "", path, sisters)
}
