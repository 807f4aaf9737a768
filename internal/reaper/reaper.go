// Package reaper keeps a new machine from inheriting the Node and the pods of
// the one that it replaces. It takes the place of Kubernetes' approver of
// kubelet client certificates, because that request is the last moment at which
// the new kubelet cannot yet reach the API.
package reaper

import (
	"context"
	"fmt"
	"log/slog"
	"regexp"
	"sync"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certificatesinformers "k8s.io/client-go/informers/certificates/v1"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	nodeutil "k8s.io/kubernetes/pkg/util/node"
)

// InstanceIDAnnotation holds, on a Node, the ID of the instance that registered it.
const InstanceIDAnnotation = "aftermath-e2e.github.io/instance-id"

// ReadyMessage is logged once the reaper is at work.
const ReadyMessage = "watching Nodes and certificate requests"

const (
	workers    = 8
	firstRetry = 100 * time.Millisecond
	// passTimeout frees a worker from an API request that never returns.
	passTimeout = 5 * time.Minute
	byNodeName  = "node-name"
)

// Options configures a Reaper.
type Options struct {
	Client    kubernetes.Interface
	Instances Instances
	// NodeNames limits the reaper to the names that match. Nil means all.
	NodeNames *regexp.Regexp
	// RetryInterval is the longest pause after a failure, and the pause between
	// lookups for a Node that is not Ready.
	RetryInterval time.Duration
	Log           *slog.Logger
}

// Reaper works on one node name at a time, so that a name's deletions and
// approvals never interleave.
type Reaper struct {
	Options
	queue    workqueue.TypedRateLimitingInterface[string]
	nodes    cache.SharedIndexInformer
	requests cache.SharedIndexInformer
	// unfinished holds the names whose Node this process deleted, until their pods are gone too.
	unfinished sync.Map
}

// New returns a Reaper that is ready to Run.
func New(options Options) *Reaper {
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[string](firstRetry, options.RetryInterval)
	return &Reaper{
		Options: options,
		queue:   workqueue.NewTypedRateLimitingQueue(backoff),
		nodes:   coreinformers.NewNodeInformer(options.Client, 0, nil),
		requests: certificatesinformers.NewCertificateSigningRequestInformer(options.Client, 0,
			cache.Indexers{byNodeName: indexByNodeName}),
	}
}

// Run works until the context ends. It fails only at the start.
func (r *Reaper) Run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer r.queue.ShutDown()
	defer cancel()

	if err := r.checkAccess(ctx); err != nil {
		return err
	}
	if err := r.subscribe(); err != nil {
		return err
	}
	running.Go(func() { r.nodes.RunWithContext(ctx) })
	running.Go(func() { r.requests.RunWithContext(ctx) })
	if !cache.WaitForCacheSync(ctx.Done(), r.nodes.HasSynced, r.requests.HasSynced) {
		return nil
	}
	for range workers {
		running.Go(func() {
			for r.next(ctx) {
			}
		})
	}
	if err := r.enqueueStrandedPods(ctx); err != nil && ctx.Err() == nil {
		return err
	}
	r.Log.Info(ReadyMessage)
	<-ctx.Done()
	return nil
}

// checkAccess turns a wrong address or missing rights into an error. Informers
// would retry for ever.
func (r *Reaper) checkAccess(ctx context.Context) error {
	one := metav1.ListOptions{Limit: 1}
	if _, err := r.Client.CoreV1().Nodes().List(ctx, one); err != nil {
		return fmt.Errorf("listing Nodes: %w", err)
	}
	if _, err := r.Client.CertificatesV1().CertificateSigningRequests().List(ctx, one); err != nil {
		return fmt.Errorf("listing certificate requests: %w", err)
	}
	return nil
}

func (r *Reaper) subscribe() error {
	_, err := r.nodes.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: func(object any) {
			if node := object.(*corev1.Node); recordedID(node) == "" || !nodeutil.IsNodeReady(node) {
				r.enqueue(node.Name)
			}
		},
		// Most updates are heartbeats, and a lookup may be a call to a cloud.
		UpdateFunc: func(before, after any) {
			old, node := before.(*corev1.Node), after.(*corev1.Node)
			if old.UID != node.UID || recordedID(node) == "" || nodeutil.IsNodeReady(old) && !nodeutil.IsNodeReady(node) {
				r.enqueue(node.Name)
			}
		},
	})
	if err != nil {
		return err
	}
	_, err = r.requests.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    r.enqueueRequest,
		UpdateFunc: func(_, after any) { r.enqueueRequest(after) },
	})
	return err
}

func (r *Reaper) enqueueRequest(object any) {
	request := object.(*certificatesv1.CertificateSigningRequest)
	if name, ok := RequestedNode(request); ok && isPending(request) {
		r.enqueue(name)
	}
}

func (r *Reaper) enqueue(name string) {
	if r.NodeNames == nil || r.NodeNames.MatchString(name) {
		r.queue.Add(name)
	}
}

func (r *Reaper) next(ctx context.Context) bool {
	name, shutDown := r.queue.Get()
	if shutDown {
		return false
	}
	defer r.queue.Done(name)

	pass, cancel := context.WithTimeout(ctx, passTimeout)
	defer cancel()
	err := r.reconcile(pass, name)
	switch {
	case ctx.Err() != nil:
		return false
	case err != nil:
		r.Log.Warn("will try again", "node", name, "error", err)
		r.queue.AddRateLimited(name)
	default:
		r.queue.Forget(name)
	}
	return true
}
