package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/capture"
	"github.com/aftermath-e2e/aftermath/internal/kube"
	"github.com/aftermath-e2e/aftermath/internal/provider/existing/pods"
)

func (m *podMachine) Exec(ctx context.Context, command proxy.Command) error {
	if len(command.Args) == 0 {
		return errors.New("the command is empty")
	}
	program := command.Args[0]
	command.Args = slices.Concat(m.wrapper, command.Args)
	err := kube.Exec(ctx, m.cluster.rest, m.cluster.client, m.pod, pods.Container, command)
	if _, ran := errors.AsType[*proxy.ExitError](err); err != nil && !ran {
		return fmt.Errorf("running %s on %s: %w", program, m.name, err)
	}
	return err
}

// script runs a shell script, and returns its trimmed output.
func (m *podMachine) script(ctx context.Context, stdin io.Reader, script string, args ...string) (string, error) {
	output, err := capture.Output(func(stdout, stderr io.Writer) error {
		return m.Exec(ctx, proxy.Command{Args: append([]string{"sh", "-ec", script, "sh"}, args...), Stdin: stdin, Stdout: stdout, Stderr: stderr})
	})
	return strings.TrimSpace(output), err
}
