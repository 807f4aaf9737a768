// Package embedded provides a real cluster that needs only Linux and root. Its
// nodes and scratch machines are namespaces on the suite's own machine, and
// its programs come from the pinned modules or from kubernetes.binaries.
package embedded

import "github.com/aftermath-e2e/aftermath/internal/provider/provision"

// defaultWorkers is the number of ordinary nodes.
const defaultWorkers = 2

// New returns the provider. It creates nothing yet.
func New(options provision.Options) provision.Provider { return NewSized(options, defaultWorkers) }

// NewSized is New with another number of ordinary nodes.
func NewSized(options provision.Options, workers int) provision.Provider {
	return &provider{options: options, workers: workers}
}

func (*provider) Name() string { return "embedded" }

func (*provider) Images() []string { return nil }

func (*provider) Traits() provision.Traits { return provision.Traits{Vanishes: true} }
