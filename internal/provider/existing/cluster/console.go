package cluster

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/aftermath-e2e/aftermath/internal/provider/existing/pods"
)

const consoleLines int64 = 2000

// scratchMachine keeps its console, the only trace of why a service on it failed.
type scratchMachine struct{ *podMachine }

func (m scratchMachine) Release(ctx context.Context) error {
	return errors.Join(m.saveConsole(ctx), m.podMachine.Release(ctx))
}

func (m scratchMachine) saveConsole(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, undoTimeout/2)
	defer cancel()
	console, err := m.cluster.client.CoreV1().Pods(m.pod.Namespace).
		GetLogs(m.pod.Name, &corev1.PodLogOptions{Container: pods.Container, TailLines: new(consoleLines)}).DoRaw(ctx)
	if err != nil {
		console = fmt.Appendf(nil, "The console could not be read: %v\n", err)
	}
	return m.cluster.options.SaveLog(m.name+".log", console)
}
