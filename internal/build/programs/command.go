package programs

import (
	"context"
	"fmt"
	"os/exec"

	"github.com/aftermath-e2e/aftermath/internal/capture"
)

func goCommand(ctx context.Context, dir string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, "go", args...)
	command.Dir = dir
	command.Env = append(command.Environ(), "GOWORK=off")
	return command
}

func needGo(work string) error {
	if _, err := exec.LookPath("go"); err != nil {
		return fmt.Errorf("%s with Go, and there is no go on PATH; install Go 1.26 or later (under sudo, keep PATH)", work)
	}
	return nil
}

// run returns what a command prints.
func run(command *exec.Cmd) (string, error) {
	endWithParent(command)
	output, err := capture.Command(command)
	if err != nil {
		return "", fmt.Errorf("%s: %w", command.Args[0], err)
	}
	return output, nil
}
