// Package release tells which release of the suite is running.
package release

import "runtime/debug"

const module = "github.com/aftermath-e2e/aftermath"

// Version is the suite's module version, also when another module imports it.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, used := range append(info.Deps, &info.Main) {
			if used.Path == module && used.Version != "" {
				return used.Version
			}
		}
	}
	return "(devel)"
}
