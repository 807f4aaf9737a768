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
	// Audit means that only read-only specs are selected. They make nothing in a
	// cluster but through a capability.
	Audit bool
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

	// Traits depend on the config alone.
	Traits() Traits
}

// MachineStarter is a provider that can make scratch machines, and trials' own
// clusters, without a cluster for the whole run.
type MachineStarter interface {
	// StartMachines stands in for Start. The Cluster that Connect then opens has a
	// kubeconfig, but maybe no API server behind it and no node.
	StartMachines(ctx context.Context, needs []proxy.Capability) (handle []byte, kubernetesVersion string, err error)
}

// Traits are how a provider differs, as far as the suite must know before there
// is a cluster to ask.
type Traits struct {
	// Borrowed means that the cluster is the user's. Its nodes are lent and not
	// made for one spec, and its controllers are not the suite's.
	Borrowed bool
	// Vanishes means that the cluster goes with the run, even a killed one.
	Vanishes bool
	// PullsWorkloadImages means that nodes pull the specs' images, as opposed to
	// getting locally made ones.
	PullsWorkloadImages bool
}
