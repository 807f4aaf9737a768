package probe

import (
	"context"
	"os"
)

// StartTraced starts a command as Run would, as a tracee of the calling thread,
// which must be inside InRoot. The command stops before its first instruction,
// and the caller waits for it.
func StartTraced(command Command, output *os.File) (pid int, err error) {
	cmd, err := prepare(context.Background(), command, output, output)
	if err != nil {
		return 0, err
	}
	cmd.SysProcAttr.Ptrace = true
	if err := cmd.Start(); err != nil {
		return 0, explainStart(cmd, err)
	}
	pid = cmd.Process.Pid
	return pid, cmd.Process.Release()
}
