package adoption

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aftermath-e2e/aftermath/internal/kube"
	"github.com/aftermath-e2e/aftermath/internal/poll"
)

// catchUpLimit is how far a watch may be behind the API.
const catchUpLimit = time.Minute

// history records every owner and deletion that Machines and Secrets go through.
// Other controllers undo some wrong moves within a second, so looks would miss them.
type history struct {
	machines, secrets *kube.Watch

	mutex sync.Mutex
	seen  []Object
}

// watchHistory records until ctx ends.
func (c *cluster) watchHistory(ctx context.Context) (*history, error) {
	h := &history{}
	follow := func(kind string, empty client.ObjectList, selection client.ListOption) (*kube.Watch, error) {
		selected := func(options metav1.ListOptions) []client.ListOption {
			return []client.ListOption{selection, &client.ListOptions{Namespace: c.namespace, Limit: options.Limit, Continue: options.Continue, Raw: &options}}
		}
		return kube.StartWatch(ctx, kind+"s", func(ctx context.Context, options metav1.ListOptions) (client.ObjectList, error) {
			list := empty.DeepCopyObject().(client.ObjectList)
			return list, c.api.List(ctx, list, selected(options)...)
		}, func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return c.api.Watch(ctx, empty, selected(options)...)
		}, func(object metav1.Object, deleted bool) { h.record(objectOf(kind, object), deleted) })
	}
	var machinesErr, secretsErr error
	h.machines, machinesErr = follow(machineKind, &clusterv1.MachineList{}, controlPlaneMachines)
	h.secrets, secretsErr = follow(secretKind, &corev1.SecretList{}, c.members())
	return h, errors.Join(machinesErr, secretsErr)
}

func (h *history) record(object Object, gone bool) {
	object.Deleted = object.Deleted || gone
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if !slices.Contains(h.seen, object) {
		h.seen = append(h.seen, object)
	}
}

// read gives all that has happened so far, or an error.
func (h *history) read(ctx context.Context) ([]Object, error) {
	err := errors.Join(h.machines.CatchUp(ctx, catchUpLimit, ""), h.secrets.CatchUp(ctx, catchUpLimit, ""))
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return slices.Clone(h.seen), err
}

func (h *history) awaitFirstTaken(ctx context.Context, limit time.Duration) error {
	return poll.For(ctx, poll.Interval{Timeout: limit, Poll: 5 * time.Millisecond}, "an adoption to disturb", func(context.Context) (string, error) {
		h.mutex.Lock()
		defer h.mutex.Unlock()
		if slices.ContainsFunc(h.seen, func(object Object) bool { return object.Controller.Kind == controlPlaneKind }) {
			return "", nil
		}
		return "the KubeadmControlPlane took no Secret or Machine", errors.Join(h.machines.Err(), h.secrets.Err())
	})
}
