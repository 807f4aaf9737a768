package dangling

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/internal/kube"
	"github.com/aftermath-e2e/aftermath/internal/poll"
)

const (
	// maxLooks keeps a watch from weighing on a production cluster.
	maxLooks = 10
	// maxByName is the number of objects beyond which one list of their whole type is cheaper.
	maxByName = 50
)

// suspect is an object with the links that have been loose at every look.
type suspect struct {
	resource kube.Resource
	place
	uid   types.UID
	links []link

	// deleted is the time of its deletion, and endsOnNode means that kubelet has yet to confirm that.
	deleted    time.Time
	endsOnNode bool
	// complaints are a Namespace's reasons for staying.
	complaints []string
	// doubt says why the last look at it failed.
	doubt *gap
}

// gap is a type that could not be read.
type gap struct {
	name string
	err  error
}

func newSuspect(resource kube.Resource, o *object, links []link) *suspect {
	s := &suspect{resource: resource, place: place{o.Namespace, o.Name}, uid: o.UID}
	s.update(o, links)
	return s
}

func (s *suspect) update(o *object, links []link) {
	s.links, s.endsOnNode, s.complaints = links, o.grace() > 0, nil
	if o.DeletionTimestamp != nil {
		s.deleted = o.DeletionTimestamp.Time
	}
	for _, condition := range o.Status.Conditions {
		if s.resource.GroupKind() == namespaceKind && condition.Status == string(corev1.ConditionTrue) {
			s.complaints = append(s.complaints, condition.Message)
		}
	}
}

// watch looks at the suspects again and again, and lets go of each that recovers.
type watch struct {
	api       *reader
	served    kube.Served
	began     time.Time
	suspects  []*suspect
	tolerated []string
}

func newWatch(api *reader, served kube.Served, suspects []*suspect) *watch {
	return &watch{api: api, served: served, began: api.now(), suspects: suspects}
}

func (w *watch) run(ctx context.Context, interval config.Interval) {
	interval.Poll = max(interval.Poll, interval.Timeout/maxLooks)
	err := poll.Until(ctx, interval, 0, func() (bool, error) {
		w.look(ctx)
		return len(w.suspects) == 0, nil
	})
	if poll.IgnoreTimeUp(err) != nil {
		for _, s := range w.suspects {
			s.doubt = &gap{s.resource.String(), timeUp(err)}
		}
	}
}

// look reads the targets first. An object that has its link both before and after
// that had it while the target was absent.
func (w *watch) look(ctx context.Context) {
	for _, step := range []func(context.Context){w.lookAtTargets, w.lookAtPods, w.lookAtSuspects} {
		step(ctx)
		w.suspects = slices.DeleteFunc(w.suspects, func(s *suspect) bool { return len(s.links) == 0 })
	}
}

// query is the places to read in each type.
type query map[kube.Resource]sets.Set[place]

func (q query) add(resource kube.Resource, at place) {
	if q[resource] == nil {
		q[resource] = sets.New[place]()
	}
	q[resource].Insert(at)
}

// read visits one object at a time, and maybe more than were asked for.
func (w *watch) read(ctx context.Context, q query, visit func(kube.Resource, *object)) map[kube.Resource]*gap {
	var mutex sync.Mutex
	failures := map[kube.Resource]*gap{}
	inParallel(slices.Collect(maps.Keys(q)), func(resource kube.Resource) {
		places := q[resource]
		if len(places) > maxByName {
			places = sets.New(place{})
		}
		for at := range places {
			if err := w.api.list(ctx, resource, at, func(o *object) {
				mutex.Lock()
				defer mutex.Unlock()
				visit(resource, o)
			}); err != nil {
				mutex.Lock()
				defer mutex.Unlock()
				failures[resource] = &gap{resource.String(), err}
				return
			}
		}
	})
	return failures
}

func (w *watch) typesByKind() map[schema.GroupKind]kube.Resource {
	resources := make(map[schema.GroupKind]kube.Resource, len(w.served.Resources))
	for _, resource := range w.served.Resources {
		resources[resource.GroupKind()] = resource
	}
	return resources
}

