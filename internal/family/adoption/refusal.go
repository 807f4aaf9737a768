package adoption

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/harness"
)

// OfferSkewed adds a KCP that is two minor versions from the Machine. Besides
// the evidence it gives a finding if no event explains the refusal.
func OfferSkewed(ctx context.Context, t *harness.Trial, management Management) (Evidence, []residue.Item, error) {
	c, err := newCluster(ctx, t, management, 1, false)
	if err != nil {
		return Evidence{}, nil, err
	}
	skewed, err := c.plan.skewVersion()
	if err != nil {
		return Evidence{}, nil, err
	}
	defer c.trial.RLock(ctx, controllerLock)()
	c.trial.Fault("giving the KubeadmControlPlane version %s", skewed)
	if err := c.offer(ctx); err != nil {
		return Evidence{}, nil, err
	}

	var silence []residue.Item
	var listErr error
	evidence, err := c.settle(ctx, "wait-adoption", func(e Evidence) []string {
		var events corev1.EventList
		if listErr = c.api.List(ctx, &events, client.InNamespace(c.namespace)); listErr != nil {
			return nil
		}
		if silence = e.unexplained(events.Items); len(e.NotTaken()) > 0 {
			return nil
		}
		return descriptions(silence)
	})
	if err == nil {
		err = listErr
	}
	return evidence, silence, err
}

// unexplained lists the Machines whose version no event on the KCP warns of.
func (e Evidence) unexplained(events []corev1.Event) []residue.Item {
	var f findings
	for _, machine := range e.Before.Machines {
		if !slices.ContainsFunc(events, func(event corev1.Event) bool {
			return event.InvolvedObject.UID == e.After.ControlPlane.UID && event.Type == corev1.EventTypeWarning &&
				strings.Contains(event.Message, machine.Name) && strings.Contains(strings.ToLower(event.Message), "version")
		}) {
			f.pending("%s has no warning event about the version of %s", e.After.ControlPlane.Ref, machine.Ref)
		}
	}
	return f.items
}

// ForeignCase is a reason why a Machine is not a KCP's to take.
type ForeignCase struct {
	Name string
	// apply changes the Machine, and returns the merge patch that changes it back.
	apply func(ctx context.Context, c *cluster, machine *clusterv1.Machine) (undo string, err error)
}

// ForeignCases lists the cases of adoption.leaves-foreign-machines.
func ForeignCases() []ForeignCase {
	return []ForeignCase{{"other-controller", giveOtherController}, {"other-bootstrap-kind", giveOtherBootstrapKind}}
}

func giveOtherController(ctx context.Context, c *cluster, machine *clusterv1.Machine) (string, error) {
	owner := &corev1.ConfigMap{ObjectMeta: c.meta("other-controller")}
	if err := c.api.Create(ctx, owner); err != nil {
		return "", err
	}
	patch := client.MergeFrom(machine.DeepCopy())
	machine.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, corev1.SchemeGroupVersion.WithKind("ConfigMap"))}
	return `{"metadata": {"ownerReferences": null}}`, c.api.Patch(ctx, machine, patch)
}

// giveOtherBootstrapKind keeps the name, so that the real KubeadmConfig is still
// there for a KCP that ignores the kind. The kind is one that every management
// cluster has, so no CRD needs adding.
func giveOtherBootstrapKind(ctx context.Context, c *cluster, machine *clusterv1.Machine) (string, error) {
	const patch = `{"spec": {"bootstrap": {"configRef": {"kind": %q}}}}`
	return fmt.Sprintf(patch, configKind), c.patch(ctx, machine, patch, "KubeadmConfigTemplate")
}

// OfferForeign makes the Machine foreign, adds the KCP, and watches. If the KCP
// leaves it alone, that must be for the right reason: it is an error unless the
// KCP adopts the same Machine once it is no longer foreign.
func OfferForeign(ctx context.Context, t *harness.Trial, management Management, foreign ForeignCase) (Evidence, error) {
	c, err := newCluster(ctx, t, management, 1, false)
	if err != nil {
		return Evidence{}, err
	}
	machine := &clusterv1.Machine{ObjectMeta: c.meta(c.before.Machines[0].Name)}
	c.trial.Fault("making Machine %s foreign: %s", machine.Name, foreign.Name)
	undo, err := foreign.apply(ctx, c, machine)
	if err != nil {
		return Evidence{}, err
	}

	defer c.trial.RLock(ctx, controllerLock)()
	offered := time.Now()
	if err := c.offer(ctx); err != nil {
		return Evidence{}, err
	}
	// A refusal leaves no trace. Noticing the KCP took the controller several passes
	// and deciding takes one more, so a slow controller is given as long again.
	if err := c.watchQuietly(ctx, time.Since(offered)); err != nil {
		return Evidence{}, err
	}
	evidence, err := c.observe(ctx)
	if err != nil || len(evidence.NotTaken()) > 0 {
		return evidence, err
	}

	c.trial.Step("checking that the Machine is adopted once it is not foreign")
	if err := c.release(ctx, machine, undo); err != nil {
		return Evidence{}, err
	}
	if _, err := c.observeUntil(ctx, "wait-adoption", Evidence.unadopted); err != nil {
		return Evidence{}, fmt.Errorf("the KubeadmControlPlane does not adopt an ordinary Machine either, so its refusal shows nothing: %w", err)
	}
	return evidence, nil
}

// release makes a foreign Machine ordinary again.
func (c *cluster) release(ctx context.Context, machine *clusterv1.Machine, undo string) error {
	if err := c.patch(ctx, machine, "%s", undo); err != nil {
		return err
	}
	// After a refusal the controller backs off, and it does not watch Machines that it does not own.
	return c.touch(ctx, c.plan.controlPlane.DeepCopy())
}

// offer applies step 2, and waits until the controller works on the KCP.
func (c *cluster) offer(ctx context.Context) error {
	if err := c.addControlPlane(ctx); err != nil {
		return err
	}
	_, err := c.observeUntil(ctx, "wait-adoption", func(e Evidence) []string {
		if e.After.ControlPlane.Noticed {
			return nil
		}
		return []string{"the controller has not begun to work on the KubeadmControlPlane"}
	})
	return err
}
