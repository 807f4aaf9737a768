package adoption

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/harness"
)

// cluster is one workload cluster, in a namespace of its own. It is removed
// when the trial that made it ends.
type cluster struct {
	trial      *harness.Trial
	management Management
	api        client.WithWatch
	namespace  string
	plan       *plan
	replicas   int

	before  State
	history *history
	// deletion is set once delete has had its full time.
	deletion *Deletion
}

var controlPlaneMachines = client.HasLabels{clusterv1.MachineControlPlaneLabel}

// newCluster applies step 1 of the template, and waits for the hand-made Machines. A
// refusal depends on a Machine's spec alone, so its case need not wait for Nodes.
func newCluster(ctx context.Context, t *harness.Trial, management Management, replicas int, needNodes bool) (*cluster, error) {
	api, err := management.client()
	if err != nil {
		return nil, err
	}
	suffix := rand.String(6)
	c := &cluster{trial: t, management: management, api: api, namespace: "aftermath-adoption-" + suffix, replicas: replicas}
	if err := c.makePlan(ctx, "adoption-"+suffix); err != nil {
		return nil, fmt.Errorf("the cluster template: %w", err)
	}

	t.Step("creating Cluster %s/%s with hand-made Machines", c.namespace, c.plan.clusterName)
	if !management.disposable {
		t.Cleanup(c.remove)
		t.Always(c.saveResources)
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: c.namespace, Labels: map[string]string{proxy.RunLabel: t.RunID}}}
	if err := api.Create(ctx, namespace); err != nil {
		return nil, err
	}
	if management.Prepare != nil {
		management.Prepare(c.namespace)
	}
	if err := c.apply(ctx, c.plan.step1); err != nil {
		return nil, err
	}
	if err := c.awaitProvisioned(ctx); err != nil {
		return nil, err
	}
	return c, c.completeMachines(ctx, needNodes)
}

// awaitProvisioned cannot be Cluster API's own wait, which fails through Gomega's one global handler.
func (c *cluster) awaitProvisioned(ctx context.Context) error {
	return c.await(ctx, "wait-machines", "the Cluster to be provisioned", func(ctx context.Context) ([]string, error) {
		object := c.object()
		if err := c.api.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil || object.Status.GetTypedPhase() == clusterv1.ClusterPhaseProvisioned {
			return nil, err
		}
		return []string{fmt.Sprintf("its phase is %q", object.Status.Phase)}, nil
	})
}

func (c *cluster) makePlan(ctx context.Context, name string) (err error) {
	if c.plan, err = c.management.Render.plan(ctx, Parameters{Namespace: c.namespace, ClusterName: name, Replicas: c.replicas}); err != nil {
		return err
	}
	for _, object := range slices.Concat(c.plan.step1, c.plan.step2) {
		if err := requireKind(c.api, object.GroupVersionKind(), "set adoption.template to one for a provider that it has"); err != nil {
			return err
		}
	}
	return nil
}

// apply creates objects, or merges them into those of step 1. Replacing those
// would wipe what controllers have filled in, such as the endpoint.
func (c *cluster) apply(ctx context.Context, objects []manifest) error {
	for _, object := range objects {
		if err := c.applyOne(ctx, object); err != nil {
			return fmt.Errorf("applying %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

func (c *cluster) applyOne(ctx context.Context, object manifest) error {
	namespaced, err := c.api.IsObjectNamespaced(object)
	if err != nil {
		return err
	}
	if !namespaced {
		if err := c.api.Get(ctx, client.ObjectKey{Name: object.GetName()}, object.DeepCopy()); err != nil {
			return fmt.Errorf("the suite makes nothing outside its namespaces, so create this first: %w", err)
		}
		return nil
	}
	const strict = client.FieldValidation(metav1.FieldValidationStrict)
	err = c.api.Create(ctx, object.DeepCopy(), strict)
	if apierrors.IsAlreadyExists(err) {
		return c.api.Patch(ctx, object.DeepCopy(), client.Merge, strict)
	}
	return err
}

// completeMachines brings the hand-made control plane to full size, one Machine at a time as etcd needs it.
func (c *cluster) completeMachines(ctx context.Context, needNodes bool) error {
	size := c.replicas - len(c.plan.joiners)
	c.trial.Step("waiting for the hand-made Machines")
	for _, joiner := range c.plan.joiners {
		if err := c.awaitMachines(ctx, size, needNodes); err != nil {
			return err
		}
		size++
		c.trial.Step("joining hand-made Machine %d of %d", size, c.replicas)
		if err := c.apply(ctx, joiner); err != nil {
			return err
		}
	}
	return c.awaitMachines(ctx, size, needNodes)
}

func (c *cluster) awaitMachines(ctx context.Context, count int, needNodes bool) error {
	return c.await(ctx, "wait-machines", "the hand-made Machines", func(ctx context.Context) (pending []string, err error) {
		if c.before, err = c.look(ctx); err != nil {
			return nil, err
		}
		pending = c.before.unready(count)
		for _, machine := range c.before.Machines {
			if needNodes && !machine.NodeReady.True {
				pending = append(pending, fmt.Sprintf("the Node of %s is not Ready: %s", machine.Ref, machine.NodeReady.Detail))
			}
		}
		// The Cluster's controller does not watch for the CA, and would look again in 30 s.
		_, hasCA := c.before.secret(c.plan.clusterName + "-ca")
		if _, hasKubeconfig := c.before.secret(c.plan.clusterName + kubeconfigSuffix); hasCA && !hasKubeconfig {
			err = c.touch(ctx, c.object())
		}
		return pending, err
	})
}

// touch makes an object's controller look at it now.
func (c *cluster) touch(ctx context.Context, object client.Object) error {
	return c.patch(ctx, object, `{"metadata": {"annotations": {"aftermath-e2e.github.io/touched": %q}}}`, time.Now().Format(time.RFC3339Nano))
}

func (c *cluster) patch(ctx context.Context, object client.Object, format string, args ...any) error {
	return c.api.Patch(ctx, object, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...)))
}

func (c *cluster) object() *clusterv1.Cluster {
	return &clusterv1.Cluster{ObjectMeta: c.meta(c.plan.clusterName)}
}

func (c *cluster) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: c.namespace, Name: name}
}

func (c *cluster) members() client.MatchingLabels {
	return client.MatchingLabels{clusterv1.ClusterNameLabel: c.plan.clusterName}
}
