package history

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
)

// Recorder follows a cluster with watches. Unlike an informer it never fills a
// gap by listing again: a lost event could be the one that fails the subject.
type Recorder struct {
	client    kubernetes.Interface
	namespace string

	mutex  sync.Mutex
	record Record
	err    error
}

// Start records all Nodes, the namespace's pods and kubelets' certificate
// requests until the context ends.
func Start(ctx context.Context, client kubernetes.Interface, namespace string) (*Recorder, error) {
	r := &Recorder{client: client, namespace: namespace}
	core, requests := client.CoreV1(), client.CertificatesV1().CertificateSigningRequests()
	return r, errors.Join(
		follow(ctx, r, "Nodes", core.Nodes().List, core.Nodes().Watch),
		follow(ctx, r, "pods", core.Pods(namespace).List, core.Pods(namespace).Watch),
		follow(ctx, r, "certificate requests", requests.List, requests.Watch),
	)
}

type list interface {
	runtime.Object
	GetResourceVersion() string
}

func follow[L list](ctx context.Context, r *Recorder, what string,
	listAll func(context.Context, metav1.ListOptions) (L, error), open cache.WatchFuncWithContext,
) error {
	initial, err := listAll(ctx, metav1.ListOptions{})
	if err == nil {
		err = meta.EachListItem(initial, func(object runtime.Object) error {
			r.see(object, false)
			return nil
		})
	}
	if err != nil {
		return fmt.Errorf("listing %s: %w", what, err)
	}
	events, err := watchtools.NewRetryWatcherWithContext(ctx, initial.GetResourceVersion(), &cache.ListWatch{WatchFuncWithContext: open})
	if err != nil {
		return fmt.Errorf("watching %s: %w", what, err)
	}
	go func() {
		cause := errors.New("it was closed")
		for event := range events.ResultChan() {
			if event.Type == watch.Error {
				cause = apierrors.FromObject(event.Object)
				continue
			}
			r.see(event.Object, event.Type == watch.Deleted)
		}
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.err = fmt.Errorf("the watch on %s ended: %w", what, cause)
	}()
	return nil
}

func (r *Recorder) see(object runtime.Object, deleted bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	switch object := object.(type) {
	case *corev1.Node:
		node := entryFor(&r.record.Nodes, object)
		node.see(object, deleted)
		node.update(object)
	case *corev1.Pod:
		pod := entryFor(&r.record.Pods, object)
		pod.see(object, deleted)
		pod.update(object)
	case *certificatesv1.CertificateSigningRequest:
		request := entryFor(&r.record.Requests, object)
		request.see(object, deleted)
		request.update(object)
	}
}

func entryFor[E entry](entries *[]E, object metav1.Object) *E {
	i := slices.IndexFunc(*entries, func(e E) bool { return e.object().UID == object.GetUID() })
	if i < 0 {
		i, *entries = len(*entries), append(*entries, *new(E))
	}
	return &(*entries)[i]
}

func (o *Object) see(object metav1.Object, deleted bool) {
	if o.UID == "" {
		o.Name, o.UID, o.Seen = object.GetName(), object.GetUID(), time.Now()
	}
	o.Deleting = o.Deleting || object.GetDeletionTimestamp() != nil
	if deleted {
		o.Went = time.Now()
	}
}

// Record returns what has been seen of the pods and of the nodes with these
// names. An error means that it may be incomplete.
func (r *Recorder) Record(names ...string) (Record, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return Record{
		Nodes:    where(r.record.Nodes, func(n Node) bool { return slices.Contains(names, n.Name) }),
		Pods:     slices.Clone(r.record.Pods),
		Requests: where(r.record.Requests, func(q Request) bool { return slices.Contains(names, q.Node) }),
	}, r.err
}

// CatchUp waits until the watches have delivered every deletion that came
// before the call. Without it, a stalled watch would look like a quiet cluster.
func (r *Recorder) CatchUp(ctx context.Context, limit time.Duration, names ...string) error {
	known, err := r.Record(names...)
	if err != nil {
		return err
	}
	var live []metav1.ObjectMeta
	pods, err := r.client.CoreV1().Pods(r.namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("listing pods: %w", err)
	}
	for _, pod := range pods.Items {
		live = append(live, pod.ObjectMeta)
	}
	for _, name := range slices.Compact(slices.Clone(names)) {
		node, err := r.client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		if err == nil {
			live = append(live, node.ObjectMeta)
		} else if !apierrors.IsNotFound(err) {
			return fmt.Errorf("reading Node %s: %w", name, err)
		}
	}

	const pause = 10 * time.Millisecond
	for deadline := time.Now().Add(limit); ctx.Err() == nil; time.Sleep(pause) {
		now, err := r.Record(names...)
		if err != nil || caughtUp(known.objects(), now.objects(), live) {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("the watches are more than %s behind the API", limit)
		}
	}
	return context.Cause(ctx)
}

func (r Record) objects() []Object {
	var objects []Object
	for _, node := range r.Nodes {
		objects = append(objects, node.Object)
	}
	for _, pod := range r.Pods {
		objects = append(objects, pod.Object)
	}
	return objects
}

// caughtUp compares the record with a listing. Only an object that was known
// before the listing can be missed in it.
func caughtUp(known, now []Object, live []metav1.ObjectMeta) bool {
	for _, listed := range live {
		if seen, ok := find(now, listed.UID); !ok || listed.DeletionTimestamp != nil && !seen.Deleting {
			return false
		}
	}
	return !slices.ContainsFunc(known, func(o Object) bool {
		seen, _ := find(now, o.UID)
		return !seen.Gone() && !slices.ContainsFunc(live, func(listed metav1.ObjectMeta) bool { return listed.UID == o.UID })
	})
}
