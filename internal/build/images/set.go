package images

import (
	"context"
	"fmt"
	"os/exec"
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
	// Sandbox is the name to configure as containerd's sandbox image.
	Sandbox string
	// KubernetesVersion is what kubeadm must be given to ask for these images. Only
	// ControlPlane sets it.
	KubernetesVersion string
}

// cachedArchive returns the path of an archive, and describes its images only
// if the cache lacks it.
func cachedArchive(ctx context.Context, store *programs.Store, name string, key []string, describe func() ([]Image, error)) (string, error) {
	return store.CachedFile(ctx, name, "images.tar", append([]string{recipeVersion}, key...), func(path string) error {
		images, err := describe()
		if err != nil {
			return err
		}
		return WriteFile(path, images...)
	})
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
