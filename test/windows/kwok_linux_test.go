package windows

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"

	"github.com/aftermath-e2e/aftermath/internal/family/subpath"
)

// The simulated nodes. Each has a kubelet version of its own, and so a case of its own.
const (
	// soundNode ends a pod and keeps nothing of it.
	soundNode = "sound"
	// leakyNode ends a pod and keeps its folder.
	leakyNode = "leaky"
	// stuckNode leaves the pod Terminating; testdata/kwok.yaml names it too.
	stuckNode = "stuck"
	// preciousNode has an old kubelet, and is not disposable.
	preciousNode = "precious"
)

var kubelets = map[string]string{soundNode: "v1.37.0", leakyNode: "v1.37.1", stuckNode: "v1.36.3", preciousNode: "v1.36.2"}

const logsConfig = `---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: ClusterLogs
metadata: {name: %s}
spec: {selector: {matchNames: [%[1]s]}, logs: [{logsFile: %q}]}
`

// simulateNodes returns the sound node.
func (p plane) simulateNodes(t *testing.T, kwok string) (sound *corev1.Node) {
	g := NewWithT(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	g.Expect(err).NotTo(HaveOccurred())
	address := listener.Addr().(*net.TCPAddr)
	g.Expect(listener.Close()).To(Succeed())

	config := readFile(t, "testdata/kwok.yaml")
	for name := range kubelets {
		node, err := p.client.CoreV1().Nodes().Create(t.Context(), windowsNode(name, address), metav1.CreateOptions{})
		g.Expect(err).NotTo(HaveOccurred())
		config += fmt.Sprintf(logsConfig, subpath.PodName(node), writeLog(t, subpath.PodName(node)))
		if name == soundNode {
			sound = node
		}
	}

	self, err := os.Executable()
	g.Expect(err).NotTo(HaveOccurred())
	programs := t.TempDir()
	g.Expect(os.Symlink(self, filepath.Join(programs, powerShell))).To(Succeed())
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	g.Expect(err).NotTo(HaveOccurred())
	startDaemon(t, []string{"PATH=" + programs, "KUBECONFIG=" + p.kubeconfig, "LEAKED=" + t.TempDir()}, kwok,
		"--kubeconfig", p.kubeconfig, "--config", writeFile(t, "kwok.yaml", config), "--manage-all-nodes", "--server-address", address.String(),
		"--tls-cert-file", writeFile(t, "tls.crt", string(certificate)), "--tls-private-key-file", writeFile(t, "tls.key", string(key)))
	g.Eventually(p.client.CoreV1().Nodes().List, patience, poll).WithContext(t.Context()).WithArguments(metav1.ListOptions{}).
		Should(HaveField("Items", HaveEach(HaveField("Status.Phase", corev1.NodeRunning))), "kwok starts the nodes")
	g.Eventually(func() error {
		connection, err := net.Dial("tcp", address.String())
		if err != nil {
			return err
		}
		return connection.Close()
	}, patience, poll).Should(Succeed(), "kwok listens")
	return sound
}

func windowsNode(name string, kubelet *net.TCPAddr) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name:        name,
			Labels:      map[string]string{corev1.LabelHostname: name, corev1.LabelOSStable: "windows", corev1.LabelWindowsBuild: "10.0.20348"},
			Annotations: map[string]string{"kwok.x-k8s.io/node": "fake"},
		},
		Status: corev1.NodeStatus{
			NodeInfo:        corev1.NodeSystemInfo{OperatingSystem: "windows", Architecture: "amd64", KubeletVersion: kubelets[name]},
			Addresses:       []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: kubelet.IP.String()}},
			DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: int32(kubelet.Port)}},
		},
	}
}

// writeLog writes what the pod would print, as a container runtime stores it.
func writeLog(t *testing.T, podName string) string {
	var log strings.Builder
	for line := range strings.Lines(strings.ReplaceAll(readFile(t, "testdata/made-up-mounts.txt"), "POD_NAME", podName)) {
		log.WriteString("2026-01-01T00:00:00.000000000Z stdout F " + line)
	}
	return writeFile(t, "0.log", log.String())
}

func readFile(t *testing.T, name string) string {
	content, err := os.ReadFile(name)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return string(content)
}
