package cluster

import (
	"context"
	"regexp"

	corev1 "k8s.io/api/core/v1"

	"github.com/aftermath-e2e/aftermath/internal/kube"
	"github.com/aftermath-e2e/aftermath/internal/provider/existing/pods"
)

// enterable matches the console of a node image whose cgroups are set up. On
// cgroup v2, a command that runs earlier keeps systemd from enabling its controllers.
var enterable = regexp.MustCompile(`Reached target .*Multi-User System|detected cgroup v1`)

func (m *podMachine) obstacleToEntering(ctx context.Context) (string, error) {
	console, err := m.cluster.client.CoreV1().Pods(m.pod.Namespace).GetLogs(m.pod.Name, &corev1.PodLogOptions{Container: pods.Container}).DoRaw(ctx)
	if err != nil {
		return kube.Obstacle(err)
	}
	if !enterable.Match(console) {
		return "its console does not say yet that systemd is up", nil
	}
	return "", nil
}
