// Package provision holds what the built-in providers have in common.
package provision

import (
	"context"
	"io"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
)

// Options is what a built-in provider is made from. It is the same in every
// process of a run.
type Options struct {
	Config   *config.Config
	Programs *programs.Store
	// RunID tells this run's objects from those of others. It is a DNS label.
	RunID string
	// RunDir is a private folder that the run's processes share. It may hold
	// secrets, and goes when the run ends.
	RunDir string
	// Artifacts is the folder for logs. Secrets must not reach it.
	Artifacts string
	// Progress takes lines for the person who is waiting.
	Progress io.Writer
	// Sudo elevates the parts that need root.
	Sudo bool
	// SkipCleanup leaves the cluster for inspection, as Up does.
	SkipCleanup bool
}

// Provider is a built-in provider.
type Provider interface {
	proxy.Provider

	// Up makes a cluster that outlives this process, and returns the path of its
	// kubeconfig. Start reuses it, and Stop then leaves it.
	Up(ctx context.Context) (kubeconfig string, err error)

	// Down removes what Up made and what dead runs left, and nothing else.
	Down(ctx context.Context) error

	// Images lists the images that the provider itself would pull.
	Images() []string

	// PullsWorkloadImages reports whether nodes pull the specs' images too, as
	// opposed to getting locally made ones.
	PullsWorkloadImages() bool
}
