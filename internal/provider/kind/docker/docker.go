// Package docker runs the docker command. kind does the same, so both always
// speak to the same engine, whichever way the user has chosen it.
package docker

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"
)

// Run runs docker, and returns what it printed without the surrounding space.
func Run(ctx context.Context, args ...string) (string, error) {
	return Feed(ctx, nil, args...)
}

// Feed is Run with an input.
func Feed(ctx context.Context, stdin io.Reader, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(ctx, "docker", args...)
	command.Stdin, command.Stdout, command.Stderr = stdin, &stdout, &stderr
	command.WaitDelay = time.Second
	if err := command.Run(); err != nil {
		if ctx.Err() != nil {
			err = ctx.Err()
		}
		// Later arguments may hold a proxy's password.
		return "", fmt.Errorf("docker %s: %w: %s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSpace(stdout.String()), nil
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
	output, err := Run(ctx, "info", "--format", "{{json .}}")
	if err != nil {
		return Engine{}, err
	}
	var engine Engine
	if err := json.Unmarshal([]byte(output), &engine); err != nil {
		return Engine{}, fmt.Errorf("reading docker info: %w", err)
	}
	// Some clients exit with 0 when there is no engine.
	if len(engine.ServerErrors) > 0 {
		return Engine{}, errors.New(strings.Join(engine.ServerErrors, "; "))
	}
	return engine, nil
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
}

// Inspect describes a container.
func Inspect(ctx context.Context, name string) (Container, error) {
	output, err := Run(ctx, "inspect", "--type=container", "--format", "{{json .}}", name)
	if err != nil {
		return Container{}, err
	}
	var container Container
	if err := json.Unmarshal([]byte(output), &container); err != nil {
		return Container{}, fmt.Errorf("reading docker inspect: %w", err)
	}
	return container, nil
}

// HasImage reports whether the engine surely has an image.
func HasImage(ctx context.Context, name string) bool {
	_, err := Run(ctx, "image", "inspect", "--format", "{{.Id}}", "--", name)
	return err == nil
}
