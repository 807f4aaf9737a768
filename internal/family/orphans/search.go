package orphans

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/kube"
	"github.com/aftermath-e2e/aftermath/internal/machine/footprint"
	"github.com/aftermath-e2e/aftermath/internal/machine/simulated"
	"github.com/aftermath-e2e/aftermath/internal/poll"
)

// nodesAtOnce bounds the probes that run, and the snapshots that are held.
const nodesAtOnce = 8

// maxPause lets a long wait go easy on a production cluster.
const maxPause = 5 * time.Second

// Search looks for orphans in a cluster.
type Search struct {
	// Client gives up on a request that is not answered, which would cut a watch short.
	Client       kubernetes.Interface
	WatchPods    cache.WatchFuncWithContext
	NodeSelector string
	Access       func(ctx context.Context, node string) (proxy.Machine, error)
	// Attach prepares a Linux node for snapshots.
	Attach func(ctx context.Context, node proxy.Machine) (footprint.Snapshotter, error)
	// KubeletPods lists the UIDs of the pods that a node's kubelet has, static ones too.
	KubeletPods func(ctx context.Context, node string) ([]string, error)

	// Cleanup is how long kubelet has to clear up after a pod. It counts from the
	// start of the search, because an unknown pod was deleted before that.
	Cleanup config.Interval
	// Confirm is the least time for which an orphan must be seen to stay.
	Confirm time.Duration
	// Collection is how long the garbage collector has for pods without a Node.
	Collection config.Interval
	// Patience is how long one node may take to answer, on top of those.
	Patience time.Duration
}

// Result is what a search found.
type Result struct {
	Orphans []residue.Item `json:"orphans"`
	// Inspected names the nodes that were looked at to the end.
	Inspected []string `json:"inspected"`
	// Uninspected has "NAME: WHY" for each of the others that still exists.
	Uninspected []string `json:"uninspected"`
}

// Gaps is an error if the result does not cover every node.
func (r Result) Gaps() error {
	if len(r.Uninspected) > 0 {
		return fmt.Errorf("%d of %d nodes could not be inspected, and do not count as clean:\n%s",
			len(r.Uninspected), len(r.Uninspected)+len(r.Inspected), strings.Join(r.Uninspected, "\n"))
	}
	if len(r.Inspected) == 0 {
		return errors.New("there is no node to inspect: check existing.nodeSelector")
	}
	return nil
}

// listedNode is the little that is kept of a Node.
type listedNode struct {
	name string
	uid  types.UID
	// unfit says why it cannot be inspected.
	unfit error
}

// Run searches the cluster.
func (s Search) Run(ctx context.Context) (Result, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	known := newKnownPods()
	watch, err := kube.StartWatch(ctx, "pods", s.Client.CoreV1().Pods("").List, s.WatchPods, known.see)
	if err != nil {
		return Result{}, err
	}
	absent := known.nodeNames()
	// Without the watch, a new pod would be taken for an orphan.
	ctx, started := watch.Running, time.Now()

	nodes, err := s.listNodes(ctx, func(name string) { delete(absent, name) })
	if err != nil {
		return Result{}, cmp.Or(watch.Err(), err)
	}
	suspects, result := s.inspectAll(ctx, nodes, known, started)
	// A suspect may be a new pod of which the watch has not yet told.
	if err = watch.Err(); err == nil && !settled(slices.Concat(suspects...)) {
		err = watch.CatchUp(ctx, s.Patience, "")
	}
	if err != nil {
		return Result{}, err
	}
	for i, node := range nodes {
		unknown := slices.DeleteFunc(suspects[i], func(trace footprint.Trace) bool { return known.owns(trace.Owner) })
		result.Orphans = append(result.Orphans, findings(node.name, unknown)...)
	}
	stranded, err := s.strandedPods(ctx, absent, started)
	result.Orphans = append(result.Orphans, stranded...)
	return result, err
}

// listNodes returns the nodes to judge, and tells present of every node.
func (s Search) listNodes(ctx context.Context, present func(name string)) ([]listedNode, error) {
	selector, err := labels.Parse(s.NodeSelector)
	if err != nil {
		return nil, fmt.Errorf("reading the node selector: %w", err)
	}
	var nodes []listedNode
	if _, err := kube.Each(ctx, s.Client.CoreV1().Nodes().List, metav1.ListOptions{}, func(node *corev1.Node) {
		present(node.Name)
		if selector.Matches(labels.Set(node.Labels)) {
			nodes = append(nodes, listedNode{name: node.Name, uid: node.UID, unfit: unfit(node)})
		}
	}); err != nil {
		return nil, fmt.Errorf("listing nodes: %w", err)
	}
	return nodes, nil
}

func unfit(node *corev1.Node) error {
	if simulated.Node(node) {
		return errors.New("it is simulated; leave it out with existing.nodeSelector")
	}
	return nil
}

func (s Search) inspectAll(ctx context.Context, nodes []listedNode, known *knownPods, started time.Time) ([][]footprint.Trace, Result) {
	suspects, failures := make([][]footprint.Trace, len(nodes)), make([]error, len(nodes))
	var group errgroup.Group
	group.SetLimit(nodesAtOnce)
	for i, node := range nodes {
		group.Go(func() error {
			suspects[i], failures[i] = s.inspect(ctx, node, known, started)
			return nil
		})
	}
	_ = group.Wait() // Each node has its own error.

	var result Result
	ended := time.Now()
	for i, node := range nodes {
		if failures[i] == nil {
			result.Inspected = append(result.Inspected, node.name)
		} else if node.unfit != nil || !s.leaves(ctx, node, ended) {
			result.Uninspected = append(result.Uninspected, fmt.Sprintf("%s: %v", node.name, failures[i]))
		}
	}
	return suspects, result
}

// leaves reports whether the Node is being removed, as by an autoscaler. The
// machine goes first, so the Node gets some time to follow.
func (s Search) leaves(ctx context.Context, node listedNode, since time.Time) bool {
	err := poll.Until(ctx, rest(s.Cleanup, since), maxPause, func() (bool, error) {
		live, err := s.Client.CoreV1().Nodes().Get(ctx, node.name, metav1.GetOptions{})
		return apierrors.IsNotFound(err) || (err == nil && live.UID != node.uid), nil
	})
	return err == nil
}

// rest is what is left of an interval that began earlier.
func rest(interval config.Interval, began time.Time) config.Interval {
	interval.Timeout -= time.Since(began)
	return interval
}
