package subpath

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
)

// madeUpNode is Ready. Every node, pod and snapshot in this package's tests is made up.
func madeUpNode(name, system, kubelet string, labels map[string]string, taints ...string) *corev1.Node {
	node := &corev1.Node{}
	node.Name, node.UID, node.Labels = name, "12345678-0000", labels
	node.Status.NodeInfo = corev1.NodeSystemInfo{OperatingSystem: system, KubeletVersion: kubelet, KernelVersion: "10.0.20348"}
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	for _, key := range taints {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule})
	}
	return node
}

func podFor(t testing.TB, system string, shape Shape) *corev1.Pod {
	pod, err := Manifest("space", madeUpNode("node", system, "v1.36.3", nil), shape)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	pod.UID = "0a1b2c3d-1111-2222-3333-444455556666"
	return pod
}

func soundLog(pod *corev1.Pod) string {
	var log strings.Builder
	for _, file := range shownFiles(pod) {
		fmt.Fprintf(&log, "%s:%s\n", file.path, file.content)
	}
	return log.String() + endOfMounts + "\n"
}

func TestOnTalosTheHostPathsAreWhereKubeletSeesThem(t *testing.T) {
	g, node := NewWithT(t), madeUpNode("node", "linux", "v1.36.3", nil)
	node.Status.NodeInfo.OSImage = "Talos (v1.11.2)"
	pod, err := Manifest("space", node, Shape{})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(hostData(pod)).To(HaveEach(HavePrefix("/var/log/containers/space/")))
	g.Expect(sweeperManifest("space", node)).To(HaveField("Spec.Volumes", ConsistOf(HaveField("HostPath.Path", "/var/log/containers"))))
}

func TestEveryMountIsShown(t *testing.T) {
	g := NewWithT(t)
	for shape, mounts := range map[Shape]int{{}: 20, {NoHostPath: true}: 15} {
		pod := podFor(t, "linux", shape)
		g.Expect(pod.Spec.Containers).To(HaveLen(1))
		g.Expect(pod.Spec.Containers[0].VolumeMounts).To(HaveLen(mounts))
		for _, mount := range pod.Spec.Containers[0].VolumeMounts {
			g.Expect(slices.ContainsFunc(shownFiles(pod), func(file shownFile) bool {
				return file.volume == mount.Name && strings.TrimSuffix(file.path, "/name") == strings.TrimSuffix(mount.MountPath, "/name")
			})).To(BeTrue(), mount.MountPath)
		}
	}
}

func TestTheWindowsPodHasWindowsPaths(t *testing.T) {
	g := NewWithT(t)
	pod := podFor(t, "windows", Shape{})
	g.Expect(pod.Spec.Containers[0].VolumeMounts).To(And(HaveLen(20), ContainElement(HaveField("MountPath", `C:\etc\config\key1`))))
	g.Expect(hostData(pod)).To(And(HaveLen(9), HaveEach(MatchRegexp(`^C:\\Windows\\Temp\\space\\host-[^/]+$`))))
}

func TestWrongContent(t *testing.T) {
	g := NewWithT(t)
	pod := podFor(t, "linux", Shape{})
	log := soundLog(pod)
	g.Expect(wrongContent(pod, strings.ReplaceAll(log, "\n", "\r\n")+`/etc/podinfo/labels:zone="a"`)).To(BeEmpty())
	g.Expect(wrongContent(pod, "")).To(HaveLen(20))
	for bad, want := range map[string]string{
		strings.Replace(log, "name:host-inner", "name:host-middle", 1):                         `inner/name (volume host-inner) shows "host-middle"`,
		strings.Replace(log, "/mnt/disk-file:file in disk-1", "grep: /mnt/disk-file: Gone", 1): `/mnt/disk-file (volume disk-1) shows " Gone"`,
		log + "/etc/config/key2:more\n":                                                        `shows "second setting\nmore"`,
		strings.Replace(log, "key1:first made-up", "key1:second made-up", 1):                   "shows 21 bytes of the Secret, and should show 20 bytes of the Secret",
	} {
		g.Expect(wrongContent(pod, bad)).To(ConsistOf(HaveField("Description", ContainSubstring(want))))
	}
}

func FuzzWrongContent(f *testing.F) {
	pod := podFor(f, "linux", Shape{})
	f.Add(soundLog(pod))
	f.Add("grep: /etc/secret/key1:\xff\r\n:\n/etc/config/key1:first made-up secret")
	f.Fuzz(func(t *testing.T, log string) {
		g := NewWithT(t)
		wrong := wrongContent(pod, log)
		g.Expect(wrong).NotTo(ContainElement(HaveField("Description", Or(ContainSubstring("\n"), ContainSubstring("made-up secret")))))
		for _, file := range shownFiles(pod) {
			if !strings.Contains(log, file.path+":"+file.content) {
				g.Expect(wrong).To(ContainElement(HaveField("Description", HavePrefix(file.path+" "))))
			}
		}
	})
}
