package runs

import (
	"testing"

	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
)

func TestOnlyADeadWebhookOnRemovalKeepsTheHomeFromBeingMade(t *testing.T) {
	service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "policy", Name: "hook"}}
	endpoints := func(ready bool) *discoveryv1.EndpointSlice {
		return &discoveryv1.EndpointSlice{
			ObjectMeta: metav1.ObjectMeta{Namespace: "policy", Name: "hook-1", Labels: map[string]string{discoveryv1.LabelServiceName: "hook"}},
			Endpoints:  []discoveryv1.Endpoint{{Conditions: discoveryv1.EndpointConditions{Ready: &ready}}},
		}
	}
	others := &metav1.LabelSelector{MatchLabels: map[string]string{"team": "other"}}
	type webhook = admissionv1.ValidatingWebhook
	for name, test := range map[string]struct {
		change  func(*webhook)
		objects []runtime.Object
		refused bool
	}{
		"no Service":        {refused: true},
		"no ready endpoint": {objects: []runtime.Object{service, endpoints(false)}, refused: true},
		"alive":             {objects: []runtime.Object{service, endpoints(true)}},
		"fails open":        {change: func(w *webhook) { w.FailurePolicy = new(admissionv1.Ignore) }},
		"other namespaces":  {change: func(w *webhook) { w.NamespaceSelector = others }},
		"other objects":     {change: func(w *webhook) { w.ObjectSelector = others }},
		"other type":        {change: func(w *webhook) { w.Rules[0].Resources = []string{"services"} }},
		"other operation":   {change: func(w *webhook) { w.Rules[0].Operations[0] = admissionv1.Create }},
	} {
		hook := webhook{
			Name: "guard.example.test", ClientConfig: admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: "policy", Name: "hook"}},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Delete},
				Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"*"}, Resources: []string{"namespaces"}},
			}},
		}
		if test.change != nil {
			test.change(&hook)
		}
		registry := &Registry{Client: fake.NewClientset(append(test.objects, &admissionv1.ValidatingWebhookConfiguration{Webhooks: []webhook{hook}})...)}
		_, err := registry.PlanHome(t.Context(), "a")
		NewWithT(t).Expect(err != nil).To(Equal(test.refused), "%s: %v", name, err)
	}
}