func (w *watch) lookAtTargets(ctx context.Context) {
	absent, kinds := sets.New[target](), sets.New[schema.GroupKind]()
	var targets []target
	for _, s := range w.suspects {
		for _, l := range s.links {
			if !l.waits() {
				targets = append(targets, l.target)
				absent.Insert(l.target.identity())
				kinds.Insert(l.target.kind)
			}
		}
	}
	// An owner's type may have come or gone since the last look.
	var undiscovered error
	if slices.ContainsFunc(kinds.UnsortedList(), func(kind schema.GroupKind) bool { return !linkedByName[kind] }) {
		var served kube.Served
		if served, undiscovered = kube.Discover(ctx, w.api.discovery); undiscovered == nil {
			w.served = served
		}
	}
	resources, q := w.typesByKind(), query{}
	for _, t := range targets {
		if resource, served := resources[t.kind]; served {
			q.add(resource, t.place)
		}
	}
	failures := w.read(ctx, q, func(resource kube.Resource, o *object) { absent.Delete(o.identities(resource.GroupKind())...) })

	for _, s := range w.suspects {
		s.doubt = nil
		s.links = slices.DeleteFunc(s.links, func(l link) bool { return !l.waits() && !absent.Has(l.target.identity()) })
		for _, l := range s.links {
			if resource, served := resources[l.target.kind]; served {
				s.doubt = cmp.Or(s.doubt, failures[resource])
			} else if err := cmp.Or(undiscovered, unavailable(w.served, l.target.kind.Group)); err != nil && !l.waits() {
				s.doubt = &gap{l.target.kind.String(), err}
			}
		}
	}
}

// lookAtPods lets go of a deletion that is younger than the grace period of a pod
// that it may be waiting for.
func (w *watch) lookAtPods(ctx context.Context) {
	pods, q := w.typesByKind()[podKind], query{}
	for _, s := range w.suspects {
		if slices.ContainsFunc(s.links, link.waitsForPods) {
			q.add(pods, place{namespace: s.podNamespace()})
		}
	}
	longest := map[string]time.Duration{}
	// Without the pods, the deletion is judged by the time alone.
	w.read(ctx, q, func(_ kube.Resource, pod *object) {
		longest[pod.Namespace], longest[""] = max(longest[pod.Namespace], pod.grace()), max(longest[""], pod.grace())
	})
	for _, s := range w.suspects {
		s.links = slices.DeleteFunc(s.links, func(l link) bool {
			grace := longest[s.podNamespace()]
			early := l.waitsForPods() && grace > 0 && s.deleted.Add(grace).After(w.began)
			if early {
				w.tolerated = append(w.tolerated, fmt.Sprintf("%s %s; a pod has %s to end", s.title(), l.flaw(), grace))
			}
			return early
		})
	}
}

// podNamespace is empty for an object whose pods could be anywhere.
func (s *suspect) podNamespace() string {
	if s.resource.GroupKind() == namespaceKind {
		return s.name
	}
	return s.namespace
}

func (w *watch) lookAtSuspects(ctx context.Context) {
	type address struct {
		resource kube.Resource
		place
	}
	q, missing := query{}, make(map[address]*suspect, len(w.suspects))
	for _, s := range w.suspects {
		q.add(s.resource, s.place)
		missing[address{s.resource, s.place}] = s
	}
	failures := w.read(ctx, q, func(resource kube.Resource, o *object) {
		at := address{resource, place{o.Namespace, o.Name}}
		if s := missing[at]; s != nil && s.uid == o.UID {
			delete(missing, at)
			s.update(o, slices.DeleteFunc(o.links(w.api.now()), func(l link) bool { return !slices.ContainsFunc(s.links, l.sameAs) }))
		}
	})
	for _, s := range missing {
		// NotFound means that its whole type has gone.
		if failure := failures[s.resource]; failure == nil || apierrors.IsNotFound(failure.err) {
			s.links = nil
		} else {
			s.doubt = cmp.Or(s.doubt, failure)
		}
	}
}
