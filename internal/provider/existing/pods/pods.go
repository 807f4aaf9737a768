// Package pods builds the pods through which the suite reaches a user's nodes.
package pods

import (
	_ "embed"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	imageutils "k8s.io/kubernetes/test/utils/image"
	"k8s.io/utils/ptr"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
)

// Container is the name of each pod's only container.
const Container = "machine"

// lifetime ends the privileged pods of a run that was killed and never cleared up.
const lifetime = 12 * time.Hour

//go:embed scratch-init.sh
var scratchInit string

// Placement says where a pod goes and whose it is.
type Placement struct {
	Namespace string
	Node      string
	RunID     string
}

// DefaultProbeImage is the e2e framework's busybox, which upstream publishes for
// Linux and Windows. It follows KUBE_TEST_REPO_LIST.
func DefaultProbeImage() string {
	return imageutils.GetE2EImage(imageutils.BusyBox)
}

// LinuxProbe shares a node's PID and network namespaces. It mounts no host
// folder: a copy of the host's mounts would pin the volumes under test.
func LinuxProbe(at Placement, image string) *corev1.Pod {
	pod := privileged(at, "probe-", image, "sleep", lifetimeSeconds())
	pod.Spec.HostPID = true
	pod.Spec.HostNetwork = true
	// In memory, because a hardened node runs no program from the disk that kubelet uses.
	addEmptyDir(pod, "tools", proxy.ToolDir, corev1.StorageMediumMemory)
	return pod
}

// WindowsProbe is a HostProcess pod, whose commands run on the node itself.
func WindowsProbe(at Placement, image string) *corev1.Pod {
	pod := base(at, "probe-", image, "powershell.exe", "-NoProfile", "-Command", "Start-Sleep -Seconds "+lifetimeSeconds())
	pod.Spec.OS = &corev1.PodOS{Name: corev1.Windows}
	pod.Spec.HostNetwork = true
	pod.Spec.SecurityContext = &corev1.PodSecurityContext{
		WindowsOptions: &corev1.WindowsSecurityContextOptions{
			HostProcess:   ptr.To(true),
			RunAsUserName: ptr.To(`NT AUTHORITY\SYSTEM`),
		},
	}
	return pod
}

// Scratch boots a kind node image as a machine that shares no namespace, folder
// or network with its node. keepImages keeps the images that it came with.
func Scratch(at Placement, image string, keepImages bool) *corev1.Pod {
	pod := privileged(at, "scratch-", image,
		"unshare", "--cgroup", "--net", "bash", "-c", scratchInit, "scratch-init", strconv.FormatBool(keepImages))
	pod.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "container", Value: "docker"}}
	pod.Spec.Containers[0].TTY = true // systemd logs to the console, and would otherwise find the node's
	addEmptyDir(pod, "var", "/mnt", corev1.StorageMediumDefault)
	return pod
}

func privileged(at Placement, prefix, image string, command ...string) *corev1.Pod {
	pod := base(at, prefix, image, command...)
	pod.Spec.OS = &corev1.PodOS{Name: corev1.Linux}
	pod.Spec.Containers[0].SecurityContext = &corev1.SecurityContext{Privileged: ptr.To(true), RunAsUser: ptr.To[int64](0)}
	return pod
}

func base(at Placement, prefix, image string, command ...string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			GenerateName: prefix,
			Namespace:    at.Namespace,
			Labels:       map[string]string{proxy.RunLabel: at.RunID},
		},
		Spec: corev1.PodSpec{
			NodeName:                      at.Node,
			RestartPolicy:                 corev1.RestartPolicyNever,
			Tolerations:                   []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
			AutomountServiceAccountToken:  ptr.To(false),
			EnableServiceLinks:            ptr.To(false),
			DNSPolicy:                     corev1.DNSDefault,
			TerminationGracePeriodSeconds: ptr.To[int64](1),
			ActiveDeadlineSeconds:         ptr.To(int64(lifetime.Seconds())),
			Containers: []corev1.Container{{
				Name:                     Container,
				Image:                    image,
				ImagePullPolicy:          corev1.PullIfNotPresent,
				Command:                  command,
				TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
			}},
		},
	}
}

func addEmptyDir(pod *corev1.Pod, name, path string, medium corev1.StorageMedium) {
	pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{
		Name:         name,
		VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{Medium: medium}},
	})
	container := &pod.Spec.Containers[0]
	container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: path})
}

func lifetimeSeconds() string { return strconv.Itoa(int(lifetime.Seconds())) }
