package probe

import (
	"slices"
	"strings"
)

// environment is what a command gets: the machine's variables without those
// that could lead it to a real cluster, and then its own. The last of a name counts.
func environment(inherited, own []string) []string {
	defaults := []string{"HOME=/root", "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}
	return slices.Concat(defaults, WithoutAmbientCluster(inherited), own)
}

func lookUp(variables []string, name string) string {
	for _, variable := range slices.Backward(variables) {
		if value, found := strings.CutPrefix(variable, name+"="); found {
			return value
		}
	}
	return ""
}
