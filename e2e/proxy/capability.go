package proxy

import "fmt"

// Capability is something that a spec needs and a cluster may lack.
type Capability string

// The capabilities.
const (
	// NodeAccess is running commands on the cluster's nodes.
	NodeAccess Capability = "node-access"
	// Scratch is making machines that are thrown away.
	Scratch Capability = "scratch"
	// Kubeadm is making scratch machines on which kubeadm init can run.
	Kubeadm Capability = "kubeadm"
	// PowerCut is making scratch machines and claimed nodes that are PowerCutters.
	PowerCut Capability = "power-cut"
	// LoopDevices means that a claimed node may attach loop devices, and that none outlives its machine.
	LoopDevices Capability = "loop-devices"
	// Peers is making scratch machines that share a private network.
	Peers Capability = "peers"
	// Upgrade is making scratch machines with two releases of Kubernetes.
	Upgrade Capability = "upgrade"
	// OwnNode is claiming a node, and stopping its kubelet.
	OwnNode Capability = "own-node"
	// Replace is destroying a claimed node's machine and booting another.
	Replace Capability = "replace"
	// Reboot is restarting a claimed node's machine.
	Reboot Capability = "reboot"
	// InstanceID is looking up the identity of the machine behind a node.
	InstanceID Capability = "instance-id"
	// OwnApprover means that Kubernetes' approver of kubelet certificates is
	// off, so that the suite may run the node reaper in its place.
	OwnApprover Capability = "own-approver"
	// ClusterAPI is a management cluster with the Cluster API controllers.
	ClusterAPI Capability = "cluster-api"
	// InMemoryMachines means that the management cluster has upstream's
	// in-memory infrastructure provider, which the built-in template uses.
	InMemoryMachines Capability = "in-memory-machines"
	// ControllerRestart is killing the KubeadmControlPlane controller.
	ControllerRestart Capability = "controller-restart"
)

// Unsupported says why a cluster lacks a capability. A spec that meets one is
// skipped with its reason.
type Unsupported struct {
	Capability Capability
	// Reason names the config key that would enable the capability, if one would.
	Reason string
}

func (u *Unsupported) Error() string {
	return fmt.Sprintf("needs %s: %s", u.Capability, u.Reason)
}
