package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"

	"github.com/aftermath-e2e/aftermath/internal/provider/existing/pods"
	"github.com/aftermath-e2e/aftermath/internal/redact"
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
	dir := filepath.Join(m.cluster.options.Artifacts, "cluster")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, m.name+".log"), redact.Bytes(console), 0o644)
}
