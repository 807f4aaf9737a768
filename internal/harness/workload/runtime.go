package workload

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
)

// IsContainerd2Before24 takes a runtime's version as a Node gives it.
func IsContainerd2Before24(runtime string) bool {
	release, isContainerd := strings.CutPrefix(runtime, "containerd://")
	containerd, err := version.ParseGeneric(release)
	return isContainerd && err == nil && containerd.Major() == 2 && containerd.Minor() <= 3
}
