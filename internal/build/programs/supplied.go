package programs

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/version"
)

const unknownVersion = "unknown"

var versionPattern = regexp.MustCompile(`v?(\d+\.\d+\.\d+[-+.\w]*)`)

// supplied finds a program that need not be built. A mutant is always built.
func (s *Store) supplied(program Program, platform Platform) (string, bool) {
	if len(s.options.Edits[program]) > 0 {
		return "", false
	}
	suppliable := recipes[program].versionArgs != nil && (!s.buildsKubernetes || recipes[program].module != kubernetesModule)
	if s.options.Binaries != "" && platform == Linux() && suppliable {
		if path := filepath.Join(s.options.Binaries, string(program)); isThere(path) {
			return path, true
		}
	}
	if s.recipe(program).unpinned {
		return "", false
	}
	return s.prebuiltPath(platform.String(), string(program))
}

// isThere holds for a broken link too: testing the pinned version in its place
// would give a verdict on the wrong program.
func isThere(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, os.ErrNotExist)
}

func describeSupplied(ctx context.Context, program Program, path string, platform Platform) (Built, error) {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return Built{}, err
	}
	built := Built{Name: program, Path: target, Origin: path}
	if built.Version, err = suppliedVersion(ctx, program, path, platform); err != nil {
		return Built{}, err
	}
	built.SHA256, err = hashFile(path)
	return built, err
}

func suppliedVersion(ctx context.Context, program Program, path string, platform Platform) (string, error) {
	recipe := recipes[program]
	if recipe.versionArgs == nil {
		return recipe.describedVersion(), nil
	}
	if platform != Host() {
		return unknownVersion, nil
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	output, err := exec.CommandContext(ctx, path, recipe.versionArgs...).CombinedOutput()
	match := versionPattern.FindSubmatch(output)
	if err != nil || match == nil {
		return "", fmt.Errorf("%s %s gave no version (%w); it must be an executable build of %s for %s: %.200s",
			path, strings.Join(recipe.versionArgs, " "), errors.Join(err, errNoVersion), program, platform, output)
	}
	return "v" + string(match[1]), nil
}

var errNoVersion = errors.New("no X.Y.Z in its output")

// CheckBinaries refuses a Kubernetes that is too old, a kubernetes.binaries folder
// that holds nothing to test, or a program that does not run. It says which
// programs are the user's, since a missing one is replaced without an error.
func (s *Store) CheckBinaries(ctx context.Context) error {
	if s.options.Kubernetes != "" {
		if err := s.checkSupported("kubernetes.version", s.options.Kubernetes, true); err != nil {
			return err
		}
	}
	if s.options.Binaries == "" {
		return nil
	}
	var found, pinned []string
	for _, program := range slices.Sorted(maps.Keys(recipes)) {
		recipe, path := recipes[program], filepath.Join(s.options.Binaries, string(program))
		if recipe.versionArgs == nil {
			continue
		}
		if _, err := os.Lstat(path); err != nil {
			pinned = append(pinned, string(program))
			continue
		}
		release, err := suppliedVersion(ctx, program, path, Linux())
		if err != nil {
			return fmt.Errorf("kubernetes.binaries: %w", err)
		}
		found = append(found, string(program)+" "+release)
		if recipe.module != kubernetesModule {
			continue
		}
		if err := s.checkSupported("kubernetes.binaries: "+path, release, program == KubeAPIServer); err != nil {
			return err
		}
	}
	if len(found) == 0 {
		return fmt.Errorf("kubernetes.binaries: %s holds no program to test; name the folder that has kubelet, kube-apiserver or etcd directly in it", s.options.Binaries)
	}
	s.say("From %s: %s", s.options.Binaries, strings.Join(found, ", "))
	if len(pinned) > 0 {
		s.say("Not there, so the suite's own (Kubernetes %s): %s", s.Version(Kubelet), strings.Join(pinned, ", "))
	}
	return nil
}

func (s *Store) checkSupported(what, release string, warn bool) error {
	parsed, err := version.ParseGeneric(release)
	if err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	if _, anyRelease := os.LookupEnv(ReleasesVariable); parsed.LessThan(OldestKubernetes) && !anyRelease {
		return fmt.Errorf("%s is %s; use Kubernetes %s or later", what, release, OldestKubernetes)
	}
	if warn && parsed.Minor() > NewestKubernetes.Minor() {
		s.say("Warning: %s is %s, newer than the %s that this suite was tested with.", what, release, NewestKubernetes)
	}
	return nil
}
