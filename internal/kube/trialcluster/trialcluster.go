// Package trialcluster is what a provider offers to specs that need a whole
// cluster to themselves.
package trialcluster

import (
	"context"
	"io"
	"net"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
)

// Capability means that a proxy.Cluster is also a Maker.
const Capability proxy.Capability = "trial-cluster"

// Maker makes clusters that are thrown away.
type Maker interface {
	// NewTrialCluster returns once its nodes are Ready, and Services and DNS work.
	NewTrialCluster(ctx context.Context, options Options) (Cluster, error)
}

// Options describes a trial's cluster.
type Options struct {
	// Archives are OCI or Docker archives on the suite's machine, whose images every node gets.
	Archives []string
}

// Cluster belongs to one trial. It can pull no image.
type Cluster interface {
	// Kubeconfig is a file for an administrator on the suite's machine.
	Kubeconfig() string

	// Access opens a node for looking at, as proxy.Cluster's does.
	Access(ctx context.Context, nodeName string) (proxy.Machine, error)

	// Listen takes the connections that the API server makes to address, which is IP:PORT.
	Listen(ctx context.Context) (listener net.Listener, address string, err error)

	// AuditLog follows the API server's log of writes from its beginning, until ctx ends.
	// Each line is an audit.k8s.io/v1 Event of the level Metadata and the stage ResponseComplete.
	AuditLog(ctx context.Context) (io.ReadCloser, error)

	// ClusterAPI makes it a management cluster. Each controller writes as the user that has its program's name.
	ClusterAPI(ctx context.Context) (proxy.Management, error)

	// Release removes the cluster. It may be repeated.
	Release(ctx context.Context) error
}
