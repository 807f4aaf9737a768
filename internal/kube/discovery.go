package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
)

// Resource is a type of object that the API serves, in its preferred version.
type Resource struct {
	schema.GroupVersionResource
	Kind       string
	Namespaced bool
	// Stored is false for a view such as metrics, which cannot be both listed and deleted.
	Stored bool
}

// GroupKind names the type as an owner reference does.
func (r Resource) GroupKind() schema.GroupKind { return schema.GroupKind{Group: r.Group, Kind: r.Kind} }

// String names the type as kubectl and RBAC do.
func (r Resource) String() string { return r.GroupResource().String() }

// Served is what discovery shows.
type Served struct {
	Resources []Resource
	// Unavailable has the groups whose server does not answer.
	Unavailable map[schema.GroupVersion]error
}

// Discover asks what the API serves. A group that is unavailable is no error.
func Discover(ctx context.Context, client discovery.DiscoveryInterface) (Served, error) {
	var lists []*metav1.APIResourceList
	// Discovery takes no context, so it is left to the client's own timeout.
	answered := make(chan error, 1)
	go func() {
		var err error
		lists, err = discovery.ServerPreferredResources(client)
		answered <- err
	}()
	var err error
	select {
	case err = <-answered:
	case <-ctx.Done():
		err = context.Cause(ctx)
	}

	var served Served
	if partial, ok := errors.AsType[*discovery.ErrGroupDiscoveryFailed](err); ok {
		served.Unavailable = partial.Groups
	} else if err != nil {
		return Served{}, fmt.Errorf("asking the API what it serves: %w", err)
	}
	for _, list := range lists {
		version, err := schema.ParseGroupVersion(list.GroupVersion)
		if err != nil {
			return Served{}, fmt.Errorf("reading what the API serves: %w", err)
		}
		for _, resource := range list.APIResources {
			served.Resources = append(served.Resources, Resource{
				GroupVersionResource: version.WithResource(resource.Name), Kind: resource.Kind, Namespaced: resource.Namespaced,
				Stored: slices.Contains(resource.Verbs, "list") && slices.Contains(resource.Verbs, "delete"),
			})
		}
	}
	slices.SortFunc(served.Resources, func(a, b Resource) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Resource, b.Resource))
	})
	return served, nil
}
