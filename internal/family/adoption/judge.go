package adoption

import (
	"fmt"
	"slices"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
)

// Evidence is what became of a Cluster after step 2. Its methods list what is
// not as promised, and need no cluster.
type Evidence struct {
	// Replicas is the size that the KCP was last asked for.
	Replicas      int
	Before, After State
	// Seen is what a watch saw in between, in order.
	Seen []Object
}

// pkiSuffixes name the Secrets with a cluster's certificate authorities and its
// service-account key.
var pkiSuffixes = []string{"-ca", "-etcd", "-proxy", "-sa"}

const kubeconfigSuffix = "-kubeconfig"

// findings tells what may yet come right from what is beyond repair.
type findings struct {
	items []residue.Item
	final bool
}

func (f *findings) pending(format string, args ...any) {
	item := residue.Item{Kind: residue.Object, Description: fmt.Sprintf(format, args...)}
	if !slices.Contains(f.items, item) {
		f.items = append(f.items, item)
	}
}

func (f *findings) broken(format string, args ...any) {
	f.pending(format, args...)
	f.final = true
}

func descriptions(items []residue.Item) []string {
	var lines []string
	for _, item := range items {
		lines = append(lines, item.Description)
	}
	return lines
}

// MachinesKept judges that the KCP controls the hand-made Machines and is
// content with them. Only scaling up may add any.
func (e Evidence) MachinesKept() []residue.Item { return e.machines().items }

func (e Evidence) machines() findings {
	var f findings
	e.checkIdentities(&f)
	kcp := e.After.ControlPlane
	for _, machine := range e.After.Machines {
		if kcp.UID == "" || machine.Controller != kcp.Ref {
			f.pending("%s is controlled by %s, not by the KubeadmControlPlane", machine.Ref, machine.Controller)
		}
		if !machine.UpToDate.True {
			f.pending("%s is not up to date: %s", machine.Ref, machine.UpToDate.Detail)
		}
	}
	if len(e.After.Machines) != e.Replicas || !kcp.Current || kcp.ReadyReplicas != e.Replicas || kcp.UpToDateReplicas != e.Replicas {
		f.pending("%s should have %d Machines, has %d, and reports %d ready and %d up to date",
			kcp.Ref, e.Replicas, len(e.After.Machines), kcp.ReadyReplicas, kcp.UpToDateReplicas)
	}
	if !e.After.Available.True {
		f.pending("%s is not Available: %s", e.After.Cluster, e.After.Available.Detail)
	}
	return f
}

// checkIdentities finds Machines that were deleted, or created without need.
func (e Evidence) checkIdentities(f *findings) {
	for _, machine := range e.Before.Machines {
		if !e.After.hasMachine(machine.UID) {
			f.broken("%s was deleted", machine.Ref)
		}
	}
	var created []Ref
	for _, machine := range e.every(machineKind) {
		if machine.Deleted {
			f.broken("%s was deleted", machine.Ref)
		}
		if !e.Before.hasMachine(machine.UID) && !slices.Contains(created, machine.Ref) {
			created = append(created, machine.Ref)
		}
	}
	if len(e.Before.Machines)+len(created) > e.Replicas {
		for _, machine := range created {
			f.broken("%s was created, which makes %d for a control plane of %d", machine, len(e.Before.Machines)+len(created), e.Replicas)
		}
	}
}

// every lists each state that objects of a kind were in since step 2.
func (e Evidence) every(kind string) []Object {
	objects := slices.Clone(e.Seen)
	for _, machine := range e.After.Machines {
		objects = append(objects, machine.Object)
	}
	for _, secret := range e.After.Secrets {
		objects = append(objects, secret.Object)
	}
	return slices.DeleteFunc(objects, func(object Object) bool { return object.Kind != kind })
}

// SecretsOwned judges who owns the Cluster's Secrets, and that they are the same
// Secrets with the same data.
func (e Evidence) SecretsOwned() []residue.Item { return e.secrets().items }

