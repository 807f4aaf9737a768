package kind

import (
	"context"
	"fmt"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/internal/build/nodeimage"
	"github.com/aftermath-e2e/aftermath/internal/provider/kind/docker"
	"github.com/aftermath-e2e/aftermath/internal/provider/kind/kindcluster"
	"github.com/aftermath-e2e/aftermath/internal/provider/provision"
)

// buildImage is the value of kind.image that asks for an image made here.
const buildImage = "build"

func (p *provider) image() string {
	switch settings := p.options.Config; {
	case settings.Kind.Image != "":
		return settings.Kind.Image
	case settings.Kubernetes != (config.Kubernetes{}):
		return buildImage
	}
	return nodeimage.Published
}

func (p *provider) buildsImage() bool { return p.image() == buildImage }

func (p *provider) Images() []string {
	if p.buildsImage() {
		return nil
	}
	return []string{p.image()}
}

func (p *provider) Traits() provision.Traits {
	return provision.Traits{PullsWorkloadImages: !p.buildsImage()}
}

// settings gets the node image into the engine, and describes the cluster that
// the config asks for.
func (p *provider) settings(ctx context.Context) (kindcluster.Settings, error) {
	obtain := p.pullImage
	if p.buildsImage() {
		obtain = p.loadBuiltImage
	}
	image, err := obtain(ctx)
	return kindcluster.Settings{Image: image, OwnApprover: p.options.OwnApprover()}, err
}

func (p *provider) pullImage(ctx context.Context) (string, error) {
	image := p.image()
	if docker.HasImage(ctx, image) {
		return image, nil
	}
	p.options.Say("Pulling the node image %s", image)
	if _, err := docker.Run(ctx, "pull", "--quiet", "--", image); err != nil {
		return "", fmt.Errorf("pulling the node image %s: %w; with no registry, set kind.image to %q", image, err, buildImage)
	}
	return image, nil
}

func (p *provider) loadBuiltImage(ctx context.Context) (string, error) {
	image, err := nodeimage.Build(ctx, p.options.Programs, p.options.Progress)
	if err != nil || docker.HasImage(ctx, image.Name) {
		return image.Name, err
	}
	p.options.Say("Loading the node image %s into Docker", image.Name)
	if _, err := docker.Run(ctx, "load", "--quiet", "--input", image.Archive); err != nil {
		return "", fmt.Errorf("loading the node image: %w", err)
	}
	return image.Name, nil
}
