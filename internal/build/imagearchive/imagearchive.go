// Package imagearchive reads the OCI and Docker archives that users supply.
package imagearchive

import (
	"archive/tar"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
)

// Import feeds an archive to a command that run starts on a node.
func Import(name string, run func(input io.Reader, args ...string) error) error {
	archive, err := Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = archive.Close() }()
	err = run(archive, "env", "CONTAINERD_SUPPRESS_DEPRECATION_WARNINGS=1", "ctr", "--namespace=k8s.io", "images", "import", "--local", "-")
	if err == nil {
		return nil
	} else if strings.Contains(err.Error(), "image might be filtered out") {
		err = fmt.Errorf("they are for another architecture or system than the node's: %w", err)
	}
	return fmt.Errorf("importing the images in %s: %w", name, err)
}

// Check says why Open would refuse an archive.
func Check(name string) error {
	archive, err := Open(name)
	if err != nil {
		return err
	}
	return archive.Close()
}

// Open returns the archive as a plain tar file, also if it is compressed with
// gzip. It refuses one from which containerd would take no image that a pod can name.
func Open(name string) (io.ReadCloser, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, fmt.Errorf("opening an image archive: %w", err)
	}
	content, err := fromStart(file)
	if err == nil {
		err = check(tar.NewReader(content))
	}
	if err == nil {
		content, err = fromStart(file)
	}
	if err != nil {
		_ = file.Close()
		return nil, fmt.Errorf(`%s is no usable OCI or Docker archive: %w; write it with "docker save --output FILE NAME:TAG"`, name, err)
	}
	return struct {
		io.Reader
		io.Closer
	}{content, file}, nil
}

func fromStart(file *os.File) (io.Reader, error) {
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	if unpacked, err := gzip.NewReader(file); err == nil {
		return unpacked, nil
	}
	_, err := file.Seek(0, io.SeekStart)
	return file, err
}

type (
	dockerManifest []struct{ RepoTags []string }
	ociIndex       struct {
		Manifests []struct{ Annotations map[string]string }
	}
)

func check(archive *tar.Reader) error {
	var docker dockerManifest
	var oci ociIndex
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return checkNames(docker, oci)
		} else if err != nil {
			return err
		}
		switch path.Clean(header.Name) {
		case "manifest.json":
			err = json.NewDecoder(archive).Decode(&docker)
		case "index.json":
			err = json.NewDecoder(archive).Decode(&oci)
		}
		if err != nil {
			return fmt.Errorf("reading its %s: %w", header.Name, err)
		}
	}
}

func checkNames(docker dockerManifest, oci ociIndex) error {
	if len(docker)+len(oci.Manifests) == 0 {
		return errors.New("it has no manifest.json or index.json that lists an image")
	}
	for _, image := range docker {
		if len(image.RepoTags) > 0 {
			return nil
		}
	}
	for _, image := range oci.Manifests {
		// The OCI's own annotation may be a bare tag.
		if image.Annotations["io.containerd.image.name"] != "" || strings.ContainsAny(image.Annotations["org.opencontainers.image.ref.name"], "/:") {
			return nil
		}
	}
	return errors.New("its images have no names, so no pod could ask for one")
}
