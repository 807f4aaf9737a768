package programs

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/aftermath-e2e/aftermath/internal/build/release"
)

const (
	// PrebuiltFolder, beside the suite's binary, holds programs that are taken as
	// they are, as OS-ARCH/NAME. The release archive carries one.
	PrebuiltFolder = "programs"
	// PrebuiltVariable names another such folder, as the image does.
	PrebuiltVariable = "AFTERMATH_PROGRAMS"

	configFolder = "config"
	releaseFile  = "aftermath-release"
)

func prebuiltFolder() (string, error) {
	if folder := os.Getenv(PrebuiltVariable); folder != "" {
		return folder, nil
	}
	suite, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("looking for programs beside the suite's own: %w", err)
	}
	return releasedFolder(filepath.Join(filepath.Dir(suite), PrebuiltFolder))
}

// releasedFolder is empty if the folder is no release archive's.
func releasedFolder(folder string) (string, error) {
	stamp, _ := os.ReadFile(filepath.Join(folder, releaseFile)) // Somebody else's folder may be unreadable.
	switch string(stamp) {
	case "":
		return "", nil
	case release.Version():
		return folder, nil
	}
	return "", fmt.Errorf("%s is from release %s, and this is %s; unpack the whole of one release's archive", folder, stamp, release.Version())
}

// prebuiltPath finds something in the folder of prebuilt programs.
func (s *Store) prebuiltPath(elements ...string) (string, bool) {
	path := filepath.Join(s.prebuilt, filepath.Join(elements...))
	return path, s.prebuilt != "" && isThere(path)
}

// ConfigDir returns the folder with a controller's CRDs and webhooks.
func (s *Store) ConfigDir(ctx context.Context, program Program) (string, error) {
	if prebuilt, ok := s.prebuiltPath(configFolder, string(program)); ok && !s.recipe(program).unpinned {
		return prebuilt, nil
	}
	module, err := s.SourceDir(ctx, program)
	return filepath.Join(module, filepath.FromSlash(recipes[program].dir), configFolder), err
}

// Export fills a new folder of prebuilt programs with all that a default run needs on this machine.
func (s *Store) Export(ctx context.Context, folder string) ([]Built, error) {
	if err := os.MkdirAll(filepath.Join(folder, Host().String()), 0o755); err != nil {
		return nil, err
	}
	var exported []Built
	for _, program := range slices.Sorted(maps.Keys(recipes)) {
		if recipes[program].optional {
			continue
		}
		built, err := s.Get(ctx, program, Host())
		if err != nil {
			return nil, err
		}
		content, err := os.ReadFile(built.Path)
		if err == nil {
			err = os.WriteFile(filepath.Join(folder, Host().String(), string(program)), content, 0o755)
		}
		if err == nil && recipes[program].hasConfig {
			err = s.exportConfig(ctx, program, folder)
		}
		if err != nil {
			return nil, err
		}
		exported = append(exported, built)
	}
	return exported, os.WriteFile(filepath.Join(folder, releaseFile), []byte(release.Version()), 0o644)
}

func (s *Store) exportConfig(ctx context.Context, program Program, folder string) error {
	source, err := s.ConfigDir(ctx, program)
	if err != nil {
		return err
	}
	return os.CopyFS(filepath.Join(folder, configFolder, string(program)), os.DirFS(source))
}
