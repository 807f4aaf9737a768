//go:build unix && !linux

package addon

import "syscall"

// endWithParent has no means outside Linux.
func endWithParent(*syscall.SysProcAttr) {}
