package programs

import (
	"context"
	"maps"
)

// The add-ons that are built-in subjects.
const (
	SampleController     Program = "sample-controller"
	LocalPathProvisioner Program = "local-path-provisioner"
	JobSet               Program = "jobset"
	MetricsServer        Program = "metrics-server"
)

// The pins keep their libraries at the suite's own versions, so that little is compiled for them.
// metrics-server builds with those too, but then panics, so it keeps its own.
func init() {
	maps.Copy(recipes, map[Program]recipe{
		SampleController:     {module: "k8s.io/sample-controller", version: "v0.36.3"},
		LocalPathProvisioner: {module: "github.com/rancher/local-path-provisioner", version: "v0.0.37", pins: "addons", optional: true},
		JobSet:               {module: "sigs.k8s.io/jobset", version: "v0.12.0", pins: "addons", optional: true},
		MetricsServer:        {module: "sigs.k8s.io/metrics-server", version: "v0.8.1", dir: "cmd/metrics-server", pins: "metrics-server", optional: true},
	})
}

// PinnedVersion is the version from which an upstream program is built by default.
func (p Program) PinnedVersion() string { return recipes[p].version }

// SourceDir returns the folder of the module from which an upstream program is built.
func (s *Store) SourceDir(ctx context.Context, program Program) (string, error) {
	return s.moduleDir(ctx, s.recipe(program))
}
