//go:build unix

package driver

import (
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"
)

// echoWindow is how soon a second signal counts as a copy of the first. A signal
// to make's process group arrives twice: directly, and passed on by make.
const echoWindow = 500 * time.Millisecond

// runPassingSignals gives Ginkgo and its processes a group of their own, so that
// each hears of an interruption exactly once: a second one skips the cleanup.
func runPassingSignals(command *exec.Cmd) error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(signals)

	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := command.Start(); err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	for passed := (time.Time{}); ; {
		select {
		case err := <-ended:
			return err
		case <-signals:
			if time.Since(passed) > echoWindow {
				passed = time.Now()
				_ = syscall.Kill(-command.Process.Pid, syscall.SIGINT)
			}
		}
	}
}
