package programs

import (
	"os/exec"
	"syscall"
)

// endWithParent keeps a build from outliving a run that is killed, and from
// writing into a cache entry whose lock is gone.
func endWithParent(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
