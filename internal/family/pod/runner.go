package pod

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/harness"
	"github.com/aftermath-e2e/aftermath/internal/kube"
)

// Runner plays a subject's scenarios, each on a node of its own.
type Runner struct {
	Subject
	Trial    *harness.Trial
	ReadData func(path string) ([]byte, error)
	// Borrowed means that the nodes are the user's, and Keep that the run keeps its resources.
	Borrowed, Keep bool

	manifest manifest
	api      client.Client
	// exclusive means that the manifest has an object outside namespaces whose name is always the same.
	exclusive bool
	// namespaces holds those that no scenario is using.
	namespaces chan string
	made       int
}

// Prepare belongs on the spec's own goroutine.
func (r *Runner) Prepare() (err error) {
	if r.Borrowed && len(r.Images) > 0 {
		return &proxy.Unsupported{Capability: proxy.OwnNode, Reason: "the suite loads no images onto your nodes; push them to a registry, and leave images out"}
	}
	if r.Builtin == "" {
		r.manifest, err = readManifest(r.Manifest)
	} else {
		var text []byte
		text, err = r.ReadData(path.Join("pod", r.Builtin+".yaml"))
		r.manifest = manifest(text)
	}
	if err != nil {
		return err
	}
	if r.api, err = kube.NewClient(r.Trial.Cluster.GetRESTConfig()); err != nil {
		return err
	}
	r.api = client.WithFieldValidation(r.api, "Strict")
	r.namespaces, r.made = make(chan string, mostUnderWay), 1
	r.namespaces <- r.Trial.Framework.Namespace.Name

	const varies = "varies-with-the-scenario"
	node := &corev1.Node{}
	node.Name = varies
	sample, err := r.manifest.render(node, varies)
	for _, object := range sample.needs {
		// The kind may be one that the manifest itself defines.
		namespaced, _ := r.api.IsObjectNamespaced(object)
		r.exclusive = r.exclusive || !namespaced && !strings.Contains(object.GetName(), varies)
	}
	return err
}

// addNamespaces makes sure of one for each scenario that is under way.
func (r *Runner) addNamespaces(ctx context.Context, wanted int) error {
	f := r.Trial.Framework
	for ; r.made < wanted; r.made++ {
		namespace, err := f.CreateNamespace(ctx, f.BaseName, nil)
		if err != nil {
			return fmt.Errorf("making a namespace: %w", err)
		}
		r.namespaces <- namespace.Name
	}
	return nil
}

// onNode lends play a node that is set up for the subject.
func (r *Runner) onNode(ctx context.Context, options proxy.ClaimOptions, play func(*scenario) error) (_ Evidence, err error) {
	if r.exclusive {
		defer r.Trial.Turn(ctx, "pod objects", 1)()
	}
	defer r.Trial.Turn(ctx, "pod nodes", mostUnderWay)()
	s := &scenario{Runner: r, namespace: <-r.namespaces}
	defer func() { r.namespaces <- s.namespace }()
	if s.node, err = r.Trial.Cluster.Claim(ctx, options); err != nil {
		return Evidence{}, fmt.Errorf("claiming a node: %w", err)
	}
	// It goes as soon as its scenario ends, or with the trial if that is interrupted.
	r.Trial.Cleanup(s.clear)
	if err = s.prepareNode(ctx); err == nil {
		err = play(s)
	}
	evidence := s.evidence(ctx)
	if !r.Keep && ctx.Err() == nil {
		err = errors.Join(err, s.clear(ctx))
	}
	return evidence, err
}
