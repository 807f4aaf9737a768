package addon

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
)

const (
	// listsAtOnce is high because each list may wait a moment for the API server's cache.
	listsAtOnce = 32
	// listLimit bounds the list of a kind whose server or conversion webhook is gone.
	listLimit = 20 * time.Second
)

// unlisted are Events, and what is not stored but worked out when asked for.
var unlisted = []string{"events", "events.events.k8s.io", "componentstatuses"}

// lister reads every object of every resource that discovery knows. It reads
// metadata first, and whole objects only of the resources in which some have changed.
type lister struct {
	discovery discovery.DiscoveryInterface
	metadata  metadata.Interface
	dynamic   dynamic.Interface
	// ownGroups are those of the first list. A failure in another group is the add-on's doing.
	ownGroups map[string]bool
	last      objects
}

func newLister(config *rest.Config) (*lister, error) {
	discoveryClient, discoveryErr := discovery.NewDiscoveryClientForConfig(config)
	metadataClient, metadataErr := metadata.NewForConfig(config)
	dynamicClient, dynamicErr := dynamic.NewForConfig(config)
	return &lister{discovery: discoveryClient, metadata: metadataClient, dynamic: dynamicClient}, errors.Join(discoveryErr, metadataErr, dynamicErr)
}

func (l *lister) list(ctx context.Context) (objects, error) {
	now := objects{byUID: map[types.UID]*object{}, namespaced: map[schema.GroupKind]bool{}, unreadable: map[string]string{}}
	var mutex sync.Mutex
	failed := func(group, what string, err error) error {
		if l.ownGroups == nil || l.ownGroups[group] || ctx.Err() != nil {
			return fmt.Errorf("listing %s: %w", what, err)
		}
		now.unreadable[what] = err.Error()
		return nil
	}

	served, err := l.discovery.ServerPreferredResources()
	if partial, ok := errors.AsType[*discovery.ErrGroupDiscoveryFailed](err); ok {
		err = nil
		for version, cause := range partial.Groups {
			err = errors.Join(err, failed(version.Group, version.String(), cause))
		}
	}
	if err != nil {
		return objects{}, fmt.Errorf("discovering the API: %w", err)
	}

	var lists errgroup.Group
	lists.SetLimit(listsAtOnce)
	for _, group := range served {
		version, _ := schema.ParseGroupVersion(group.GroupVersion) // Discovery has just written it.
		for _, served := range group.APIResources {
			resource := version.WithResource(served.Name)
			now.namespaced[version.WithKind(served.Kind).GroupKind()] = served.Namespaced
			if !slices.Contains(served.Verbs, "list") || strings.Contains(served.Name, "/") || slices.Contains(unlisted, resource.GroupResource().String()) {
				continue
			}
			lists.Go(func() error {
				found, err := l.listResource(ctx, resource)
				mutex.Lock()
				defer mutex.Unlock()
				for _, o := range found {
					now.byUID[o.GetUID()] = o
				}
				// Its definition may just have gone.
				if err != nil && !apierrors.IsNotFound(err) {
					return failed(version.Group, resource.GroupResource().String(), err)
				}
				return nil
			})
		}
	}
	if err := lists.Wait(); err != nil {
		return objects{}, err
	}
	if l.ownGroups == nil {
		l.ownGroups = map[string]bool{}
		for kind := range now.namespaced {
			l.ownGroups[kind.Group] = true
		}
	}
	l.last = now
	return now, nil
}

func (l *lister) listResource(ctx context.Context, resource schema.GroupVersionResource) ([]*object, error) {
	if !l.ownGroups[resource.Group] && l.ownGroups != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, listLimit)
		defer cancel()
	}
	summaries, err := l.metadata.Resource(resource).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	var found []*object
	for _, summary := range summaries.Items {
		// One with no UID, such as a pod's metrics, is not stored.
		if known := l.last.byUID[summary.UID]; known != nil && known.GetResourceVersion() == summary.ResourceVersion {
			found = append(found, known)
		} else if summary.UID != "" {
			return l.readResource(ctx, resource)
		}
	}
	return found, nil
}

func (l *lister) readResource(ctx context.Context, resource schema.GroupVersionResource) ([]*object, error) {
	list, err := l.dynamic.Resource(resource).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	found := make([]*object, len(list.Items))
	for i := range list.Items {
		found[i] = &object{Unstructured: &list.Items[i], resource: resource}
	}
	return found, nil
}
