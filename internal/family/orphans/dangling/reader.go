package dangling

import (
	"context"
	"encoding/json"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/aftermath-e2e/aftermath/internal/kube"
)

const (
	// listsAtOnce bounds both the load on the API server and the pages that are held.
	listsAtOnce = 8
	// definitionsPerPage is small because one CRD can be a megabyte.
	definitionsPerPage = 20
)

// reader lists objects.
type reader struct {
	discovery *discovery.DiscoveryClient
	metadata  metadata.Interface
	// clock is the server's, in Unix seconds, as of its last answer.
	clock atomic.Int64
}

func newReader(config *rest.Config, answer time.Duration) (*reader, error) {
	r := &reader{}
	r.clock.Store(time.Now().Unix())
	config = kube.Impatient(config, answer)
	config.QPS = -1
	config.Wrap(kube.OnResponse(func(response *http.Response) {
		if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
			r.clock.Store(date.Unix())
		}
	}))
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	if r.discovery, err = discovery.NewDiscoveryClientForConfigAndClient(config, client); err != nil {
		return nil, err
	}
	r.metadata, err = metadata.NewForConfigAndClient(config, client)
	return r, err
}

// now is by the clock that stamps deletions.
func (r *reader) now() time.Time { return time.Unix(r.clock.Load(), 0) }

// place selects objects. An empty part selects all.
type place struct{ namespace, name string }

// list visits the objects of a type in a place, a page at a time.
func (r *reader) list(ctx context.Context, resource kube.Resource, at place, visit func(*object)) (err error) {
	var options metav1.ListOptions
	if at.name != "" {
		options.FieldSelector = fields.OneTermEqualSelector("metadata.name", at.name).String()
	}
	if !resource.Namespaced {
		at.namespace = ""
	}
	if needsBody[resource.GroupKind()] {
		_, err = kube.Each(ctx, r.bodies(resource, at.namespace), options, visit)
	} else {
		_, err = kube.Each(ctx, r.metadata.Resource(resource.GroupVersionResource).Namespace(at.namespace).List, options,
			func(partial *metav1.PartialObjectMetadata) { visit(&object{PartialObjectMetadata: *partial}) })
	}
	return err
}

type objectList struct {
	metav1.List
	Items []object `json:"items"`
}

func (r *reader) bodies(resource kube.Resource, namespace string) kube.Lister[*objectList] {
	return func(ctx context.Context, options metav1.ListOptions) (*objectList, error) {
		if resource.GroupKind() == definitionKind {
			options.Limit = definitionsPerPage
		}
		root := "/apis"
		if resource.Group == "" {
			root = "/api"
		}
		request := r.discovery.RESTClient().Get().AbsPath(root, resource.Group, resource.Version).
			NamespaceIfScoped(namespace, namespace != "").Resource(resource.Resource).SetHeader("Accept", "application/json").
			Param("limit", strconv.FormatInt(options.Limit, 10)).Param("continue", options.Continue).Param("fieldSelector", options.FieldSelector)
		answer := request.Do(ctx)
		if err := answer.Error(); err != nil {
			return nil, err
		}
		body, _ := answer.Raw() // Error has the same, with the server's own words.
		var page objectList
		return &page, json.Unmarshal(body, &page)
	}
}

// inParallel does a few at a time.
func inParallel[T any](all []T, do func(T)) {
	var group errgroup.Group
	group.SetLimit(listsAtOnce)
	for _, one := range all {
		group.Go(func() error { do(one); return nil })
	}
	_ = group.Wait() // None fails.
}
