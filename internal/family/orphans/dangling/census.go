package dangling

import (
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/kube"
)

// maxSuspects bounds the memory for a cluster in which everything dangles. No
// type may have more than half, so that one cannot hide the others.
const maxSuspects = 20_000

// digest stands for a target, so that the census holds eight bytes of each object.
type digest uint64

// census lists every type once to learn what exists and what is referred to, and
// the types that have loose ends again, to learn whose those are.
type census struct {
	api    *reader
	served kube.Served
	runID  string
	seed   maphash.Seed

	mutex   sync.Mutex
	present sets.Set[digest]
	// wanted has the targets of each type's links, and deleting the types with a deletion that waits.
	wanted    map[kube.Resource]sets.Set[digest]
	deleting  sets.Set[kube.Resource]
	listed    map[string]int
	tolerated []string
	// gaps says why a type, or a version of a group, was not seen in full.
	gaps map[string]error
}

func newCensus(api *reader, served kube.Served, runID string) *census {
	c := &census{
		api: api, served: served, runID: runID, seed: maphash.MakeSeed(),
		present: sets.New[digest](), wanted: map[kube.Resource]sets.Set[digest]{}, deleting: sets.New[kube.Resource](),
		listed: map[string]int{}, gaps: map[string]error{},
	}
	for version, err := range served.Unavailable {
		c.gaps[version.Version+"."+version.Group] = err
	}
	return c
}

func (c *census) digest(t target) digest { return digest(maphash.Comparable(c.seed, t.identity())) }

// types puts those that other objects hang on first, in case the time runs out.
// Events are left out: they are many, and expire by themselves.
func (c *census) types() []kube.Resource {
	var first, rest []kube.Resource
	for _, resource := range c.served.Resources {
		switch kind := resource.GroupKind(); {
		case !resource.Stored || kind == schema.GroupKind{Kind: "Event"} || kind == schema.GroupKind{Group: "events.k8s.io", Kind: "Event"}:
		case needsBody[kind] || linkedByName[kind]:
			first = append(first, resource)
		default:
			rest = append(rest, resource)
		}
	}
	return append(first, rest...)
}

// listAll calls visit with the mutex held, and reports whether it saw every object.
func (c *census) listAll(ctx context.Context, resource kube.Resource, visit func(*object)) bool {
	err := c.api.list(ctx, resource, place{}, func(o *object) {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		visit(o)
	})
	if err != nil && ctx.Err() != nil {
		err = timeUp(err)
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if err != nil {
		c.gaps[resource.String()] = err
	}
	return err == nil
}

func (c *census) count(ctx context.Context) {
	inParallel(c.types(), func(resource kube.Resource) {
		count, wanted := 0, sets.New[digest]()
		complete := c.listAll(ctx, resource, func(o *object) {
			count++
			for _, identity := range o.identities(resource.GroupKind()) {
				c.present.Insert(c.digest(identity))
			}
			for _, l := range o.links(c.api.now()) {
				if l.waits() {
					c.deleting.Insert(resource)
				} else {
					wanted.Insert(c.digest(l.target))
				}
			}
		})
		c.mutex.Lock()
		defer c.mutex.Unlock()
		if c.wanted[resource] = wanted; complete {
			c.listed[resource.String()] = count
		}
	})
}

func (c *census) suspects(ctx context.Context) []*suspect {
	var loose []kube.Resource
	for _, resource := range c.types() {
		maps.DeleteFunc(c.wanted[resource], func(d digest, _ sets.Empty) bool { return c.present.Has(d) })
		if len(c.wanted[resource]) > 0 || c.deleting.Has(resource) {
			loose = append(loose, resource)
		}
	}
	c.present = nil
	hidden := c.hiddenKinds()

	var suspects []*suspect
	inParallel(loose, func(resource kube.Resource) {
		count := 0
		c.listAll(ctx, resource, func(o *object) {
			switch links := c.looseLinks(resource, o, hidden); {
			case len(links) == 0:
			case count == maxSuspects/2 || len(suspects) == maxSuspects:
				c.gaps[resource.String()] = cmp.Or(c.gaps[resource.String()], fmt.Errorf("too many dangle, and only the first %d were judged", count))
			default:
				count++
				suspects = append(suspects, newSuspect(resource, o, links))
			}
		})
	})
	return suspects
}

func (c *census) looseLinks(resource kube.Resource, o *object, hidden func(schema.GroupKind) bool) []link {
	isRuns := resource.GroupKind() == namespaceKind && c.runID != "" && o.Labels[proxy.RunLabel] == c.runID
	return slices.DeleteFunc(o.links(c.api.now()), func(l link) bool {
		switch {
		case l.waits():
			return isRuns
		case !c.wanted[resource].Has(c.digest(l.target)) || hidden(l.target.kind):
			return true
		case o.isStock(l):
			c.tolerated = append(c.tolerated, fmt.Sprintf("%s %s; Kubernetes ships it so", title(resource.Kind, place{o.Namespace, o.Name}), l.flaw()))
			return true
		}
		return false
	})
}

// hiddenKinds tells the kinds of which an object may exist that the census did not see.
func (c *census) hiddenKinds() func(schema.GroupKind) bool {
	unread, unreadNames := map[schema.GroupKind]bool{}, sets.New[string]()
	for _, resource := range c.served.Resources {
		if unread[resource.GroupKind()] = c.gaps[resource.String()] != nil; unread[resource.GroupKind()] {
			unreadNames.Insert(strings.ToLower(resource.Kind))
		}
	}
	return func(kind schema.GroupKind) bool {
		if hidden, served := unread[kind]; served {
			return hidden
		}
		// An old reference may name the group that a kind has left.
		return unavailable(c.served, kind.Group) != nil || unreadNames.Has(strings.ToLower(kind.Kind))
	}
}

func unavailable(served kube.Served, group string) error {
	for version, err := range served.Unavailable {
		if version.Group == group {
			return err
		}
	}
	return nil
}

// forgetRemovedTypes closes the gaps of CRDs that were deleted during the census.
func (c *census) forgetRemovedTypes(ctx context.Context) {
	if !slices.ContainsFunc(slices.Collect(maps.Values(c.gaps)), apierrors.IsNotFound) {
		return
	}
	now, err := kube.Discover(ctx, c.api.discovery)
	if err != nil {
		return // The gaps stay.
	}
	for _, resource := range c.served.Resources {
		stays := func(other kube.Resource) bool { return other.GroupResource() == resource.GroupResource() }
		if apierrors.IsNotFound(c.gaps[resource.String()]) && !slices.ContainsFunc(now.Resources, stays) && unavailable(now, resource.Group) == nil {
			delete(c.gaps, resource.String())
		}
	}
}
