package kindcluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/poll"
	"github.com/aftermath-e2e/aftermath/internal/provider/kind/docker"
)

// Owned lists the names of the clusters that were created under an owner, whole or not.
func Owned(ctx context.Context, owner string) ([]string, error) {
	return docker.List(ctx, "network", "ls", "--filter", "label="+ownerLabel+"="+owner, "--format", "{{.Name}}")
}

// Remove takes away the cluster's containers, volumes, images, networks and
// files, however far Make got.
func (c *Cluster) Remove(ctx context.Context) error {
	// The engine finishes what an interrupted command asked of it, so objects may
	// still appear, or be in the middle of going. It is done when a look finds none.
	err := poll.For(ctx, poll.Interval{Timeout: 2 * time.Minute, Poll: 200 * time.Millisecond}, "its objects to go", func(ctx context.Context) (string, error) {
		found, err := c.removeObjects(ctx)
		if !found {
			return "", err
		}
		return poll.Obstacle(cmp.Or(err, errors.New("some were still there")))
	})
	if err != nil {
		return fmt.Errorf("removing the kind cluster %s: %w; \"aftermath down\" tries again", c.name, err)
	}
	return os.RemoveAll(c.dir)
}

func (c *Cluster) removeObjects(ctx context.Context) (found bool, err error) {
	ours := "label=" + clusterLabel + "=" + c.name
	for _, objects := range []struct{ list, remove []string }{
		// kind's nodes have the label from their image.
		{[]string{"ps", "--all", "--quiet", "--filter", ours}, []string{"rm", "--force", "--volumes"}},
		{[]string{"images", "--format", "{{.Repository}}:{{.Tag}}", c.imageRepository()}, []string{"rmi"}},
		{[]string{"network", "ls", "--quiet", "--filter", ours}, []string{"network", "rm"}},
	} {
		names, err := docker.List(ctx, objects.list...)
		if err != nil {
			return false, err
		}
		if len(names) > 0 {
			found = true
			if _, err := docker.Run(ctx, slices.Concat(objects.remove, names)...); err != nil {
				return true, err
			}
		}
	}
	return found, nil
}

// RemoveRun takes away the machines that this run added, and leaves the cluster.
func (c *Cluster) RemoveRun(ctx context.Context) error {
	if err := c.removeTrials(ctx); err != nil {
		return err
	}
	selector := proxy.RunLabel + "=" + c.options.RunID
	ids, err := docker.List(ctx, "ps", "--all", "--quiet", "--filter", "label="+kindClusterLabel+"="+c.name, "--filter", "label="+selector)
	if err != nil {
		return err
	}
	if err := removeContainers(ctx, ids...); err != nil {
		return err
	}
	client, err := c.client()
	if err != nil {
		return err
	}
	nodes, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return fmt.Errorf("listing the run's nodes: %w", err)
	}
	var names []string
	for _, node := range nodes.Items {
		names = append(names, node.Name)
	}
	return c.forgetNodes(ctx, names)
}

func removeContainers(ctx context.Context, names ...string) error {
	if len(names) == 0 {
		return nil
	}
	_, err := docker.Run(ctx, append([]string{"rm", "--force", "--volumes"}, names...)...)
	return err
}

// forgetNodes deletes the Nodes of machines that are gone, and the pods bound to them.
func (c *Cluster) forgetNodes(ctx context.Context, names []string) error {
	client, err := c.client()
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := client.CoreV1().Nodes().Delete(ctx, name, metav1.DeleteOptions{}); ctrlclient.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting the Node %s: %w", name, err)
		}
		pods, err := client.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("spec.nodeName", name).String()})
		if err != nil {
			return fmt.Errorf("listing the pods of %s: %w", name, err)
		}
		for _, pod := range pods.Items {
			options := metav1.NewDeleteOptions(0)
			// A StatefulSet's pod may be back under its name, on another node.
			options.Preconditions = metav1.NewUIDPreconditions(string(pod.UID))
			err := client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *options)
			if ctrlclient.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) {
				return fmt.Errorf("deleting the pod %s/%s: %w", pod.Namespace, pod.Name, err)
			}
		}
	}
	return nil
}
