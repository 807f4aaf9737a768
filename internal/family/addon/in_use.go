package addon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/sweep/gate"
)

// inUse is an add-on that has been given something to do.
type inUse struct {
	*cluster
	// idle is the API before create.
	idle objects
	// namespaces hold what create wrote, and can be deleted.
	namespaces []string
}

// UninstallInUse uninstalls the add-on while its objects exist. It also reports
// whether those are in a namespace that can be deleted.
func (r *Runner) UninstallInUse(ctx context.Context) (result Result, inNamespace bool, err error) {
	r.Trial.Step("uninstalling %s while its objects exist", r.Name)
	result, err = r.whileInUse(ctx, func(ctx context.Context, u inUse) ([]residue.Item, error) {
		inNamespace = len(u.namespaces) > 0
		refusal, err := blame(u.uninstall(ctx))
		if err != nil {
			return nil, err
		}
		if len(refusal) > 0 {
			return u.afterRefusal(ctx, refusal[0].Description)
		}
		stuck, _, err := u.clear(ctx, u.idle)
		return stuck, err
	})
	return result, inNamespace, err
}

// DeleteNamespaceFirst deletes the namespaces of the add-on's objects, and then uninstalls it.
func (r *Runner) DeleteNamespaceFirst(ctx context.Context) (Result, error) {
	r.Trial.Step("deleting the namespace of the objects of %s, and uninstalling it", r.Name)
	return r.whileInUse(ctx, func(ctx context.Context, u inUse) ([]residue.Item, error) {
		for _, namespace := range u.namespaces {
			u.journal.note("deleting Namespace %s", namespace)
			if err := u.api.CoreV1().Namespaces().Delete(ctx, namespace, metav1.DeleteOptions{}); isRefusal(err) && !apierrors.IsNotFound(err) {
				return u.afterRefusal(ctx, err.Error())
			} else if err != nil {
				return nil, err
			}
		}
		if err := u.awaitUnblocked(ctx); err != nil {
			return nil, err
		}
		// It may well fail, over what went with the namespace.
		if err := unlessBlamed(u.uninstall(ctx)); err != nil {
			return nil, err
		}
		stuck, _, err := u.clear(ctx, u.idle)
		return stuck, err
	})
}

func (r *Runner) whileInUse(ctx context.Context, disturb func(context.Context, inUse) ([]residue.Item, error)) (Result, error) {
	return r.onCluster(ctx, (*cluster).restore, func(ctx context.Context, c *cluster) ([]residue.Item, error) {
		if err := c.install(ctx); err != nil {
			return nil, err
		}
		u := inUse{cluster: c, idle: c.lister.last}
		writes, err := c.record(ctx, c.commands, c.create)
		if err != nil {
			return nil, err
		}
		if len(writes) == 0 {
			return nil, errors.New("the create command wrote nothing to the cluster")
		}
		if _, err := c.rest(ctx, c.hold()); err != nil {
			return nil, err
		}
		u.namespaces = deletableNamespaces(writes)
		return disturb(ctx, u)
	})
}

func deletableNamespaces(writes []gate.Write) []string {
	var names []string
	for _, w := range writes {
		if !slices.Contains(append([]string{"", metav1.NamespaceDefault, metav1.NamespaceSystem, metav1.NamespacePublic}, names...), w.Namespace) {
			names = append(names, w.Namespace)
		}
	}
	return names
}

// afterRefusal judges an uninstall that failed. The add-on must still work, up to
// the deletion of its objects; or else it must have gone after all.
func (u inUse) afterRefusal(ctx context.Context, refusal string) ([]residue.Item, error) {
	now, err := u.rest(ctx, u.hold())
	if err != nil {
		return nil, err
	}
	broken, err := blame(u.repeat(ctx, ready, "wait-residue"))
	if err != nil {
		return nil, err
	}
	if broken = append(u.lostPods(now), broken...); len(broken) == 0 {
		u.installed = true
		if broken, err = blame(u.delete(ctx)); err != nil {
			return nil, err
		}
	}
	stuck, now, err := u.clear(ctx, u.idle)
	remains := slices.DeleteFunc(now.leftovers(u.before, u.before), func(item residue.Item) bool { return item.Change != "" })
	if len(broken) > 0 && u.blames(remains) {
		stuck = append(stuck, residue.Item{
			Kind: residue.Outcome, Description: fmt.Sprintf("it neither went nor kept working: %s; after that, %s", refusal, broken[0].Description),
		})
	}
	return stuck, err
}

// lostPods lists the add-on's own pods that have no Ready successor.
func (u inUse) lostPods(now objects) []residue.Item {
	name := func(o *object) string { return o.GetNamespace() + "/" + cmp.Or(o.GetGenerateName(), o.GetName()) }
	var lost []residue.Item
	for _, pod := range u.idle.where(func(o *object) bool { return o.isReadyPod() && !u.before.has(o) }) {
		if len(now.where(func(o *object) bool { return o.isReadyPod() && name(o) == name(pod) })) == 0 {
			lost = append(lost, pod.item(" is gone, or not Ready", ""))
		}
	}
	return lost
}
