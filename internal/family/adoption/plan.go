package adoption

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/version"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	utilyaml "sigs.k8s.io/cluster-api/util/yaml"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
)

const (
	step1Label = "kcp-adoption.step1"
	step2Label = "kcp-adoption.step2"

	clusterKind      = "Cluster"
	machineKind      = "Machine"
	secretKind       = "Secret"
	configKind       = "KubeadmConfig"
	controlPlaneKind = "KubeadmControlPlane"
)

// manifest is an object of a template. Templates stay unstructured, because
// they hold providers' kinds and may use older API versions.
type manifest = *unstructured.Unstructured

// plan is a rendered template, in the order in which it is applied.
type plan struct {
	clusterName string
	step1       []manifest
	// joiners hold the objects of each Machine that the template lacks.
	joiners [][]manifest
	step2   []manifest
	// controlPlane is also in step2.
	controlPlane manifest
}

func newPlan(rendered []byte, replicas int) (*plan, error) {
	objects, err := utilyaml.ToUnstructured(rendered)
	if err != nil {
		return nil, err
	}
	p := &plan{step1: labelled(objects, step1Label), step2: labelled(objects, step2Label)}
	clusters, controlPlanes := ofKind(p.step1, clusterKind), ofKind(p.step2, controlPlaneKind)
	machines := slices.DeleteFunc(ofKind(p.step1, machineKind), func(machine manifest) bool {
		return !hasLabel(machine, clusterv1.MachineControlPlaneLabel)
	})
	switch {
	case len(clusters) != 1:
		return nil, fmt.Errorf("it needs one Cluster labelled %s, and has %d", step1Label, len(clusters))
	case len(machines) == 0:
		return nil, fmt.Errorf("it needs a Machine labelled %s and %s", step1Label, clusterv1.MachineControlPlaneLabel)
	case len(controlPlanes) != 1 || len(ofKind(p.step1, controlPlaneKind)) > 0:
		return nil, fmt.Errorf("it needs one KubeadmControlPlane, labelled %s only", step2Label)
	case !slices.ContainsFunc(ofKind(p.step2, clusterKind), hasControlPlaneRef) || hasControlPlaneRef(clusters[0]):
		return nil, fmt.Errorf("it needs the Cluster twice: labelled %s without a controlPlaneRef, and labelled %s with one", step1Label, step2Label)
	case len(machines) > replicas:
		return nil, &proxy.Unsupported{Capability: proxy.ClusterAPI, Reason: fmt.Sprintf(
			"adoption.template has %d hand-made Machines, and this case needs %d; a template with one serves every case", len(machines), replicas)}
	}
	p.clusterName, p.controlPlane = clusters[0].GetName(), controlPlanes[0]

	if err := errors.Join(set(p.controlPlane, int64(replicas), "spec.replicas"), p.addImpliedFeatureGate(machines)); err != nil {
		return nil, err
	}
	for number := len(machines) + 1; number <= replicas; number++ {
		joiner, err := p.joiner(machines[0], fmt.Sprintf("%s-joiner-%d", p.clusterName, number))
		if err != nil {
			return nil, err
		}
		p.joiners = append(p.joiners, joiner)
	}
	return p, nil
}

// addImpliedFeatureGate gives the hand-made KubeadmConfigs the gate that a KCP
// adds to its own for Kubernetes 1.31 to 1.35. Without it, a KCP replaces
// Machines whose config is word for word the same as its own.
func (p *plan) addImpliedFeatureGate(machines []manifest) error {
	const gate = "spec.clusterConfiguration.featureGates.ControlPlaneKubeletLocalMode"
	kubernetes, err := p.version()
	if err != nil || kubernetes.Minor() < 31 || kubernetes.Minor() > 35 {
		return err
	}
	for _, machine := range machines {
		config, err := p.configOf(machine)
		if err == nil && get(config, gate) == nil {
			err = set(config, true, gate)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// joiner copies a hand-made Machine. The copy joins the cluster the way that
// the KCP's own Machines would.
func (p *plan) joiner(model manifest, name string) ([]manifest, error) {
	config, configErr := p.configOf(model)
	infrastructure, infrastructureErr := p.find(text(model, "spec.infrastructureRef.kind"), text(model, "spec.infrastructureRef.name"))
	if err := errors.Join(configErr, infrastructureErr); err != nil {
		return nil, err
	}
	machine, config, infrastructure := model.DeepCopy(), config.DeepCopy(), infrastructure.DeepCopy()
	objects := []manifest{infrastructure, config, machine}
	for _, object := range objects {
		object.SetName(name)
	}

	var err error
	unstructured.RemoveNestedField(config.Object, "spec", "initConfiguration")
	if join := get(p.controlPlane, "spec.kubeadmConfigSpec.joinConfiguration"); join != nil {
		err = set(config, join, "spec.joinConfiguration")
	}
	return objects, errors.Join(err,
		set(machine, name, "spec.bootstrap.configRef.name"),
		set(machine, name, "spec.infrastructureRef.name"))
}

// skewVersion moves the KCP two minor versions from the Machines. Moving the
// Machines instead would need a second machine image on a cloud.
func (p *plan) skewVersion() (string, error) {
	const oldestSupported = 31
	current, err := p.version()
	if err != nil {
		return "", err
	}
	minor := current.Minor() + 2
	if current.Minor() >= oldestSupported+2 {
		minor = current.Minor() - 2
	}
	skewed := fmt.Sprintf("v%d.%d.0", current.Major(), minor)
	return skewed, set(p.controlPlane, skewed, "spec.version")
}

func (p *plan) version() (*version.Version, error) {
	parsed, err := version.ParseSemantic(text(p.controlPlane, "spec.version"))
	if err != nil {
		return nil, fmt.Errorf("the KubeadmControlPlane's version: %w", err)
	}
	return parsed, nil
}

func (p *plan) configOf(machine manifest) (manifest, error) {
	return p.find(configKind, text(machine, "spec.bootstrap.configRef.name"))
}

func (p *plan) find(kind, name string) (manifest, error) {
	for _, object := range ofKind(p.step1, kind) {
		if object.GetName() == name {
			return object, nil
		}
	}
	return nil, fmt.Errorf("its Machine needs a %s named %q and labelled %s", kind, name, step1Label)
}

func labelled(objects []unstructured.Unstructured, label string) []manifest {
	var found []manifest
	for i := range objects {
		if hasLabel(&objects[i], label) {
			found = append(found, objects[i].DeepCopy())
		}
	}
	return found
}

func ofKind(objects []manifest, kind string) []manifest {
	return slices.DeleteFunc(slices.Clone(objects), func(object manifest) bool { return object.GetKind() != kind })
}

func hasLabel(object manifest, label string) bool {
	_, ok := object.GetLabels()[label]
	return ok
}

func hasControlPlaneRef(cluster manifest) bool { return get(cluster, "spec.controlPlaneRef") != nil }

func get(object manifest, path string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, strings.Split(path, ".")...)
	return value
}

func text(object manifest, path string) string {
	value, _ := get(object, path).(string)
	return value
}

func set(object manifest, value any, path string) error {
	return unstructured.SetNestedField(object.Object, value, strings.Split(path, ".")...)
}
