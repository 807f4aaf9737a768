package cluster

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	nodeutil "k8s.io/kubernetes/pkg/util/node"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/kube"
	"github.com/aftermath-e2e/aftermath/internal/poll"
)

// claimedNode is one of the user's disposable nodes.
type claimedNode struct {
	cluster  *Cluster
	platform proxy.Platform

	mutex sync.Mutex
	name  string
	// retired lists the Nodes of machines that came back under another name.
	retired []*corev1.Node
	// probe is made on first use, so that specs which only use the API need no privileged pod.
	probe *podMachine
	// restarted is the old kubelet's last heartbeat, from a reboot or replacement until the new one has been heard.
	restarted *time.Time
	// outageEnd is the earliest time at which a stopped kubelet comes back by itself, or zero.
	outageEnd time.Time
	released  bool
}

// Claim implements proxy.Cluster. The options have no effect: the node has its
// name, and gets its certificates as the user's machines do.
func (c *Cluster) Claim(ctx context.Context, _ proxy.ClaimOptions) (proxy.Node, error) {
	if err := c.Supports(ctx, proxy.OwnNode); err != nil {
		return nil, err
	}
	var claimed *claimedNode
	err := poll.For(ctx, c.interval("wait-machines"), "a free disposable node", func(ctx context.Context) (string, error) {
		nodes, err := c.disposableNodes(ctx)
		if err != nil {
			return kube.Obstacle(err)
		}
		obstacles := []string{fmt.Sprintf("existing.disposableNodes selects %d", len(nodes))}
		for _, i := range rand.Perm(len(nodes)) {
			node := &nodes[i]
			obstacle, err := c.take(ctx, node)
			if err != nil {
				return "", err
			}
			if obstacle == "" {
				claimed = &claimedNode{cluster: c, name: node.Name, platform: platformOf(node)}
				return "", nil
			}
			obstacles = append(obstacles, obstacle)
		}
		return strings.Join(obstacles, "; "), nil
	})
	if err != nil {
		return nil, err
	}
	return claimed, nil
}

func (c *Cluster) take(ctx context.Context, node *corev1.Node) (obstacle string, err error) {
	switch {
	case !nodeutil.IsNodeReady(node):
		return node.Name + " is not Ready", nil
	case node.Name == os.Getenv(ownNodeVariable):
		return node.Name + " runs the suite itself", nil
	}
	return c.registry.Hold(ctx, c.options.RunID, node.Name)
}

// ownNodeVariable names the node of the suite's own pod, when it runs in one.
const ownNodeVariable = "AFTERMATH_OWN_NODE"

func (n *claimedNode) Name() string {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	return n.name
}

func (n *claimedNode) Platform() proxy.Platform { return n.platform }

func (n *claimedNode) Exec(ctx context.Context, command proxy.Command) error {
	n.mutex.Lock()
	probe, err := n.openProbe(ctx)
	n.mutex.Unlock()
	if err != nil {
		return err
	}
	return probe.Exec(ctx, command)
}

func (n *claimedNode) openProbe(ctx context.Context) (_ *podMachine, err error) {
	switch {
	case n.released:
		return nil, fmt.Errorf("%s has been given back", n.name)
	case !n.outageEnd.IsZero():
		return nil, fmt.Errorf("commands reach %s through its kubelet, which is stopped", n.name)
	case n.probe != nil:
		return n.probe, nil
	}
	if err := n.awaitReady(ctx); err != nil {
		return nil, err
	}
	n.probe, err = n.cluster.access(ctx, n.name, waitsForNode)
	return n.probe, err
}

func (n *claimedNode) closeProbe(ctx context.Context) error {
	probe := n.probe
	if n.probe = nil; probe == nil {
		return nil
	}
	return probe.Release(ctx)
}

// Release gives the node back Ready, or says that it could not.
func (n *claimedNode) Release(ctx context.Context) error {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.released {
		return nil
	}
	c := n.cluster
	failures := []error{n.endOutage(ctx), n.closeProbe(ctx), n.awaitReady(ctx), c.registry.Unhold(ctx, c.options.RunID, n.name)}
	for _, old := range n.retired {
		err := c.client.CoreV1().Nodes().Delete(ctx, old.Name, *metav1.NewPreconditionDeleteOptions(string(old.UID)))
		if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
			failures = append(failures, fmt.Errorf("deleting the Node of the destroyed %s: %w", old.Name, err))
		}
		failures = append(failures, c.registry.Unhold(ctx, c.options.RunID, old.Name))
	}
	n.released = true
	return errors.Join(failures...)
}

// awaitReady does not trust the Ready condition alone, which outlasts a machine.
func (n *claimedNode) awaitReady(ctx context.Context) error {
	return poll.For(ctx, n.cluster.interval("wait-node"), n.name+" to be Ready", func(ctx context.Context) (string, error) {
		if n.restarted != nil {
			latest, err := n.heartbeat(ctx)
			if err != nil {
				return kube.Obstacle(err)
			}
			if latest.IsZero() || latest.Equal(*n.restarted) {
				return "its new kubelet has sent no heartbeat", nil
			}
			n.restarted = nil
		}
		node, err := n.cluster.client.CoreV1().Nodes().Get(ctx, n.name, metav1.GetOptions{})
		if err != nil || nodeutil.IsNodeReady(node) {
			return kube.Obstacle(err)
		}
		return "it is not", nil
	})
}

func (n *claimedNode) heartbeat(ctx context.Context) (*time.Time, error) {
	renewed, err := kube.LeaseRenewal(ctx, n.cluster.client, corev1.NamespaceNodeLease, n.name)
	if err != nil {
		return nil, err
	}
	return &renewed, nil
}
