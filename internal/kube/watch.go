package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/aftermath-e2e/aftermath/internal/poll"
)

// pageSize bounds what one request costs the API server, and what is held at once.
const pageSize = 500

// Lister is the List method of a typed client.
type Lister[L runtime.Object] = func(context.Context, metav1.ListOptions) (L, error)

// Each lists in pages. It returns the list's resource version, which client-go's
// pager keeps to itself.
func Each[L runtime.Object, T metav1.Object](ctx context.Context, list Lister[L], options metav1.ListOptions, visit func(T)) (string, error) {
	for options.Limit = pageSize; ; {
		page, err := list(ctx, options)
		if err != nil {
			return "", err
		}
		listMeta, metaErr := meta.ListAccessor(page)
		if err := cmp.Or(metaErr, meta.EachListItem(page, func(item runtime.Object) error { visit(item.(T)); return nil })); err != nil {
			return "", err
		}
		if options.Continue = listMeta.GetContinue(); options.Continue == "" {
			return listMeta.GetResourceVersion(), nil
		}
	}
}

// Watch follows one kind of object. Unlike an informer it never fills a gap by
// listing again: a lost event could be the one that fails the subject.
type Watch struct {
	// Running ends, with the cause, once changes may have been missed.
	Running context.Context

	what string
	each func(context.Context, metav1.ListOptions, func(metav1.Object)) (string, error)

	mutex     sync.Mutex
	delivered map[types.UID]delivery
}

// delivery is the last event about an object.
type delivery struct {
	name, version string
	deleted       bool
}

// StartWatch gives see each object that there is, and then each change until ctx ends.
func StartWatch[L runtime.Object, T metav1.Object](
	ctx context.Context, what string, list Lister[L], open cache.WatchFuncWithContext, see func(object T, deleted bool),
) (*Watch, error) {
	w := &Watch{what: what, delivered: map[types.UID]delivery{}}
	w.each = func(ctx context.Context, options metav1.ListOptions, visit func(metav1.Object)) (string, error) {
		return Each(ctx, list, options, visit)
	}
	deliver := func(object metav1.Object, deleted bool) {
		see(object.(T), deleted)
		w.mutex.Lock()
		defer w.mutex.Unlock()
		w.delivered[object.GetUID()] = delivery{object.GetName(), object.GetResourceVersion(), deleted}
	}
	version, err := w.each(ctx, metav1.ListOptions{}, func(object metav1.Object) { deliver(object, false) })
	if err != nil {
		return nil, fmt.Errorf("listing %s: %w", what, err)
	}
	events, err := watchtools.NewRetryWatcherWithContext(ctx, version, &cache.ListWatch{WatchFuncWithContext: open})
	if err != nil {
		return nil, fmt.Errorf("watching %s: %w", what, err)
	}
	running, end := context.WithCancelCause(ctx)
	w.Running = running
	go func() {
		for event := range events.ResultChan() {
			if event.Type == watch.Error {
				end(fmt.Errorf("the watch on %s ended: %w", what, apierrors.FromObject(event.Object)))
			} else {
				deliver(event.Object.(metav1.Object), event.Type == watch.Deleted)
			}
		}
		end(fmt.Errorf("the watch on %s was closed", what))
	}()
	return w, nil
}

// Err is not nil once changes may have been missed.
func (w *Watch) Err() error { return context.Cause(w.Running) }

// CatchUp waits until the watch has delivered what a new list shows: of the object
// with the name, or of all if that is empty. Without it, a stalled watch would
// look like a quiet cluster.
func (w *Watch) CatchUp(ctx context.Context, limit time.Duration, name string) error {
	// What was known before the list, and is not in it, has been deleted.
	due := map[types.UID]delivery{}
	w.mutex.Lock()
	for uid, last := range w.delivered {
		if name == "" || name == last.name {
			due[uid] = delivery{name: last.name, deleted: true}
		}
	}
	w.mutex.Unlock()
	var options metav1.ListOptions
	if name != "" {
		options.FieldSelector = "metadata.name=" + name
	}
	if _, err := w.each(ctx, options, func(object metav1.Object) {
		due[object.GetUID()] = delivery{name: object.GetName(), version: object.GetResourceVersion()}
	}); err != nil {
		return fmt.Errorf("listing %s: %w", w.what, err)
	}

	err := poll.For(ctx, poll.Interval{Timeout: limit, Poll: 10 * time.Millisecond}, "the watch on "+w.what, func(context.Context) (string, error) {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		for uid, wanted := range due {
			if last, known := w.delivered[uid]; !known || !last.covers(wanted) {
				return "it is behind the API on " + wanted.name, w.Err()
			}
		}
		return "", w.Err()
	})
	// A caller must not take this for the end of the time that it gave the subject.
	if errors.Is(err, poll.ErrTimeUp) {
		return errors.New(err.Error())
	}
	return err
}

func (d delivery) covers(wanted delivery) bool {
	if d.deleted || wanted.deleted {
		return d.deleted
	}
	order, err := resourceversion.CompareResourceVersion(d.version, wanted.version)
	return d.version == wanted.version || err == nil && order > 0
}
