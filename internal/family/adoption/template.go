package adoption

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/repository"
	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/yamlprocessor"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
)

// VersionVariable is the template variable with the Machines' Kubernetes version.
const VersionVariable = "KUBERNETES_VERSION"

// Parameters are the template variables that the suite sets.
type Parameters struct {
	Namespace   string
	ClusterName string
	Replicas    int
}

// Renderer gives the YAML of a template of the kcp-adoption flavor.
type Renderer func(ctx context.Context, parameters Parameters) ([]byte, error)

func (r Renderer) plan(ctx context.Context, parameters Parameters) (*plan, error) {
	rendered, err := r(ctx, parameters)
	if err != nil {
		return nil, err
	}
	return newPlan(rendered, parameters.Replicas)
}

// templateRenderer renders content as clusterctl does. KUBERNETES_VERSION is the
// release under test unless it is set.
func templateRenderer(content []byte, cfg *config.Config) Renderer {
	return func(_ context.Context, parameters Parameters) ([]byte, error) {
		values := &variables{lookup: cfg.Variable, fixed: map[string]string{
			"NAMESPACE":                   parameters.Namespace,
			"CLUSTER_NAME":                parameters.ClusterName,
			"CONTROL_PLANE_MACHINE_COUNT": strconv.Itoa(parameters.Replicas),
			"WORKER_MACHINE_COUNT":        "0",
		}}
		if _, ok := cfg.Variable(VersionVariable); !ok {
			values.Set(VersionVariable, cmp.Or(cfg.Kubernetes.Version, programs.KubernetesVersion))
		}
		template, err := repository.NewTemplate(repository.TemplateInput{
			RawArtifact:           content,
			ConfigVariablesClient: values,
			Processor:             yamlprocessor.NewSimpleProcessor(),
			TargetNamespace:       parameters.Namespace,
		})
		if err != nil {
			return nil, fmt.Errorf("%w (the suite takes variables from its own config's \"variables\" and from the environment)", err)
		}
		return template.Yaml()
	}
}

// variables is clusterctl's VariablesClient over the suite's config.
type variables struct {
	fixed  map[string]string
	lookup func(name string) (string, bool)
}

func (v *variables) Get(name string) (string, error) {
	if value, ok := v.fixed[name]; ok {
		return value, nil
	}
	if value, ok := v.lookup(name); ok {
		return value, nil
	}
	return "", fmt.Errorf("the variable %s is not set", name)
}

func (v *variables) Set(name, value string) { v.fixed[name] = value }
