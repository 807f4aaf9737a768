// Package programs builds, fetches and caches the programs that the suite runs.
package programs

// Program names a program. It is also the name of its file, unless its recipe
// gives another.
type Program string

// Upstream's programs.
const (
	Etcd                  Program = "etcd"
	KubeAPIServer         Program = "kube-apiserver"
	KubeControllerManager Program = "kube-controller-manager"
	KubeScheduler         Program = "kube-scheduler"
	Kubelet               Program = "kubelet"
	Kubeadm               Program = "kubeadm"
	Kubectl               Program = "kubectl"
	KubeProxy             Program = "kube-proxy"
	CoreDNS               Program = "coredns"

	Containerd     Program = "containerd"
	ContainerdShim Program = "containerd-shim-runc-v2"
	Ctr            Program = "ctr"
	Runc           Program = "runc"
	Busybox        Program = "busybox"

	CNIBridge    Program = "bridge"
	CNIPtp       Program = "ptp"
	CNIHostLocal Program = "host-local"
	CNILoopback  Program = "loopback"
	CNIPortMap   Program = "portmap"

	CAPICore           Program = "capi-core"
	CAPIBootstrap      Program = "capi-bootstrap"
	CAPIControlPlane   Program = "capi-control-plane"
	CAPIInfrastructure Program = "capi-infrastructure"
)

// The suite's own programs.
const (
	Supervisor  Program = "aftermath-supervisor"
	Probe       Program = "aftermath-probe"
	Launcher    Program = "envtest-launcher"
	OldLauncher Program = "envtest-launcher-v0.11.2"
	Signer      Program = "signer"
	Relay       Program = "aftermath-relay"
	Reaper      Program = "node-reaper"
)

// The pinned versions. A test holds them to go.mod.
const (
	KubernetesVersion        = "v1.36.3"
	EtcdVersion              = "v3.6.15"
	ClusterAPIVersion        = "v1.14.2"
	ControllerRuntimeVersion = "v0.24.1"
	ContainerdVersion        = "v2.3.7"
	CoreDNSVersion           = "v1.14.6"
	CNIVersion               = "v1.9.1"
)
