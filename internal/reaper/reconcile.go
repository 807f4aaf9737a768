package reaper

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	nodeutil "k8s.io/kubernetes/pkg/util/node"
)

// fate is what became of the instance that registered a Node.
type fate string

const (
	alive    fate = "its instance is alive"
	replaced fate = "another instance has its name"
	gone     fate = "its instance is gone"
)

// reconcile brings one name up to date. It decides on live objects only: a
// cached Node may be the one that the last pass deleted.
func (r *Reaper) reconcile(ctx context.Context, name string) error {
	requests, err := r.approvable(ctx, name)
	if err != nil {
		return err
	}
	node, err := r.liveNode(ctx, name)
	if err != nil {
		return err
	}
	if node != nil {
		r.unfinished.Delete(name)
	}

	switch {
	case len(requests) > 0:
		if err := r.makeWay(ctx, name, node); err != nil {
			return err
		}
		return r.approve(ctx, name, requests)
	case node == nil:
		return r.finish(ctx, name)
	case recordedID(node) == "":
		return r.record(ctx, node)
	case !nodeutil.IsNodeReady(node):
		return r.retire(ctx, node)
	}
	return nil
}

// makeWay removes what the kubelet that asks for a certificate must not inherit.
func (r *Reaper) makeWay(ctx context.Context, name string, node *corev1.Node) error {
	if node == nil {
		return r.clearPods(ctx, name)
	}
	if recordedID(node) == "" {
		r.enqueue(name) // The next pass records it.
		return nil
	}
	fate, err := r.fateOf(ctx, node)
	if err != nil {
		return err
	}
	if fate == alive {
		if !nodeutil.IsNodeReady(node) {
			r.queue.AddAfter(name, r.RetryInterval)
		}
		return nil
	}
	return r.reap(ctx, node, fate)
}

// retire removes a Node that is not Ready, once its instance is gone. A replaced
// one waits for the certificate request: if the new kubelet already has
// credentials, it has taken the Node over and would not register again.
func (r *Reaper) retire(ctx context.Context, node *corev1.Node) error {
	fate, err := r.fateOf(ctx, node)
	if err != nil {
		return err
	}
	if fate != gone {
		r.queue.AddAfter(node.Name, r.RetryInterval)
		return nil
	}
	return r.reap(ctx, node, fate)
}

// finish clears the pods that an interrupted retire left bound to an absent Node.
func (r *Reaper) finish(ctx context.Context, name string) error {
	if _, ours := r.unfinished.Load(name); !ours {
		pods, err := r.boundPods(ctx, name)
		if err != nil || len(pods) == 0 {
			return err
		}
		if _, err := r.Instances.Lookup(ctx, name, ""); !errors.Is(err, ErrInstanceGone) {
			return err
		}
	}
	return r.clearPods(ctx, name)
}

func (r *Reaper) fateOf(ctx context.Context, node *corev1.Node) (fate, error) {
	live, err := r.Instances.Lookup(ctx, node.Name, node.Spec.ProviderID)
	if errors.Is(err, ErrInstanceGone) {
		return gone, nil
	}
	if err != nil {
		return "", err
	}
	if live != recordedID(node) {
		return replaced, nil
	}
	return alive, nil
}

// reap deletes the Node first, so that no pod is scheduled to it meanwhile.
func (r *Reaper) reap(ctx context.Context, node *corev1.Node, why fate) error {
	r.Log.Info("deleting the Node", "node", node.Name, "uid", node.UID, "instance", recordedID(node), "reason", why)
	r.unfinished.Store(node.Name, struct{}{})
	sameNode := metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(node.UID))}
	if err := r.Client.CoreV1().Nodes().Delete(ctx, node.Name, sameNode); err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("deleting the Node: %w", err)
	}
	return r.clearPods(ctx, node.Name)
}

func (r *Reaper) record(ctx context.Context, node *corev1.Node) error {
	id, err := r.Instances.Lookup(ctx, node.Name, node.Spec.ProviderID)
	if errors.Is(err, ErrInstanceGone) {
		// Nothing to record yet, and without a record nothing is deleted.
		r.queue.AddAfter(node.Name, r.RetryInterval)
		return nil
	}
	if err != nil {
		return err
	}
	patch, err := patchFor(node.UID, map[string]string{InstanceIDAnnotation: id}, nil)
	if err != nil {
		return err
	}
	if _, err := r.Client.CoreV1().Nodes().Patch(ctx, node.Name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
		return fmt.Errorf("recording the instance ID: %w", err)
	}
	r.Log.Info("recorded the instance ID", "node", node.Name, "instance", id)
	if !nodeutil.IsNodeReady(node) {
		r.queue.AddAfter(node.Name, r.RetryInterval)
	}
	return nil
}

// liveNode returns nil if there is no Node of that name.
func (r *Reaper) liveNode(ctx context.Context, name string) (*corev1.Node, error) {
	node, err := r.Client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading the Node: %w", err)
	}
	return node, nil
}

func recordedID(node *corev1.Node) string { return node.Annotations[InstanceIDAnnotation] }
