// Package proxy is the one view that specs have of a cluster, its nodes and
// its scratch machines. Nothing here says which provider is behind it.
package proxy

import (
	"context"

	capi "sigs.k8s.io/cluster-api/test/framework"
)

// Cluster is the cluster under test. Its methods are safe for concurrent use,
// also from several processes.
type Cluster interface {
	capi.ClusterProxy

	// Supports returns nil if the cluster has the capability, an *Unsupported
	// if it lacks it, and any other error if it could not find out.
	Supports(ctx context.Context, capability Capability) error

	// NodeSelector is the label selector for the nodes to judge; empty means all.
	NodeSelector() string

	// Access opens a node for looking at. It needs NodeAccess. Releasing the
	// machine closes the access and leaves the node as it is.
	Access(ctx context.Context, nodeName string) (Machine, error)

	// Scratch makes a machine that is no part of the cluster. It needs Scratch.
	Scratch(ctx context.Context, options ScratchOptions) (Machine, error)

	// Claim gives the caller a Ready Linux node to disturb. It needs OwnNode.
	Claim(ctx context.Context, options ClaimOptions) (Node, error)

	// InstanceIDCommand is a command for the suite's own machine. With NODE_NAME
	// and PROVIDER_ID in its environment it prints the ID of the live instance,
	// or exits with ExitInstanceGone. It needs InstanceID.
	InstanceIDCommand() []string

	// ClusterAPI returns a management cluster, and starts its controllers if
	// they are the provider's to start. It needs ClusterAPI.
	ClusterAPI(ctx context.Context) (Management, error)
}

// ExitInstanceGone is the exit code with which an instance-ID command says
// that the instance surely does not exist. Any other failure means "unknown".
const ExitInstanceGone = 3

// Management is a cluster that runs the Cluster API controllers.
type Management interface {
	capi.ClusterProxy

	// KillControlPlaneController ends the KubeadmControlPlane controller without
	// warning, and returns once a new one serves. It needs ControllerRestart.
	KillControlPlaneController(ctx context.Context) error
}

// ScratchOptions describes a scratch machine.
//
// Every one has bash, coreutils, glibc, a default route that leads nowhere, a
// running containerd with ctr, and etcd and kube-apiserver on PATH and in
// $KUBEBUILDER_ASSETS. Commands on it inherit nothing from the suite's
// environment.
type ScratchOptions struct {
	// Kubeadm adds what "kubeadm init" needs: kubeadm, kubectl and kubelet on
	// PATH, a kubelet service under systemctl, the control-plane images, and a
	// configuration that suits the machine at KubeadmConfigPath.
	Kubeadm bool

	// PowerCut asks for a PowerCutter, whose files are on a real file system. It needs PowerCut.
	PowerCut bool

	// Network names a private network, which the run's machines with that name
	// share. With Kubeadm, the first one's configuration is for "kubeadm init
	// --upload-certs", and a later one's for "kubeadm join" as a control-plane
	// node. It needs Peers.
	Network string

	// Upgrade gives a machine with Kubeadm the minor version before the one under
	// test. Of that one it adds the images, and kubeadm as kubeadm-next. It needs Upgrade.
	Upgrade bool
}

// KubeadmConfigPath is where a scratch machine keeps its kubeadm configuration.
const KubeadmConfigPath = "/etc/aftermath/kubeadm.yaml"

// ClaimOptions describes a claimed node.
type ClaimOptions struct {
	// Name is the name wanted for a new node. A provider that lends a node which
	// is already there ignores it.
	Name string

	// RequestsCertificate makes the kubelet, and those of its replacements, ask
	// for a client certificate through a CertificateSigningRequest. Where the
	// cluster has OwnApprover, the caller must be running an approver.
	RequestsCertificate bool
	// PowerCut asks for a node that is also a PowerCutter. It needs PowerCut.
	PowerCut bool
}

// ClaimedTaint is the key of a NoSchedule taint on the nodes that a provider
// makes for Claim. It keeps other specs' pods away.
const ClaimedTaint = "aftermath-e2e.github.io/claimed"

// RunLabel marks each API object that a run makes outside its namespaces, and
// those namespaces. Its value is the run's ID.
const RunLabel = "aftermath-e2e.github.io/run"