func (e Evidence) secrets() findings {
	var f findings
	cluster, kcp := e.Before.Cluster.Name, e.After.ControlPlane
	expected := e.Before.expectedSecrets()
	for _, name := range expected {
		before, _ := e.Before.secret(name)
		after, ok := e.After.secret(name)
		if !ok {
			f.broken("Secret %s was deleted", name)
		} else if after.UID != before.UID {
			f.broken("Secret %s was replaced by another of the same name", name)
		}
		if ok && after.Digest != before.Digest {
			f.broken("Secret %s has other data than before", name)
		}
	}
	for _, suffix := range pkiSuffixes {
		if secret, ok := e.After.secret(cluster + suffix); ok && (kcp.UID == "" || secret.Controller != kcp.Ref) {
			f.pending("%s is controlled by %s, not by the KubeadmControlPlane", secret.Ref, secret.Controller)
		}
	}
	for _, config := range e.Before.Configs {
		for _, secret := range e.every(secretKind) {
			if secret.Name == config.DataSecret && secret.Controller != config.Ref {
				f.broken("bootstrap %s passed from its KubeadmConfig to %s", secret.Ref, secret.Controller)
			}
		}
	}
	for _, secret := range e.After.Secrets {
		if !slices.Contains(expected, secret.Name) {
			f.pending("%s is not one of the 4 PKI Secrets, the kubeconfig or a hand-made Machine's bootstrap data", secret.Ref)
		}
	}
	return f
}

// expectedSecrets names the Secrets that hand-made Machines give a Cluster.
func (s State) expectedSecrets() []string {
	names := []string{s.Cluster.Name + kubeconfigSuffix}
	for _, suffix := range pkiSuffixes {
		names = append(names, s.Cluster.Name+suffix)
	}
	for _, config := range s.Configs {
		names = append(names, config.DataSecret)
	}
	return names
}

// NotTaken judges that the KCP never took, replaced or deleted a Machine.
func (e Evidence) NotTaken() []residue.Item {
	var f findings
	for _, machine := range e.every(machineKind) {
		if machine.Controller.Kind == controlPlaneKind && e.Before.hasMachine(machine.UID) {
			f.broken("%s was taken by %s", machine.Ref, machine.Controller)
		}
	}
	e.checkIdentities(&f)
	return f.items
}

// unadopted lists the hand-made Machines that the KCP does not control.
func (e Evidence) unadopted() []string {
	var lines []string
	for _, machine := range e.Before.Machines {
		if !slices.ContainsFunc(e.After.Machines, func(now Machine) bool {
			return now.UID == machine.UID && now.Controller.UID != "" && now.Controller == e.After.ControlPlane.Ref
		}) {
			lines = append(lines, machine.String()+" is not adopted")
		}
	}
	return lines
}

// unsettled lists what is still worth waiting for.
func (e Evidence) unsettled() []string {
	machines, secrets := e.machines(), e.secrets()
	switch {
	case machines.final:
		return nil
	case secrets.final:
		return descriptions(machines.items)
	default:
		return descriptions(slices.Concat(machines.items, secrets.items))
	}
}

// unready lists why a Cluster is not yet the starting point of an adoption.
func (s State) unready(machines int) []string {
	var lines []string
	if len(s.Machines) != machines {
		lines = append(lines, fmt.Sprintf("there are %d control-plane Machines, not %d", len(s.Machines), machines))
	}
	for _, machine := range s.Machines {
		if machine.Controller.UID != "" {
			lines = append(lines, fmt.Sprintf("%s is already controlled by %s", machine.Ref, machine.Controller))
		}
		if !machine.Bootstrapped {
			lines = append(lines, machine.String()+" has no bootstrap data")
		}
	}
	for _, name := range s.expectedSecrets() {
		if _, ok := s.secret(name); !ok {
			lines = append(lines, fmt.Sprintf("the Secret %q is missing", name))
		}
	}
	return lines
}
