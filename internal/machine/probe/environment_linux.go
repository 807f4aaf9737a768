package probe

import (
	"slices"
	"strings"
)

// environment is what a command gets: the machine's variables without those
// that could lead it to a real cluster, and then its own. The last of a name counts.
func environment(inherited, own []string) []string {
	inherited = slices.DeleteFunc(slices.Clone(inherited), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return name == "KUBECONFIG" || name == "USE_EXISTING_CLUSTER" || strings.HasPrefix(name, "KUBERNETES_SERVICE_")
	})
	defaults := []string{"HOME=/root", "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}
	return slices.Concat(defaults, inherited, own)
}

func lookUp(variables []string, name string) string {
	for _, variable := range slices.Backward(variables) {
		if value, found := strings.CutPrefix(variable, name+"="); found {
			return value
		}
	}
	return ""
}
