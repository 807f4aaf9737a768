//go:build unix

package cluster

import (
	"os/exec"
	"syscall"
)

// shieldFromTerminal keeps Ctrl-C from reaching the command, and makes its time
// limit end its children too.
func shieldFromTerminal(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
}
