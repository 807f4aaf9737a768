//go:build !linux

package programs

import "os/exec"

// endWithParent has no means outside Linux.
func endWithParent(*exec.Cmd) {}
