package clusterapi

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	utilyaml "sigs.k8s.io/cluster-api/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/aftermath-e2e/aftermath/internal/poll"
)

// webhookTimeout is the longest that Kubernetes allows. On a loaded machine the
// default of 10 s would fail requests.
const webhookTimeout int64 = 30

const digestAnnotation = "aftermath-e2e.github.io/digest"

// install applies a controller's CRDs and webhooks from its module. It does what
// kustomize and cert-manager do in a release, with URLs in place of Services.
func (m *management) install(ctx context.Context, c controller, authority []byte) error {
	dir, err := m.Programs.ConfigDir(ctx, c.program)
	if err != nil {
		return err
	}
	crds, err := readCRDs(dir, c)
	if err != nil {
		return fmt.Errorf("reading the CRDs of %s: %w", c.provider, err)
	}
	webhooks, err := readWebhooks(dir, c, authority)
	if err != nil {
		return fmt.Errorf("reading the webhooks of %s: %w", c.provider, err)
	}

	for _, object := range append(crds, webhooks...) {
		if err := m.apply(ctx, object); err != nil {
			return fmt.Errorf("applying %s: %w", object.GetName(), err)
		}
	}
	for _, crd := range crds {
		if err := m.awaitEstablished(ctx, crd.GetName()); err != nil {
			return err
		}
	}
	return nil
}

// apply creates an object, or overwrites what an earlier run left. Validating a
// CRD is costly, so one that is the same is left alone.
func (m *management) apply(ctx context.Context, object client.Object) error {
	encoded, err := json.Marshal(object)
	if err != nil {
		return err
	}
	digest := fmt.Sprintf("%x", sha256.Sum256(encoded))
	object.SetAnnotations(map[string]string{digestAnnotation: digest})

	var present metav1.PartialObjectMetadata
	present.SetGroupVersionKind(object.GetObjectKind().GroupVersionKind())
	switch err := m.api.Get(ctx, client.ObjectKeyFromObject(object), &present); {
	case apierrors.IsNotFound(err):
		return m.api.Create(ctx, object)
	case err != nil || present.Annotations[digestAnnotation] == digest:
		return err
	}
	object.SetResourceVersion(present.ResourceVersion)
	return m.api.Update(ctx, object)
}

func (m *management) awaitEstablished(ctx context.Context, name string) error {
	return poll.For(ctx, poll.Interval{Timeout: startTimeout, Poll: 200 * time.Millisecond}, "the CRD "+name, func(ctx context.Context) (string, error) {
		var crd apiextensionsv1.CustomResourceDefinition
		if err := m.api.Get(ctx, client.ObjectKey{Name: name}, &crd); err != nil || apihelpers.IsCRDConditionTrue(&crd, apiextensionsv1.Established) {
			return "", err
		}
		return "it is not established", nil
	})
}

// readCRDs keeps only the stored API version. The API server would convert every
// write to each other version, through a webhook.
func readCRDs(dir string, c controller) ([]client.Object, error) {
	dir = filepath.Join(dir, "crd", "bases")
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var crds []client.Object
	for _, file := range files {
		content, err := os.ReadFile(filepath.Join(dir, file.Name()))
		if err != nil {
			return nil, err
		}
		crd := &apiextensionsv1.CustomResourceDefinition{}
		if err := yaml.Unmarshal(content, crd); err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name(), err)
		}
		crd.Spec.Versions = slices.DeleteFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return !v.Storage })
		stored := crd.Spec.Versions[0]
		dropDescriptions(stored.Schema.OpenAPIV3Schema)
		crd.Labels = map[string]string{clusterv1.ProviderNameLabel: c.provider, clusterv1.GroupVersion.String(): stored.Name}
		crds = append(crds, crd)
	}
	return crds, nil
}

// dropDescriptions removes most of a schema's bytes, which the API server would
// copy again and again, and none of its validation.
func dropDescriptions(schema *apiextensionsv1.JSONSchemaProps) {
	schema.Description = ""
	for name, property := range schema.Properties {
		dropDescriptions(&property)
		schema.Properties[name] = property
	}
	if schema.Items != nil && schema.Items.Schema != nil {
		dropDescriptions(schema.Items.Schema)
	}
}

// readWebhooks points them at the controller's process.
func readWebhooks(dir string, c controller, authority []byte) ([]client.Object, error) {
	content, err := os.ReadFile(filepath.Join(dir, "webhook", "manifests.yaml"))
	if err != nil {
		return nil, err
	}
	documents, err := utilyaml.ToUnstructured(content)
	if err != nil {
		return nil, err
	}
	var configurations []client.Object
	for _, document := range documents {
		// Mutating and validating webhooks have no type in common.
		hooks, _, err := unstructured.NestedSlice(document.Object, "webhooks")
		if err != nil {
			return nil, err
		}
		for _, hook := range hooks {
			fields := hook.(map[string]any)
			path, _, _ := unstructured.NestedString(fields, "clientConfig", "service", "path")
			fields["timeoutSeconds"], fields["clientConfig"] = webhookTimeout, map[string]any{
				"url": fmt.Sprintf("https://%s:%d%s", loopback, c.webhookPort, path), "caBundle": base64.StdEncoding.EncodeToString(authority),
			}
		}
		document.Object["webhooks"] = hooks
		// All four providers ship theirs under the same two names.
		document.SetName(c.provider + "-" + document.GetName())
		document.SetLabels(map[string]string{clusterv1.ProviderNameLabel: c.provider})
		configurations = append(configurations, &document)
	}
	return configurations, nil
}
