// Package images makes container images from files, with no registry and no
// container engine. The same files always give the same image ID.
package images

import (
	"fmt"
	"io"
	"os"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/aftermath-e2e/aftermath/internal/build/programs"
)

// DefaultPath is the PATH entry that images usually have in their environment.
const DefaultPath = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// Image describes an image.
type Image struct {
	// Names are references with a tag.
	Names    []string
	Platform programs.Platform
	// BaseLayers are paths of uncompressed tar files. They go beneath Files.
	BaseLayers []string
	Files      []File
	Config     Config
}

// Config says how an image runs.
type Config = v1.Config

// WriteFile writes an archive that "ctr images import" and "docker load" both read.
// Its layers are not compressed, because it never travels.
func WriteFile(path string, images ...Image) error {
	byName := map[name.Reference]v1.Image{}
	for _, image := range images {
		built, err := image.build()
		if err != nil {
			return fmt.Errorf("making the image %v: %w", image.Names, err)
		}
		for _, reference := range image.Names {
			tag, err := name.NewTag(reference)
			if err != nil {
				return fmt.Errorf("image name %q: %w", reference, err)
			}
			byName[tag] = built
		}
	}
	return tarball.MultiRefWriteToFile(path, byName)
}

func (i Image) build() (v1.Image, error) {
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS:           i.Platform.OS,
		Architecture: i.Platform.Arch,
		RootFS:       v1.RootFS{Type: "layers"},
		Config:       i.Config,
	})
	if err != nil {
		return nil, err
	}
	var contents []func() (io.ReadCloser, error)
	for _, path := range i.BaseLayers {
		contents = append(contents, func() (io.ReadCloser, error) { return os.Open(path) })
	}
	if len(i.Files) > 0 {
		contents = append(contents, func() (io.ReadCloser, error) { return Tar(i.Files), nil })
	}
	layers := make([]v1.Layer, len(contents))
	for n, open := range contents {
		if layers[n], err = newPlainLayer(open); err != nil {
			return nil, err
		}
	}
	return mutate.AppendLayers(image, layers...)
}
