package adoption

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// State is one look at a Cluster. It holds no secret.
type State struct {
	Cluster      Ref
	Available    Condition
	ControlPlane ControlPlane
	// Machines are the control-plane ones.
	Machines []Machine
	Configs  []Config
	Secrets  []Secret
}

// Ref identifies an object. The zero value is "none".
type Ref struct {
	Kind string
	Name string
	UID  types.UID
}

func (r Ref) String() string {
	if r.UID == "" {
		return "nothing"
	}
	return r.Kind + " " + r.Name
}

// Object is who an object is and whose.
type Object struct {
	Ref
	Controller Ref
	// Deleted is also true while finalizers still hold it.
	Deleted bool
}

// Condition is a status condition. One that is absent or stale is not True.
type Condition struct {
	True   bool
	Detail string
}

// ControlPlane is the KCP. It is zero before step 2.
type ControlPlane struct {
	Ref
	// Noticed means that the controller has begun to work on it.
	Noticed bool
	// Current means that its status describes its present spec.
	Current          bool
	ReadyReplicas    int
	UpToDateReplicas int
}

// Machine is a control-plane Machine.
type Machine struct {
	Object
	Bootstrapped bool
	NodeReady    Condition
	UpToDate     Condition
}

// Config is a KubeadmConfig.
type Config struct {
	Object
	// A key that ends in "Secret" would be redacted from the evidence.
	DataSecret string `json:"DataSecretName"`
}

// Secret is a Secret that carries the Cluster's label.
type Secret struct {
	Object
	// Digest changes when the data does.
	Digest string
}

func (c *cluster) look(ctx context.Context) (State, error) {
	var (
		cluster       clusterv1.Cluster
		controlPlanes controlplanev1.KubeadmControlPlaneList
		machines      clusterv1.MachineList
		configs       bootstrapv1.KubeadmConfigList
		secrets       corev1.SecretList
	)
	namespace := client.InNamespace(c.namespace)
	if err := errors.Join(
		c.api.Get(ctx, client.ObjectKeyFromObject(c.object()), &cluster),
		c.api.List(ctx, &controlPlanes, namespace),
		c.api.List(ctx, &machines, namespace, controlPlaneMachines),
		c.api.List(ctx, &configs, namespace),
		c.api.List(ctx, &secrets, namespace, c.members()),
	); err != nil {
		return State{}, err
	}

	state := State{Cluster: objectOf(clusterKind, &cluster).Ref, Available: conditionOf(&cluster, cluster.Generation, clusterv1.AvailableCondition)}
	for _, kcp := range controlPlanes.Items {
		state.ControlPlane = ControlPlane{
			Ref:              objectOf(controlPlaneKind, &kcp).Ref,
			Noticed:          conditions.IsFalse(&kcp, clusterv1.PausedCondition),
			Current:          kcp.Status.ObservedGeneration == kcp.Generation,
			ReadyReplicas:    int(ptr.Deref(kcp.Status.ReadyReplicas, 0)),
			UpToDateReplicas: int(ptr.Deref(kcp.Status.UpToDateReplicas, 0)),
		}
	}
	for _, machine := range machines.Items {
		state.Machines = append(state.Machines, Machine{
			Object:       objectOf(machineKind, &machine),
			Bootstrapped: machine.Spec.Bootstrap.DataSecretName != nil,
			NodeReady:    conditionOf(&machine, machine.Generation, clusterv1.MachineNodeReadyCondition),
			UpToDate:     conditionOf(&machine, machine.Generation, clusterv1.MachineUpToDateCondition),
		})
	}
	for _, config := range configs.Items {
		state.Configs = append(state.Configs, Config{objectOf(configKind, &config), config.Status.DataSecretName})
	}
	for _, secret := range secrets.Items {
		state.Secrets = append(state.Secrets, Secret{objectOf(secretKind, &secret), digest(secret.Data)})
	}
	return state, nil
}

func objectOf(kind string, object metav1.Object) Object {
	found := Object{Ref: Ref{kind, object.GetName(), object.GetUID()}, Deleted: object.GetDeletionTimestamp() != nil}
	if controller := metav1.GetControllerOf(object); controller != nil {
		found.Controller = Ref{controller.Kind, controller.Name, controller.UID}
	}
	return found
}

func conditionOf(object conditions.Getter, generation int64, name string) Condition {
	condition := conditions.Get(object, name)
	switch {
	case condition == nil:
		return Condition{Detail: "it has no " + name + " condition"}
	case condition.ObservedGeneration != generation:
		return Condition{Detail: "its " + name + " condition is stale"}
	}
	return Condition{condition.Status == metav1.ConditionTrue, strings.Join(strings.Fields(cmp.Or(condition.Message, condition.Reason)), " ")}
}

// digest relies on fmt, which prints a map in the order of its keys.
func digest(data map[string][]byte) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", data)))
}

func (s State) secret(name string) (Secret, bool) {
	i := slices.IndexFunc(s.Secrets, func(secret Secret) bool { return secret.Name == name })
	if i < 0 {
		return Secret{}, false
	}
	return s.Secrets[i], true
}

func (s State) hasMachine(uid types.UID) bool {
	return slices.ContainsFunc(s.Machines, func(machine Machine) bool { return machine.UID == uid })
}
