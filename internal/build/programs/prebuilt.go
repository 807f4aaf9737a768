package programs

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

const (
	// PrebuiltFolder, beside the suite's binary, holds programs that are taken as
	// they are, as OS-ARCH/NAME. The image and the release archive carry one.
	PrebuiltFolder = "programs"
	// PrebuiltVariable names another such folder.
	PrebuiltVariable = "AFTERMATH_PROGRAMS"

	configFolder = "config"
)

func prebuiltFolder() (string, error) {
	if folder := os.Getenv(PrebuiltVariable); folder != "" {
		return folder, nil
	}
	suite, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("looking for programs beside the suite's own: %w", err)
	}
	return filepath.Join(filepath.Dir(suite), PrebuiltFolder), nil
}

// ConfigDir returns the folder with a controller's CRDs and webhooks.
func (s *Store) ConfigDir(ctx context.Context, program Program) (string, error) {
	prebuilt := filepath.Join(s.prebuilt, configFolder, string(program))
	if _, err := os.Stat(prebuilt); !errors.Is(err, os.ErrNotExist) {
		return prebuilt, err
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
	return exported, nil
}

func (s *Store) exportConfig(ctx context.Context, program Program, folder string) error {
	source, err := s.ConfigDir(ctx, program)
	if err != nil {
		return err
	}
	return os.CopyFS(filepath.Join(folder, configFolder, string(program)), os.DirFS(source))
}
