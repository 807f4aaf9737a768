//go:build unix

package addon

import (
	"os/exec"
	"syscall"
)

func runInGroup(command *exec.Cmd) error {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	endWithParent(command.SysProcAttr)
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	if err := command.Start(); err != nil {
		return err
	}
	defer func() { _ = command.Cancel() }() // The group is usually empty by then.
	return command.Wait()
}
