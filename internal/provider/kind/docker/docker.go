// Package docker runs the docker command. kind does the same, so both always
// speak to the same engine, whichever way the user has chosen it.
package docker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"

	"github.com/aftermath-e2e/aftermath/internal/capture"
)

// Run runs docker, and returns what it printed without the surrounding space.
func Run(ctx context.Context, args ...string) (string, error) {
	return Feed(ctx, nil, args...)
}

// Feed is Run with an input.
func Feed(ctx context.Context, stdin io.Reader, args ...string) (string, error) {
	command := exec.CommandContext(ctx, "docker", args...)
	command.Stdin, command.WaitDelay = stdin, time.Second
	output, err := capture.Command(command)
	if err != nil {
		// Later arguments may hold a proxy's password.
		return "", fmt.Errorf("docker %s: %w", args[0], cmp.Or(ctx.Err(), err))
	}
	return output, nil
}

// List is Run for a command that prints one name or ID a line.
func List(ctx context.Context, args ...string) ([]string, error) {
	output, err := Run(ctx, args...)
	return strings.Fields(output), err
}

// Engine describes a Docker engine.
type Engine struct {
	ID           string
	OSType       string
	ServerErrors []string
}

// Info asks the engine about itself.
func Info(ctx context.Context) (Engine, error) {
	engine, err := describe[Engine](ctx, "info", "--format", "{{json .}}")
	// Some clients exit with 0 when there is no engine.
	if len(engine.ServerErrors) > 0 {
		return Engine{}, errors.New(strings.Join(engine.ServerErrors, "; "))
	}
	return engine, err
}

// Container is the part of "docker inspect" that the suite uses.
type Container struct {
	ID    string
	State struct {
		Running   bool
		StartedAt string
	}
	Config struct {
		Env []string
	}
	HostConfig struct {
		// Binds are SOURCE:TARGET, and maybe :OPTIONS.
		Binds   []string
		Devices []struct{ PathOnHost string }
	}
}

// Inspect describes a container.
func Inspect(ctx context.Context, name string) (Container, error) {
	return describe[Container](ctx, "inspect", "--type=container", "--format", "{{json .}}", name)
}

func describe[T Engine | Container](ctx context.Context, args ...string) (described T, err error) {
	output, err := Run(ctx, args...)
	if err != nil {
		return described, err
	}
	if err := json.Unmarshal([]byte(output), &described); err != nil {
		return described, fmt.Errorf("reading docker %s: %w", args[0], err)
	}
	return described, nil
}

// HasImage reports whether the engine surely has an image.
func HasImage(ctx context.Context, name string) bool {
	_, err := Run(ctx, "image", "inspect", "--format", "{{.Id}}", "--", name)
	return err == nil
}
