// Package nodeconfig writes the settings of containerd, CNI, kubelet and
// kubeadm that suit a sandbox.
package nodeconfig

import (
	"bytes"
	"embed"
	"net/netip"
	"text/template"
)

// Where the files go on a machine.
const (
	ContainerdPath = "/etc/containerd/config.toml"
	CNIPath        = "/etc/cni/net.d/10-aftermath.conflist"
	KubeletPath    = "/var/lib/kubelet/config.yaml"
	// KubeadmPath is proxy.KubeadmConfigPath.
	KubeadmPath = "/etc/aftermath/kubeadm.yaml"

	AuthorityPath          = "/etc/kubernetes/pki/ca.crt"
	ServingCertificatePath = "/etc/kubernetes/pki/kubelet.crt"
	ServingKeyPath         = "/etc/kubernetes/pki/kubelet.key"
)

//go:embed *.tmpl
var templates embed.FS

// Machine holds what differs between machines. No value needs quoting.
type Machine struct {
	SandboxImage string
	Address      netip.Addr
	Pods         netip.Prefix
	// DNS is set in a cluster with Services. Its pods are then routed and not bridged,
	// so that kube-proxy sees their traffic without the br_netfilter module.
	DNS netip.Addr

	// ProviderID and Taint are for a cluster's node. Taint is a key, or empty.
	ProviderID, Taint string
	// The rest is for kubeadm. Shared is nil for a machine with no peers.
	KubernetesVersion, NodeName string
	Shared                      *SharedCluster
}

// SharedCluster is what the machine at First makes with "kubeadm init", and its peers join.
type SharedCluster struct {
	First                 netip.Addr
	Token, CertificateKey string
}

// Joins reports whether the machine is to join a peer's cluster.
func (m Machine) Joins() bool { return m.Shared != nil && m.Shared.First != m.Address }

// Render returns the content of the file for one of the first four paths above.
func (m Machine) Render(path string) ([]byte, error) {
	name := map[string]string{ContainerdPath: "containerd.toml", CNIPath: "cni.json", KubeletPath: "kubelet.yaml", KubeadmPath: "kubeadm.yaml"}[path]
	var content bytes.Buffer
	err := template.Must(template.ParseFS(templates, "*.tmpl")).ExecuteTemplate(&content, name+".tmpl", m)
	return content.Bytes(), err
}
