package orphans

import (
	"context"
	"errors"
	"fmt"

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

// pageSize bounds what one request costs the API server, and what is held at once.
const pageSize = 500

// census is the API's view of pods: one paged list, and a watch from there on.
type census struct {
	known *knownPods
	// boundTo holds the names of the nodes that the listed pods are bound to.
	boundTo map[string]bool
	version string
}

func takeCensus(ctx context.Context, client kubernetes.Interface) (*census, error) {
	c := &census{known: newKnownPods(), boundTo: map[string]bool{}}
	var err error
	c.version, err = eachPage(ctx, client.CoreV1().Pods("").List, metav1.ListOptions{}, func(page *corev1.PodList) {
		for i := range page.Items {
			pod := &page.Items[i]
			c.known.add(string(pod.UID), pod.Annotations)
			if pod.Spec.NodeName != "" {
				c.boundTo[pod.Spec.NodeName] = true
			}
		}
	})
	if err != nil {
		return nil, fmt.Errorf("listing pods: %w", err)
	}
	return c, nil
}

// follow adds the pods that come after the list, until ctx ends. It returns why it stopped.
func (c *census) follow(ctx context.Context, client kubernetes.Interface) error {
	watcher, err := watchtools.NewRetryWatcherWithContext(ctx, c.version, &cache.ListWatch{WatchFuncWithContext: client.CoreV1().Pods("").Watch})
	if err != nil {
		return err
	}
	defer watcher.Stop()
	for event := range watcher.ResultChan() {
		if event.Type == watch.Error {
			return apierrors.FromObject(event.Object)
		}
		if pod, ok := event.Object.(*corev1.Pod); ok {
			c.known.add(string(pod.UID), pod.Annotations)
		}
	}
	return errors.New("the watch ended")
}

// eachPage lists in pages, and returns the list's resource version, which
// client-go's pager keeps to itself.
func eachPage[List runtime.Object](
	ctx context.Context, list func(context.Context, metav1.ListOptions) (List, error), options metav1.ListOptions, visit func(List),
) (string, error) {
	options.Limit = pageSize
	for {
		page, err := list(ctx, options)
		if err != nil {
			return "", err
		}
		visit(page)
		listMeta, err := meta.ListAccessor(page)
		if err != nil {
			return "", err
		}
		if options.Continue = listMeta.GetContinue(); options.Continue == "" {
			return listMeta.GetResourceVersion(), nil
		}
	}
}
