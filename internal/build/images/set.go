package images

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/capture"
)

// recipeVersion is part of each cache key. Raise it when the same programs
// should give other images.
const recipeVersion = "1"

// Set is a cached archive of images.
type Set struct {
	// Archive is a file for "ctr images import". Other content has another path.
	Archive string
	Names   []string
	// Sandbox is the one of Names to configure as containerd's sandbox image.
	Sandbox string
	// KubernetesVersion is what kubeadm must be given to ask for these names. Only
	// ControlPlane sets it.
	KubernetesVersion string
}

// cachedArchive returns the path of an archive, and describes its images only
// if the cache lacks it.
func cachedArchive(ctx context.Context, store *programs.Store, name string, key []string, describe func() ([]Image, error)) (string, error) {
	const file = "images.tar"
	dir, err := store.Cached(ctx, name, append([]string{recipeVersion}, key...), func(dir string) error {
		images, err := describe()
		if err != nil {
			return err
		}
		return WriteFile(filepath.Join(dir, file), images...)
	})
	if err != nil {
		return "", fmt.Errorf("making %s: %w", name, err)
	}
	return filepath.Join(dir, file), nil
}

// WriteFile is Write to a new file.
func WriteFile(path string, images ...Image) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(Write(file, images...), file.Close())
}

// words runs a program on this machine, and splits what it prints.
func words(ctx context.Context, program string, args ...string) ([]string, error) {
	command := exec.CommandContext(ctx, program, args...)
	command.Env = []string{}
	output, err := capture.Command(command)
	if err != nil {
		return nil, fmt.Errorf("running %s: %w", command, err)
	}
	return strings.Fields(output), nil
}
