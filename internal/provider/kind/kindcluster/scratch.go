package kindcluster

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/build/images"
	"github.com/aftermath-e2e/aftermath/internal/build/nodeimage"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/filelock"
	"github.com/aftermath-e2e/aftermath/internal/provider/kind/docker"
)

const assetsDir = "/usr/local/kubebuilder/bin"

// quietJournal keeps the journal from making files that a subject would be
// blamed for. Docker keeps the console.
const quietJournal = "[Journal]\nStorage=none\nForwardToConsole=yes\nReadKMsg=no\n"

// scratchMachine is a node container on which kubelet has never run.
type scratchMachine struct {
	*machine
	cluster *Cluster
	// logs is whether a kubelet may have had something to say.
	logs bool
}

// Scratch implements proxy.Cluster.
func (c *Cluster) Scratch(ctx context.Context, options proxy.ScratchOptions) (proxy.Machine, error) {
	image, err := c.ScratchImage(ctx)
	if err != nil {
		return nil, err
	}
	controlPlane, err := docker.Inspect(ctx, c.ControlPlane())
	if err != nil {
		return nil, err
	}
	scratch := blueprint{
		hostname: "scratch-" + rand.String(5), role: "scratch", image: image, network: c.scratchNetwork(),
		env: []string{"KUBEBUILDER_ASSETS=" + assetsDir},
		// No kernel modules: one that a subject loaded would stay in the host's kernel.
		fromHost: sameFromHost(controlPlane, deviceMapper, fuseDevice),
	}
	m, err := c.boot(ctx, scratch, func(m *machine) error {
		if !options.Kubeadm {
			return nil
		}
		return m.importControlPlaneImages(ctx)
	})
	if err != nil {
		return nil, err
	}
	return &scratchMachine{machine: m, cluster: c, logs: options.Kubeadm}, nil
}

func (s *scratchMachine) Release(ctx context.Context) error {
	if s.logs {
		s.cluster.saveLogs(ctx, s.machine)
	}
	return removeContainers(ctx, s.container())
}

// ScratchImage returns the image of scratch machines, which it makes if need be.
func (c *Cluster) ScratchImage(ctx context.Context) (string, error) {
	files := []images.File{
		{Path: proxy.KubeadmConfigPath, Content: nodeimage.KubeadmConfig(c.Version)},
		{Path: "/etc/systemd/journald.conf.d/quiet.conf", Content: []byte(quietJournal)},
		{Path: assetsDir + "/kubectl", Link: "/usr/bin/kubectl"},
	}
	var hashes []byte
	for _, program := range []programs.Program{programs.Etcd, programs.KubeAPIServer} {
		built, err := c.options.Programs.Get(ctx, program, c.Platform())
		if err != nil {
			return "", err
		}
		path := assetsDir + "/" + string(program)
		files = append(files, images.File{Path: path, Source: built.Path}, images.File{Path: "/usr/local/bin/" + string(program), Link: path})
		hashes = append(hashes, built.SHA256...)
	}

	name := fmt.Sprintf("%s:scratch-%.6x", c.imageRepository(), sha256.Sum256(hashes))
	unlock, err := filelock.Take(ctx, filepath.Join(c.dir, "scratch-image.lock"))
	if err != nil {
		return "", err
	}
	defer unlock()
	if docker.HasImage(ctx, name) {
		return name, nil
	}
	if err := c.derive(ctx, c.nodeImage(), name, files...); err != nil {
		return "", fmt.Errorf("making the image of scratch machines: %w", err)
	}
	return name, nil
}
