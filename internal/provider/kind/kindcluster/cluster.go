// Package kindcluster makes, uses and removes one kind cluster, with the nodes
// and scratch machines that specs add to it.
package kindcluster

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	kind "sigs.k8s.io/kind/pkg/cluster"
	"sigs.k8s.io/kind/pkg/cluster/nodes"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/provider/kind/docker"
	"github.com/aftermath-e2e/aftermath/internal/provider/provision"
)

// Labels on Docker objects, besides proxy.RunLabel.
const (
	// kindClusterLabel makes a container one of a cluster's nodes to kind.
	kindClusterLabel = "io.x-k8s.kind.cluster"
	kindRoleLabel    = "io.x-k8s.kind.role"
	// clusterLabel is on all that this package makes without kind.
	clusterLabel = "aftermath-e2e.github.io/cluster"
	// ownerLabel is on a cluster's network, which is made first and removed last.
	ownerLabel = "aftermath-e2e.github.io/owner"
)

// Settings is what two clusters must share for one to stand in for the other.
type Settings struct {
	// Image is a node image that the engine has.
	Image string
	// OwnApprover turns Kubernetes' approver of kubelet certificates off.
	OwnApprover bool
}

// record is what one process tells the others about a cluster. It is written
// once the cluster is whole.
type record struct {
	Settings
	Arch    string
	Version string
	// Token lets a kubelet ask for a certificate.
	Token string
	// Trial marks a trial's cluster, of which no other process is told.
	Trial bool `json:"-"`
}

// Cluster is a kind cluster, which need not exist yet.
type Cluster struct {
	record
	name    string
	dir     string
	options provision.Options
	kind    *kind.Provider
	// parent is set for a trial's cluster.
	parent *Cluster
}

// At returns the cluster whose private files are in dir, and which is named after it.
func At(dir string, options provision.Options) *Cluster {
	return &Cluster{name: filepath.Base(dir), dir: dir, options: options, kind: kind.NewProvider(kind.ProviderWithDocker())}
}

// Name is the cluster's name in kind.
func (c *Cluster) Name() string { return c.name }

// Dir is the folder that was given to At.
func (c *Cluster) Dir() string { return c.dir }

// Kubeconfig is the path of the administrator's kubeconfig.
func (c *Cluster) Kubeconfig() string { return filepath.Join(c.dir, "kubeconfig") }

// ControlPlane is the name of the control-plane node.
func (c *Cluster) ControlPlane() string { return c.name + "-control-plane" }

// Server is the API server's URL on the cluster's nodes.
func (c *Cluster) Server() string { return "https://" + c.ControlPlane() + ":6443" }

// Platform is what programs for the cluster's machines are built for. It is the
// node image's, and need not be the host's.
func (c *Cluster) Platform() programs.Platform { return programs.Platform{OS: "linux", Arch: c.Arch} }

func (c *Cluster) recordPath() string { return filepath.Join(c.dir, "cluster.json") }

// Open reads what Make recorded.
func (c *Cluster) Open() error {
	content, err := os.ReadFile(c.recordPath())
	if err != nil {
		return fmt.Errorf("opening the kind cluster %s: %w", c.name, err)
	}
	return json.Unmarshal(content, &c.record)
}

// Running opens the cluster, and reports whether it is whole and its control
// plane's container runs.
func (c *Cluster) Running(ctx context.Context) bool {
	if c.Open() != nil {
		return false
	}
	container, err := docker.Inspect(ctx, c.ControlPlane())
	return err == nil && container.State.Running
}

// Access opens one of the cluster's machines by its host name.
func (c *Cluster) Access(_ context.Context, name string) (proxy.Machine, error) {
	m, err := c.machine(name)
	if err != nil {
		return nil, err
	}
	return m, nil
}

// containerName keeps the machines that specs name apart from those of other clusters.
func (c *Cluster) containerName(hostname string) string { return c.name + "-" + hostname }

func (c *Cluster) machine(hostname string) (*machine, error) {
	all, err := c.kind.ListNodes(c.name)
	if err != nil {
		return nil, err
	}
	// kind's own nodes have their container's name as their host name.
	index := slices.IndexFunc(all, func(node nodes.Node) bool {
		return node.String() == hostname || node.String() == c.containerName(hostname)
	})
	if index < 0 {
		return nil, fmt.Errorf("the kind cluster %s has no machine %q", c.name, hostname)
	}
	return &machine{name: hostname, arch: c.Arch, node: all[index]}, nil
}

func (c *Cluster) client() (kubernetes.Interface, error) {
	config, err := clientcmd.BuildConfigFromFlags("", c.Kubeconfig())
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	return kubernetes.NewForConfig(config)
}

// instanceIDScript looks a machine's container up. Only a whole listing without
// it means that it is gone.
const instanceIDScript = `listing=$(docker ps --all --no-trunc --filter "label=$1=$2" --format '{{.Names}} {{.ID}}') || exit 1
while read -r name id; do
	if [ "$name" = "${NODE_NAME:?}" ] || [ "$name" = "$2-$NODE_NAME" ]; then
		echo "$id"
		exit 0
	fi
done <<END
$listing
END
exit "$3"`

// InstanceIDCommand implements proxy.Cluster. A machine's instance ID is its
// container's ID.
func (c *Cluster) InstanceIDCommand() []string {
	return []string{"sh", "-c", instanceIDScript, "instance-id", kindClusterLabel, c.name, fmt.Sprint(proxy.ExitInstanceGone)}
}
