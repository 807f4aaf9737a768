//go:build !unix

package addon

import "os/exec"

// runInGroup can end only the command itself here.
func runInGroup(command *exec.Cmd) error { return command.Run() }
