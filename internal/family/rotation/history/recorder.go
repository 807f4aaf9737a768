package history

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/aftermath-e2e/aftermath/internal/kube"
)

// Recorder follows a cluster with watches.
type Recorder struct {
	nodes, pods, requests *kube.Watch

	mutex  sync.Mutex
	record Record
}

// Start records all Nodes, the namespace's pods and kubelets' certificate
// requests until the context ends.
func Start(ctx context.Context, client kubernetes.Interface, namespace string) (*Recorder, error) {
	r := &Recorder{}
	nodes, pods, requests := client.CoreV1().Nodes(), client.CoreV1().Pods(namespace), client.CertificatesV1().CertificateSigningRequests()
	var nodesErr, podsErr, requestsErr error
	r.nodes, nodesErr = kube.StartWatch(ctx, "Nodes", nodes.List, nodes.Watch, r.see)
	r.pods, podsErr = kube.StartWatch(ctx, "pods", pods.List, pods.Watch, r.see)
	r.requests, requestsErr = kube.StartWatch(ctx, "certificate requests", requests.List, requests.Watch, r.see)
	return r, errors.Join(nodesErr, podsErr, requestsErr)
}

func (r *Recorder) see(object metav1.Object, deleted bool) {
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
	return r.about(names...), errors.Join(r.nodes.Err(), r.pods.Err(), r.requests.Err())
}

func (r *Recorder) about(names ...string) Record {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return Record{
		Nodes:    where(r.record.Nodes, func(n Node) bool { return slices.Contains(names, n.Name) }),
		Pods:     slices.Clone(r.record.Pods),
		Requests: where(r.record.Requests, func(q Request) bool { return slices.Contains(names, q.Node) }),
	}
}

// CatchUp waits until the record has what the API now shows of the pods and of the named Nodes.
func (r *Recorder) CatchUp(ctx context.Context, limit time.Duration, names ...string) error {
	err := r.pods.CatchUp(ctx, limit, "")
	for _, name := range slices.Compact(slices.Clone(names)) {
		err = errors.Join(err, r.nodes.CatchUp(ctx, limit, name))
	}
	return err
}
