//go:build !unix

package driver

import (
	"os"
	"os/exec"
	"os/signal"
)

// runPassingSignals only has to outlive Ctrl-C: the console sends it to every process.
func runPassingSignals(command *exec.Cmd) error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt)
	defer signal.Stop(signals)
	return command.Run()
}
