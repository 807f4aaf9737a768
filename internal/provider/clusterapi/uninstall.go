package clusterapi

import (
	"context"
	"errors"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
)

// uninstall removes what only the ended controllers could answer: their webhooks,
// and their finalizers on what an interrupted run left. Those guard nothing now,
// since the machines were in the controllers' memory, and would hold the run's
// namespaces on a kept cluster for good.
func (m *management) uninstall(ctx context.Context) error {
	installed := client.HasLabels{clusterv1.ProviderNameLabel}
	var namespaces corev1.NamespaceList
	if err := errors.Join(
		m.api.DeleteAllOf(ctx, &admissionv1.MutatingWebhookConfiguration{}, installed),
		m.api.DeleteAllOf(ctx, &admissionv1.ValidatingWebhookConfiguration{}, installed),
		m.api.List(ctx, &namespaces, client.MatchingLabels{proxy.RunLabel: m.RunID}),
	); err != nil || len(namespaces.Items) == 0 {
		return err
	}

	var crds apiextensionsv1.CustomResourceDefinitionList
	failures := []error{m.api.List(ctx, &crds, installed)}
	for _, crd := range crds.Items {
		kind := schema.GroupVersionKind{Group: crd.Spec.Group, Version: crd.Spec.Versions[0].Name, Kind: crd.Spec.Names.Kind}
		for _, namespace := range namespaces.Items {
			failures = append(failures, m.dropFinalizers(ctx, kind, namespace.Name))
		}
	}
	return errors.Join(failures...)
}

func (m *management) dropFinalizers(ctx context.Context, kind schema.GroupVersionKind, namespace string) error {
	var objects metav1.PartialObjectMetadataList
	objects.SetGroupVersionKind(kind)
	failures := []error{m.api.List(ctx, &objects, client.InNamespace(namespace))}
	for _, object := range objects.Items {
		if len(object.Finalizers) > 0 {
			err := m.api.Patch(ctx, &object, client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`)))
			failures = append(failures, client.IgnoreNotFound(err))
		}
	}
	return errors.Join(failures...)
}
