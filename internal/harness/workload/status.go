package workload

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// ContainerIDs lists the pod's containers, past and present, without the runtime's prefix.
func ContainerIDs(pod *corev1.Pod) []string {
	var ids []string
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		ids = append(ids, BareID(status.ContainerID))
		if last := status.LastTerminationState.Terminated; last != nil {
			ids = append(ids, BareID(last.ContainerID))
		}
	}
	return slices.DeleteFunc(slices.Compact(ids), func(id string) bool { return id == "" })
}

// BareID takes the runtime's prefix off.
func BareID(containerID string) string {
	_, id, _ := strings.Cut(containerID, "://")
	return id
}

// Name names a pod in a message.
func Name(pod *corev1.Pod) string {
	return fmt.Sprintf("pod %s/%s (UID %s)", pod.Namespace, pod.Name, pod.UID)
}

// Hopeless says why waiting for a pod is of no use.
func Hopeless(pod *corev1.Pod) error {
	stuck := pod.Status.Phase == corev1.PodFailed
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		waiting := status.State.Waiting
		stuck = stuck || status.RestartCount > 2 || (waiting != nil && waiting.Reason == "InvalidImageName")
	}
	if stuck {
		return fmt.Errorf("%s will not run: %s", Name(pod), Describe(pod))
	}
	return nil
}

// Describe words a pod's status.
func Describe(pod *corev1.Pod) string {
	parts := []string{strings.TrimSpace(fmt.Sprintf("phase %s %s %s", pod.Status.Phase, pod.Status.Reason, pod.Status.Message))}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		state := "running"
		if waiting := status.State.Waiting; waiting != nil {
			state = fmt.Sprintf("waiting: %s %s", waiting.Reason, waiting.Message)
		} else if ended := status.State.Terminated; ended != nil {
			state = fmt.Sprintf("ended with %d %s", ended.ExitCode, ended.Message)
		}
		parts = append(parts, strings.TrimSpace("container "+status.Name+" "+state))
	}
	return strings.Join(parts, ", ")
}
