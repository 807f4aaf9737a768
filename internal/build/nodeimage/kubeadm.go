package nodeimage

import (
	_ "embed"
	"strings"
)

//go:embed files/kubeadm.yaml
var kubeadmConfig string

// KubeadmConfig suits "kubeadm init" on a scratch machine that runs a node image
// of a Kubernetes version.
func KubeadmConfig(version string) []byte {
	return []byte(strings.ReplaceAll(kubeadmConfig, "@VERSION@", version))
}
