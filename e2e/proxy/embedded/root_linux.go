package embedded

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/capture"
)

func (p *provider) needsSudo() bool { return p.options.Sudo && os.Geteuid() != 0 }

// keepSudo keeps sudo from forgetting the password during a long build.
func (p *provider) keepSudo(ctx context.Context) (stop func()) {
	ctx, stop = context.WithCancel(ctx)
	if p.needsSudo() {
		// If it fails, asRoot does too, and says why.
		go wait.UntilWithContext(ctx, func(context.Context) { _ = exec.Command("sudo", "-n", "true").Run() }, time.Minute)
	}
	return stop
}

// asRoot runs a command of the supervisor, the one program that needs root.
func (p *provider) asRoot(ctx context.Context, command string, input io.Reader) error {
	built, err := p.options.Programs.Get(ctx, programs.Supervisor, programs.Linux())
	if err != nil {
		return err
	}
	args := []string{built.Path, command}
	if p.needsSudo() {
		// A prompt would stop this process, which is in the terminal's background.
		args = append([]string{"sudo", "-n", "--"}, args...)
	}
	process := exec.CommandContext(ctx, args[0], args[1:]...)
	process.Stdin, process.WaitDelay = input, time.Second
	if _, err := capture.Command(process); err != nil {
		return fmt.Errorf("the supervisor could not %s: %w", command, err)
	}
	return nil
}
