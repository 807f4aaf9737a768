package suite

import (
	"context"
	"io"
	"slices"

	"github.com/aftermath-e2e/aftermath/e2e/config"
)

// Images lists the images that a run would pull. It contacts no cluster.
func Images(ctx context.Context, settings Settings) ([]string, error) {
	options, err := ProviderOptions(settings, nil, io.Discard)
	if err != nil {
		return nil, err
	}
	name := options.Config.Provider
	if name == config.ProviderAuto {
		if name, _, err = ChooseProvider(ctx, options); err != nil {
			return nil, err
		}
	}
	provider := NewProvider(name, options)
	images := provider.Images()
	if provider.Traits().PullsWorkloadImages {
		for _, c := range casesOf(options.Config) {
			images = append(images, c.Images...)
		}
	}
	slices.Sort(images)
	return slices.Compact(images), nil
}
