package adoption

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/poll"
)

// Deletion is what deleting a Cluster did.
type Deletion struct {
	// Had names the Cluster's objects just before.
	Had  []string
	Left []residue.Item
}

// delete deletes the Cluster, and nothing else, and waits for its objects to go.
func (c *cluster) delete(ctx context.Context) (Deletion, error) {
	objects, err := c.resources(ctx)
	if err != nil {
		return Deletion{}, err
	}
	var deletion Deletion
	known := sets.New[types.UID]()
	for _, object := range c.plan.belongings(objects, known) {
		deletion.Had = append(deletion.Had, title(object))
	}
	// Kinds are found by a label on their CRD, which a hand-made installation may lack.
	for _, object := range slices.Concat(c.plan.step1, c.plan.step2) {
		namespaced, _ := c.api.IsObjectNamespaced(object)
		if namespaced && strings.HasSuffix(object.GroupVersionKind().Group, clusterv1.GroupVersion.Group) && len(ofKind(objects, object.GetKind())) == 0 {
			return Deletion{}, fmt.Errorf("no %s was found; its CRD needs the label %s", object.GetKind(), clusterv1.ProviderNameLabel)
		}
	}

	c.trial.Step("deleting the Cluster, which has %d objects", len(deletion.Had))
	if err := c.api.Delete(ctx, c.object()); err != nil {
		return Deletion{}, err
	}
	deletion.Left, err = c.awaitDeletion(ctx, known)
	if err == nil {
		c.deletion = &deletion
	}
	return deletion, err
}

// awaitDeletion lists what the Cluster still has when the time is up.
func (c *cluster) awaitDeletion(ctx context.Context, known sets.Set[types.UID]) ([]residue.Item, error) {
	var left []residue.Item
	list := func(ctx context.Context) ([]string, error) {
		objects, err := c.resources(ctx)
		left = leftovers(c.plan.belongings(objects, known))
		return descriptions(left), err
	}
	err := c.await(ctx, "wait-delete", "the Cluster's objects to go", func(ctx context.Context) ([]string, error) {
		// Listing every kind is costly, and has no point while the Cluster is there.
		if pending, err := c.stillThere(ctx, c.object()); len(pending) > 0 || err != nil {
			return pending, err
		}
		return list(ctx)
	})
	if errors.Is(err, poll.ErrTimeUp) {
		_, err = list(ctx)
	}
	return left, err
}

// belongings picks the Cluster's objects, and adds them to known: the Cluster,
// what carries its label, what was known, and what those own. A Secret or
// ConfigMap that the template brought along is not the Cluster's by label alone.
func (p *plan) belongings(objects []manifest, known sets.Set[types.UID]) []manifest {
	belongs := func(object manifest) bool {
		supplied := object.GroupVersionKind().Group == "" &&
			slices.ContainsFunc(slices.Concat(p.step1, p.step2), func(m manifest) bool { return title(m) == title(object) })
		return title(object) == clusterKind+" "+p.clusterName ||
			(object.GetLabels()[clusterv1.ClusterNameLabel] == p.clusterName && !supplied) ||
			slices.ContainsFunc(object.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return known.Has(owner.UID) })
	}
	for size := -1; size != known.Len(); {
		size = known.Len()
		for _, object := range objects {
			if belongs(object) {
				known.Insert(object.GetUID())
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(objects), func(object manifest) bool { return !known.Has(object.GetUID()) })
}

func leftovers(objects []manifest) []residue.Item {
	var items []residue.Item
	for _, object := range objects {
		item := residue.Item{Kind: residue.Object, ID: string(object.GetUID()), Description: title(object) + " was never deleted"}
		if object.GetDeletionTimestamp() != nil {
			item.Description = fmt.Sprintf("%s is held by the finalizer %s", title(object), strings.Join(object.GetFinalizers(), ", "))
			item.Remedy = "Read the log of that finalizer's controller. Removing it by hand can leave machines running."
		}
		items = append(items, item)
	}
	return items
}

// remove deletes the Cluster and only then its namespace, whose Secrets a
// provider needs to delete machines. It never strips a finalizer.
func (c *cluster) remove(ctx context.Context) error {
	left, err := c.removeCluster(ctx)
	if err != nil {
		return fmt.Errorf("namespace %s is kept, and may hold running machines: %w", c.namespace, err)
	}
	if len(left) > 0 {
		return fmt.Errorf("namespace %s is kept, and may hold running machines: %s", c.namespace, strings.Join(descriptions(left), "; "))
	}
	return c.deleteAndWait(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: c.namespace}})
}

func (c *cluster) removeCluster(ctx context.Context) ([]residue.Item, error) {
	if c.deletion != nil {
		return c.deletion.Left, nil
	}
	if err := c.removeUnadopted(ctx); err != nil {
		return nil, err
	}
	if err := c.deleteAndWait(ctx, c.object()); !errors.Is(err, poll.ErrTimeUp) {
		return nil, err
	}
	objects, err := c.resources(ctx)
	return leftovers(c.plan.belongings(objects, sets.New[types.UID]())), err
}

// removeUnadopted deletes the Machines that the KCP does not control. A Cluster
// with a controlPlaneRef leaves its control-plane Machines to the KCP, so it
// would go without them, and their controller would then never let them go.
func (c *cluster) removeUnadopted(ctx context.Context) error {
	if c.history == nil {
		return nil
	}
	state, err := c.look(ctx)
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	var doomed []client.Object
	for _, machine := range state.Machines {
		if machine.Controller.Kind != controlPlaneKind {
			doomed = append(doomed, &clusterv1.Machine{ObjectMeta: c.meta(machine.Name)})
		}
	}
	if len(doomed) == 0 {
		return nil
	}
	// The KCP goes first, or it would order new Machines. It waits for those that
	// it does not own only if it owns some, so it is not waited for here.
	if err := client.IgnoreNotFound(c.api.Delete(ctx, c.plan.controlPlane.DeepCopy())); err != nil {
		return err
	}
	return c.deleteAndWait(ctx, doomed...)
}

func (c *cluster) deleteAndWait(ctx context.Context, objects ...client.Object) error {
	for _, object := range objects {
		if err := client.IgnoreNotFound(c.api.Delete(ctx, object)); err != nil {
			return err
		}
	}
	return c.await(ctx, "wait-delete", "a deletion", func(ctx context.Context) ([]string, error) { return c.stillThere(ctx, objects...) })
}

func (c *cluster) stillThere(ctx context.Context, objects ...client.Object) ([]string, error) {
	var pending []string
	for _, object := range objects {
		err := c.api.Get(ctx, client.ObjectKeyFromObject(object), object)
		if apierrors.IsNotFound(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		kind, err := c.api.GroupVersionKindFor(object)
		if err != nil {
			return nil, err
		}
		pending = append(pending, fmt.Sprintf("%s %s is still there", kind.Kind, object.GetName()))
	}
	return pending, nil
}
