// Package subpath runs a pod with many subPath mounts on a node, disturbs and
// deletes it, and finds what is left of it.
package subpath

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	e2epod "k8s.io/kubernetes/test/e2e/framework/pod"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"github.com/aftermath-e2e/aftermath/e2e/data"
	"github.com/aftermath-e2e/aftermath/internal/harness/workload"
)

// Shape varies the pod.
type Shape struct {
	// ExitsOnce makes the container end at its first start, so that it is restarted.
	ExitsOnce bool
	// NoHostPath leaves out the hostPath volumes, and meets the restricted Pod
	// Security Standard.
	NoHostPath bool
}

// PodName is the name of the pod on a node. One namespace may serve several nodes.
func PodName(node *corev1.Node) string { return fmt.Sprintf("subpath-%.8s", node.UID) }

// Manifest is the pod for a node.
func Manifest(namespace string, node *corev1.Node, shape Shape) (*corev1.Pod, error) {
	pod, err := load[corev1.Pod]("pod.yaml")
	if err != nil {
		return nil, err
	}
	pod.Name = PodName(node)
	if shape.NoHostPath {
		dropHostPaths(pod)
	}
	for _, volume := range pod.Spec.Volumes {
		if volume.HostPath != nil {
			volume.HostPath.Path = hostFolder(namespace, node) + volume.HostPath.Path
		}
	}
	container := &pod.Spec.Containers[0]
	for _, file := range shownFiles(pod) {
		container.Args = append(container.Args, file.path)
	}
	if shape.ExitsOnce {
		container.Env = append(container.Env, corev1.EnvVar{Name: "EXIT_ONCE", Value: "yes"})
	}
	place(pod, namespace, node)
	if shape.NoHostPath {
		return pod, restrict(pod)
	}
	return pod, nil
}

// restrict cannot leave Windows to the e2e framework, which adds fields that the
// API server refuses in a pod whose OS is Windows.
func restrict(pod *corev1.Pod) error {
	if pod.Spec.OS.Name != corev1.Windows {
		return e2epod.MixinRestrictedPodSecurity(pod)
	}
	pod.Spec.SecurityContext = &corev1.PodSecurityContext{
		RunAsNonRoot:   ptr.To(true),
		WindowsOptions: &corev1.WindowsSecurityContextOptions{RunAsUserName: ptr.To(e2epod.DefaultNonRootUserName)},
	}
	return nil
}

// sweeperManifest is the pod that removes hostFolder.
func sweeperManifest(namespace string, node *corev1.Node) (*corev1.Pod, error) {
	pod, err := load[corev1.Pod]("sweeper.yaml")
	if err != nil {
		return nil, err
	}
	container := &pod.Spec.Containers[0]
	pod.Spec.Volumes[0].HostPath.Path = tempFolder(node)
	container.Args = []string{container.VolumeMounts[0].MountPath + "/" + namespace}
	place(pod, namespace, node)
	return pod, nil
}

func tempFolder(node *corev1.Node) string {
	if isWindows(node) {
		return "/Windows/Temp"
	}
	// Talos runs kubelet in a container, and it can bind only what that shares with the node.
	if strings.HasPrefix(node.Status.NodeInfo.OSImage, "Talos") {
		return "/var/log/containers"
	}
	return "/tmp"
}

// hostFolder holds the pod's hostPath volumes. The namespace's name is the spec's alone.
func hostFolder(namespace string, node *corev1.Node) string {
	return tempFolder(node) + "/" + namespace
}

// hostData lists the files that the pod writes to its hostPath volumes, as its node names them.
func hostData(pod *corev1.Pod) []string {
	var files []string
	for _, volume := range pod.Spec.Volumes {
		if volume.HostPath == nil {
			continue
		}
		for _, name := range []string{"/name", "/file", "/folder/name"} {
			if pod.Spec.OS.Name == corev1.Windows {
				name = strings.ReplaceAll(name, "/", `\`)
			}
			files = append(files, volume.HostPath.Path+name)
		}
	}
	return files
}

func dropHostPaths(pod *corev1.Pod) {
	pod.Spec.SecurityContext = nil
	pod.Spec.Volumes = slices.DeleteFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.HostPath != nil })
	for _, container := range containers(pod) {
		container.VolumeMounts = slices.DeleteFunc(container.VolumeMounts, func(m corev1.VolumeMount) bool { return !hasVolume(pod, m.Name) })
	}
}

// place binds the pod to the node, and builds it for the node's OS. The
// scripts keep their forward slashes, which busybox on Windows reads too.
func place(pod *corev1.Pod, namespace string, node *corev1.Node) {
	pod.Namespace, pod.Spec.NodeName = namespace, node.Name
	pod.Spec.OS = &corev1.PodOS{Name: corev1.Linux}
	pod.Spec.Tolerations = append(pod.Spec.Tolerations, workload.Tolerations(node)...)
	for _, container := range containers(pod) {
		container.Image = workload.Image()
	}
	if !isWindows(node) {
		return
	}
	pod.Spec.OS.Name, pod.Spec.SecurityContext = corev1.Windows, nil
	for _, container := range containers(pod) {
		for i := range container.VolumeMounts {
			container.VolumeMounts[i].MountPath = windowsPath(container.VolumeMounts[i].MountPath)
		}
	}
	for _, volume := range pod.Spec.Volumes {
		if volume.HostPath != nil {
			volume.HostPath.Path = windowsPath(volume.HostPath.Path)
		}
	}
}

func windowsPath(slashed string) string { return "C:" + strings.ReplaceAll(slashed, "/", `\`) }

func containers(pod *corev1.Pod) []*corev1.Container {
	var all []*corev1.Container
	for _, list := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}

func hasVolume(pod *corev1.Pod, name string) bool {
	return slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == name })
}

func load[T corev1.Pod | corev1.ConfigMap | corev1.Secret](name string) (*T, error) {
	content, err := data.FS.ReadFile("subpath/" + name)
	if err != nil {
		return nil, err
	}
	object := new(T)
	if err := yaml.UnmarshalStrict(content, object); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return object, nil
}
