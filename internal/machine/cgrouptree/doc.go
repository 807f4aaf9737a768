// Package cgrouptree makes and removes a cgroup with all that is beneath it,
// on cgroup v1 and v2.
package cgrouptree
