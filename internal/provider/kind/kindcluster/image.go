package kindcluster

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"text/template"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/build/images"
	"github.com/aftermath-e2e/aftermath/internal/build/nodeimage"
	"github.com/aftermath-e2e/aftermath/internal/provider/kind/docker"
)

const entrypointPath = "/kind/bin/aftermath-entrypoint"

var (
	//go:embed files/entrypoint.sh
	entrypoint []byte
	//go:embed files/cluster.yaml
	clusterYAML   string
	clusterConfig = template.Must(template.New("cluster").Parse(clusterYAML))
)

func (c *Cluster) imageRepository() string { return "aftermath.local/" + c.name }
func (c *Cluster) nodeImage() string       { return c.imageRepository() + ":node" }

// makeNodeImage adds the suite's entry point to a pulled or built node image.
func (c *Cluster) makeNodeImage(ctx context.Context) (err error) {
	if c.Arch, err = docker.Run(ctx, "image", "inspect", "--format", "{{.Architecture}}", "--", c.Image); err != nil {
		return err
	}
	return c.derive(ctx, c.Image, c.nodeImage(),
		images.File{Path: entrypointPath, Content: entrypoint, Mode: 0o755},
		images.File{Path: proxy.ToolDir, Mode: fs.ModeDir | 0o755},
		images.File{Path: "/etc/systemd/system/timers.target", Link: "/dev/null"},
	)
}

// derive makes an image that is another one and some files. It commits a
// container, because "docker build" needs a plug-in that may not see local images.
func (c *Cluster) derive(ctx context.Context, base, name string, files ...images.File) (err error) {
	id, err := docker.Run(ctx, "create", "--label", clusterLabel+"="+c.name, "--network", "none", "--entrypoint", entrypointPath, "--", base)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, removeContainers(ctx, id)) }()
	archive := images.Tar(files)
	defer func() { _ = archive.Close() }()
	if _, err := docker.Feed(ctx, archive, "cp", "-", id+":/"); err != nil {
		return err
	}
	_, err = docker.Run(ctx, "commit", id, name)
	return err
}

// importControlPlaneImages has nothing to do on kind's published images, which
// come with theirs imported.
func (m *machine) importControlPlaneImages(ctx context.Context) error {
	const script = `[ ! -e "$0" ] || ctr --namespace k8s.io images import --local "$0"`
	if err := m.run(ctx, "sh", "-c", script, nodeimage.ControlPlaneArchive); err != nil {
		return fmt.Errorf("importing the control-plane images: %w", err)
	}
	return nil
}
