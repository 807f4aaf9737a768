package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/client-go/util/exec"
	"k8s.io/streaming/pkg/httpstream"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/capture"
	"github.com/aftermath-e2e/aftermath/internal/provider/existing/pods"
)

func (m *podMachine) Exec(ctx context.Context, command proxy.Command) error {
	if len(command.Args) == 0 {
		return errors.New("the command is empty")
	}
	url := m.cluster.client.CoreV1().RESTClient().Post().
		Namespace(m.pod.Namespace).Resource("pods").Name(m.pod.Name).SubResource("exec").Timeout(0).
		VersionedParams(&corev1.PodExecOptions{
			Container: pods.Container,
			Command:   slices.Concat(m.wrapper, command.Args),
			Stdin:     command.Stdin != nil, Stdout: true, Stderr: true,
		}, scheme.ParameterCodec).URL()

	// As kubectl does: proxies in front of an API server pass one protocol or the other.
	webSocket, err := remotecommand.NewWebSocketExecutor(m.cluster.rest, http.MethodGet, url.String())
	if err != nil {
		return err
	}
	spdy, err := remotecommand.NewSPDYExecutor(m.cluster.rest, http.MethodPost, url)
	if err != nil {
		return err
	}
	executor, err := remotecommand.NewFallbackExecutor(webSocket, spdy, func(err error) bool {
		return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
	})
	if err != nil {
		return err
	}

	err = executor.StreamWithContext(ctx, remotecommand.StreamOptions{
		Stdin: command.Stdin, Stdout: cmp.Or(command.Stdout, io.Discard), Stderr: cmp.Or(command.Stderr, io.Discard),
	})
	if exit, ok := errors.AsType[exec.CodeExitError](err); ok {
		return &proxy.ExitError{Code: exit.Code}
	}
	if err != nil {
		return fmt.Errorf("running %s on %s: %w", command.Args[0], m.name, err)
	}
	return nil
}

// script runs a shell script, and returns its trimmed output.
func (m *podMachine) script(ctx context.Context, stdin io.Reader, script string, args ...string) (string, error) {
	output, err := capture.Output(func(stdout, stderr io.Writer) error {
		return m.Exec(ctx, proxy.Command{Args: append([]string{"sh", "-ec", script, "sh"}, args...), Stdin: stdin, Stdout: stdout, Stderr: stderr})
	})
	return strings.TrimSpace(output), err
}
