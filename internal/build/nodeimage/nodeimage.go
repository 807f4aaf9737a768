// Package nodeimage makes a kind node image from the programs under test, this
// machine's package archive and kind's own base files. It needs no registry, no
// engine and no root.
package nodeimage

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aftermath-e2e/aftermath/internal/build/images"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
)

// Published is kind's own node image of the pinned minor version.
const Published = "kindest/node:v1.36.4@sha256:099e049362a1526b2db71494e1947aae99bd16290d7c895f2b7ea312e3cbfaed"

// ControlPlaneArchive is where the image keeps kubeadm's images. Only a machine
// that runs a control plane pays for importing them.
const ControlPlaneArchive = "/kind/images/control-plane.tar"

var (
	//go:embed files/containerd.toml
	containerdConfig string
	//go:embed files/workload-images.service
	workloadImagesUnit []byte
	//go:embed files/kubeadm.yaml
	kubeadmConfig string
)

// folders says where kind's units and containerd look for each program.
var folders = map[programs.Program]string{
	programs.Kubeadm:        "/usr/bin",
	programs.Kubectl:        "/usr/bin",
	programs.Kubelet:        "/usr/bin",
	programs.Containerd:     "/usr/local/bin",
	programs.ContainerdShim: "/usr/local/bin",
	programs.Ctr:            "/usr/local/bin",
	programs.Runc:           "/usr/local/sbin",
	programs.CNIPtp:         "/opt/cni/bin",
	programs.CNIHostLocal:   "/opt/cni/bin",
	programs.CNILoopback:    "/opt/cni/bin",
}

// Image is a cached node image.
type Image struct {
	// Name changes with the content.
	Name string
	// Archive is a file for "docker load".
	Archive string
}

// KubeadmConfig suits "kubeadm init" on a scratch machine that runs a node image
// of a Kubernetes version.
func KubeadmConfig(version string) []byte {
	return []byte(strings.ReplaceAll(kubeadmConfig, "@VERSION@", version))
}

// Check says why the image cannot be made on this machine.
func Check(store *programs.Store) error {
	for _, tool := range []string{"apt-get", "dpkg-deb", "update-alternatives", "tar"} {
		if _, err := exec.LookPath(tool); err != nil {
			return fmt.Errorf("building a node image needs Debian or Ubuntu, and there is no %s here; name a node image in kind.image instead", tool)
		}
	}
	return store.Check(programs.Linux(), programs.Kubelet, programs.KubeAPIServer, programs.Containerd)
}

// Build returns the image, which it makes if the cache lacks it.
func Build(ctx context.Context, store *programs.Store, progress io.Writer) (Image, error) {
	system, err := systemLayer(ctx, store, progress)
	if err != nil {
		return Image{}, err
	}
	files, version, key, err := contents(ctx, store)
	if err != nil {
		return Image{}, err
	}
	key = append(key, system)
	// A tag may not hold the "+" of a development version.
	name := fmt.Sprintf("aftermath.local/node:%s-%.6x", strings.ReplaceAll(version, "+", "_"), sha256.Sum256(fmt.Appendf(nil, "%q", key)))

	archive, err := store.CachedFile(ctx, "kind-node-image", "node.tar", []string{name}, func(path string) error {
		_, _ = fmt.Fprintf(progress, "Making the node image %s (once; it is cached)\n", name)
		return images.WriteFile(path, images.Image{
			Names:      []string{name},
			Platform:   programs.Linux(),
			BaseLayers: []string{system},
			Files:      files,
			Config: images.Config{
				Entrypoint: []string{"/usr/local/bin/entrypoint", "/sbin/init"},
				Env:        []string{images.DefaultPath, "container=docker"},
				StopSignal: "SIGRTMIN+3",
			},
		})
	})
	return Image{Name: name, Archive: archive}, err
}

// contents lists what goes on top of the system, and a key that changes with it.
func contents(ctx context.Context, store *programs.Store) (files []images.File, version string, key []string, err error) {
	controlPlane, err := images.ControlPlane(ctx, store, programs.Linux())
	if err != nil {
		return nil, "", nil, err
	}
	workload, err := images.Workload(ctx, store, programs.Linux())
	if err != nil {
		return nil, "", nil, err
	}
	if files, err = kindFiles(ctx, store); err != nil {
		return nil, "", nil, err
	}
	files = append(files,
		images.File{Path: "/kind/version", Content: []byte(controlPlane.KubernetesVersion)},
		images.File{Path: ControlPlaneArchive, Source: controlPlane.Archive, Mode: 0o644},
		images.File{Path: "/kind/images/workload.tar", Source: workload.Archive, Mode: 0o644},
		images.File{Path: "/etc/containerd/config.toml", Content: []byte(strings.ReplaceAll(containerdConfig, "@SANDBOX@", workload.Sandbox))},
		images.File{Path: "/etc/kubernetes/manifests", Mode: fs.ModeDir | 0o755},
		images.File{Path: "/etc/systemd/system/workload-images.service", Content: workloadImagesUnit},
	)
	for _, unit := range []string{"containerd", "kubelet", "undo-mount-hacks", "workload-images"} {
		files = append(files, images.File{Path: "/etc/systemd/system/multi-user.target.wants/" + unit + ".service", Link: "../" + unit + ".service"})
	}
	for _, file := range files {
		key = append(key, fmt.Sprint(file))
	}
	for program, folder := range folders {
		built, err := store.Get(ctx, program, programs.Linux())
		if err != nil {
			return nil, "", nil, err
		}
		file := images.File{Path: folder + "/" + string(program), Source: built.Path}
		files, key = append(files, file), append(key, file.Path+" "+built.SHA256)
	}
	slices.Sort(key)
	return files, controlPlane.KubernetesVersion, key, nil
}

// kindFiles lists kind's entry point, scripts and units.
func kindFiles(ctx context.Context, store *programs.Store) ([]images.File, error) {
	module, err := store.ModuleDir(ctx, "sigs.k8s.io/kind")
	if err != nil {
		return nil, err
	}
	root := filepath.Join(module, "images", "base", "files")
	var files []images.File
	err = filepath.WalkDir(root, func(source string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		file := images.File{Path: strings.TrimPrefix(source, root), Source: source, Mode: 0o644}
		// A module keeps no modes.
		if strings.Contains(file.Path, "/bin/") {
			file.Mode = 0o755
		}
		files = append(files, file)
		return nil
	})
	return files, err
}
