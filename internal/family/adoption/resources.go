package adoption

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	capi "sigs.k8s.io/cluster-api/test/framework"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// resources lists the namespace's objects of every provider's kinds, its Secrets
// and ConfigMaps, and those of the extra core kinds.
func (c *cluster) resources(ctx context.Context, extraKinds ...string) ([]manifest, error) {
	lister := &carefulLister{Reader: c.api}
	input := capi.GetCAPIResourcesInput{Lister: lister, Namespace: c.namespace}
	for _, kind := range append(extraKinds, secretKind, "ConfigMap") {
		input.IncludeTypes = append(input.IncludeTypes, metav1.TypeMeta{APIVersion: "v1", Kind: kind})
	}
	objects := capi.GetCAPIResources(ctx, input)
	slices.SortFunc(objects, func(a, b manifest) int { return strings.Compare(title(a), title(b)) })
	return objects, lister.err
}

// carefulLister keeps errors from the framework, which would skip a kind that
// it may not read, and retry others for minutes after an interruption.
type carefulLister struct {
	client.Reader
	err error
}

func (l *carefulLister) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	if l.err == nil {
		l.err = l.Reader.List(ctx, list, options...)
	}
	return nil
}

func title(object manifest) string { return object.GetKind() + " " + object.GetName() }

// dump gives the namespace as YAML, without its secrets.
func (c *cluster) dump(ctx context.Context) (string, error) {
	objects, err := c.resources(ctx, "Event")
	dump, dumpErr := scrubbedYAML(objects)
	return dump, errors.Join(err, dumpErr)
}

func (c *cluster) saveResources(ctx context.Context) error {
	dump, err := c.dump(ctx)
	if err != nil {
		return fmt.Errorf("dumping namespace %s: %w", c.namespace, err)
	}
	c.trial.Save("resources-before-cleanup.yaml", []byte(dump))
	return nil
}

func scrubbedYAML(objects []manifest) (string, error) {
	var out strings.Builder
	for _, object := range objects {
		object = object.DeepCopy()
		object.SetManagedFields(nil)
		scrub(object.Object)
		encoded, err := yaml.Marshal(object)
		if err != nil {
			return "", err
		}
		out.WriteString("---\n")
		out.Write(encoded)
	}
	return out.String(), nil
}

// secretFields hold, at any depth, the data of Secrets and ConfigMaps, and the
// tokens, files, passwords and commands of kubeadm's configs.
var secretFields = []string{
	"data", "stringData", "binaryData", corev1.LastAppliedConfigAnnotation,
	"token", "tlsBootstrapToken", "content", "passwd", "config", "env", "extraEnvs",
	"bootCommands", "preKubeadmCommands", "postKubeadmCommands", "additionalConfig",
}

func scrub(value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			if slices.Contains(secretFields, key) {
				value[key] = "[redacted]"
			} else {
				scrub(member)
			}
		}
	case []any:
		for _, member := range value {
			scrub(member)
		}
	}
}
