package runs

import (
	"context"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/rules"
	"k8s.io/utils/ptr"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/kube"
)

// checkRemovable finds a dead webhook that would let the home be made and never
// let it go. No dry run can show that, since there is nothing to delete yet.
// Where it cannot tell, as without the rights to look, it lets the run go on.
func (r *Registry) checkRemovable(ctx context.Context, home *corev1.Namespace) error {
	var hooks []admissionv1.ValidatingWebhook
	api := r.Client.AdmissionregistrationV1()
	_, _ = kube.Each(ctx, api.ValidatingWebhookConfigurations().List, metav1.ListOptions{}, func(c *admissionv1.ValidatingWebhookConfiguration) {
		hooks = append(hooks, c.Webhooks...)
	})
	_, _ = kube.Each(ctx, api.MutatingWebhookConfigurations().List, metav1.ListOptions{}, func(c *admissionv1.MutatingWebhookConfiguration) {
		for _, hook := range c.Webhooks {
			hooks = append(hooks, admissionv1.ValidatingWebhook{
				Name: hook.Name, ClientConfig: hook.ClientConfig, Rules: hook.Rules, FailurePolicy: hook.FailurePolicy,
				NamespaceSelector: hook.NamespaceSelector, ObjectSelector: hook.ObjectSelector, MatchConditions: hook.MatchConditions,
			})
		}
	})
	for _, hook := range hooks {
		if service := hook.ClientConfig.Service; service != nil && guardsRemoval(hook, home) && r.isDead(ctx, service) {
			return fmt.Errorf("it could not be removed again: the webhook %s must approve that, and nothing serves its Service %s/%s; restore or remove the webhook",
				hook.Name, service.Namespace, service.Name)
		}
	}
	return nil
}

// guardsRemoval reports whether a step of the home's removal surely needs the webhook's answer.
func guardsRemoval(hook admissionv1.ValidatingWebhook, home *corev1.Namespace) bool {
	homeLabels := labels.Merge(home.Labels, labels.Set{corev1.LabelMetadataName: home.Name})
	if ptr.Deref(hook.FailurePolicy, admissionv1.Fail) != admissionv1.Fail || len(hook.MatchConditions) > 0 || !selects(hook.NamespaceSelector, homeLabels) {
		return false
	}
	for _, step := range []struct {
		operation   admission.Operation
		resource    schema.GroupVersionResource
		subresource string
		labels      labels.Set
	}{
		{admission.Delete, podResource, "", labels.Set{proxy.RunLabel: home.Labels[proxy.RunLabel]}},
		{admission.Delete, namespaceResource, "", homeLabels},
		{admission.Delete, coordinationv1.SchemeGroupVersion.WithResource("leases"), "", nil},
		{admission.Delete, corev1.SchemeGroupVersion.WithResource("serviceaccounts"), "", nil},
		{admission.Delete, corev1.SchemeGroupVersion.WithResource("configmaps"), "", nil},
		{admission.Delete, corev1.SchemeGroupVersion.WithResource("events"), "", nil},
		{admission.Update, namespaceResource, "finalize", homeLabels},
	} {
		request := admission.NewAttributesRecord(nil, nil, schema.GroupVersionKind{}, home.Name, "", step.resource, step.subresource, step.operation, nil, false, nil)
		matches := func(rule admissionv1.RuleWithOperations) bool {
			return (&rules.Matcher{Rule: rule, Attr: request}).Matches()
		}
		if selects(hook.ObjectSelector, step.labels) && slices.ContainsFunc(hook.Rules, matches) {
			return true
		}
	}
	return false
}

func selects(selector *metav1.LabelSelector, set labels.Set) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return selector == nil || err == nil && parsed.Matches(set)
}

// isDead reports a Service that is surely absent, or has no ready endpoint.
func (r *Registry) isDead(ctx context.Context, service *admissionv1.ServiceReference) bool {
	services, err := r.Client.CoreV1().Services(service.Namespace).List(ctx, metav1.SingleObject(metav1.ObjectMeta{Name: service.Name}))
	if err != nil || len(services.Items) == 0 {
		return err == nil
	}
	if services.Items[0].Spec.Type == corev1.ServiceTypeExternalName {
		return false
	}
	ready := false
	_, err = kube.Each(ctx, r.Client.DiscoveryV1().EndpointSlices(service.Namespace).List,
		metav1.ListOptions{LabelSelector: labels.Set{discoveryv1.LabelServiceName: service.Name}.String()}, func(slice *discoveryv1.EndpointSlice) {
			for _, endpoint := range slice.Endpoints {
				ready = ready || ptr.Deref(endpoint.Conditions.Ready, true)
			}
		})
	return err == nil && !ready
}
