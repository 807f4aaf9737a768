package kube

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/client-go/util/exec"
	"k8s.io/streaming/pkg/httpstream"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
)

// Exec runs a command in a pod's container, as proxy.Machine's does on a machine.
func Exec(ctx context.Context, config *rest.Config, api kubernetes.Interface, pod *corev1.Pod, container string, command proxy.Command) error {
	url := api.CoreV1().RESTClient().Post().
		Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("exec").Timeout(0).
		VersionedParams(&corev1.PodExecOptions{
			Container: container,
			Command:   command.Args,
			Stdin:     command.Stdin != nil, Stdout: true, Stderr: true,
		}, scheme.ParameterCodec).URL()

	// As kubectl does: proxies in front of an API server pass one protocol or the other.
	webSocket, err := remotecommand.NewWebSocketExecutor(config, http.MethodGet, url.String())
	if err != nil {
		return err
	}
	spdy, err := remotecommand.NewSPDYExecutor(config, http.MethodPost, url)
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
	return err
}
