package adoption

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// history records every owner and deletion that Machines and Secrets go through.
// Other controllers undo some wrong moves within a second, so looks would miss them.
type history struct {
	// firstTaken is closed when a KCP first controls one of them.
	firstTaken chan struct{}
	markTaken  func()

	mutex sync.Mutex
	seen  []Object
	err   error
}

// watchHistory records until ctx ends.
func (c *cluster) watchHistory(ctx context.Context) (*history, error) {
	h := &history{firstTaken: make(chan struct{})}
	h.markTaken = sync.OnceFunc(func() { close(h.firstTaken) })
	namespace := client.InNamespace(c.namespace)
	return h, errors.Join(
		h.follow(ctx, c.api, machineKind, &clusterv1.MachineList{}, namespace, controlPlaneMachines),
		h.follow(ctx, c.api, secretKind, &corev1.SecretList{}, namespace, c.members()),
	)
}

func (h *history) follow(ctx context.Context, api client.WithWatch, kind string, list client.ObjectList, selection ...client.ListOption) error {
	if err := api.List(ctx, list, selection...); err != nil {
		return err
	}
	watcher, err := watchtools.NewRetryWatcherWithContext(ctx, list.GetResourceVersion(), &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return api.Watch(ctx, list, append([]client.ListOption{&client.ListOptions{Raw: &options}}, selection...)...)
		},
	})
	if err != nil {
		return err
	}
	go func() {
		cause := errors.New("it was closed")
		for event := range watcher.ResultChan() {
			if object, ok := event.Object.(metav1.Object); ok {
				h.record(objectOf(kind, object), event.Type == watch.Deleted)
			} else {
				cause = apierrors.FromObject(event.Object)
			}
		}
		h.mutex.Lock()
		defer h.mutex.Unlock()
		h.err = fmt.Errorf("the watch on %ss ended: %w", kind, cause)
	}()
	return nil
}

func (h *history) record(object Object, gone bool) {
	object.Deleted = object.Deleted || gone
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if !slices.Contains(h.seen, object) {
		h.seen = append(h.seen, object)
	}
	if object.Controller.Kind == controlPlaneKind {
		h.markTaken()
	}
}

// read gives an error if the record may have a gap.
func (h *history) read() ([]Object, error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return slices.Clone(h.seen), h.err
}
