package pod

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/data"
)

const podText = "apiVersion: v1\nkind: Pod\nmetadata: {name: app, namespace: default}\nspec:\n  containers: [{name: app, image: app}]\n"

func load(t *testing.T, text string) (*config.Config, error) {
	dir := t.TempDir()
	NewWithT(t).Expect(os.WriteFile(filepath.Join(dir, "pod.yaml"), []byte(text), 0o600)).To(Succeed())
	return config.Parse("config.yaml", []byte("formatVersion: 1\npods:\n- name: mine\n  manifest: ./pod.yaml\n"), dir, Check)
}

func TestAMistakeInAManifestIsNamedWithItsPlace(t *testing.T) {
	for text, complaint := range map[string]string{
		"":                                 "it has no Pod",
		"a: [":                             "no YAML of Kubernetes objects",
		"name: x":                          "object number 1 needs an apiVersion and a kind",
		podText + "---\n" + podText:        "more than one Pod",
		podText + "  nodeName: worker-1\n": `names the node "worker-1"`,
		podText + "---\n{apiVersion: v1, kind: Namespace, metadata: {name: a}}": "it has a Namespace",
		podText + strings.Repeat("#\n", maxManifestSize):                        "larger than 1 MiB",
	} {
		_, err := load(t, text)
		NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring("config.yaml:4: pods[0].manifest"), ContainSubstring(complaint))))
	}
}

func TestAManifestIsMovedToItsNamespaceAndNodeHoweverItWasSaved(t *testing.T) {
	g := NewWithT(t)
	volume := "{apiVersion: v1, kind: PersistentVolume, metadata: {name: 'disk-${NODE_NAME}'}, spec: {claimRef: {namespace: default, name: data}}}"
	text := "# comment\n---\n" + podText + "---\napiVersion: v1\nkind: List\nitems:\n- " + volume + "\n---\n"
	cfg, err := load(t, "\uFEFF"+strings.ReplaceAll(text, "\n", "\r\n"))
	g.Expect(err).NotTo(HaveOccurred())
	m, err := readManifest(cfg.Pods[0].Manifest)
	g.Expect(err).NotTo(HaveOccurred())

	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node", Labels: map[string]string{corev1.LabelHostname: "host"}}}
	node.Spec.Taints = []corev1.Taint{{Key: "claimed", Effect: corev1.TaintEffectNoSchedule}}
	o, err := m.render(node, "own")
	g.Expect(err).NotTo(HaveOccurred())
	var pod corev1.Pod
	var pv corev1.PersistentVolume
	g.Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(o.pod.Object, &pod)).To(Succeed())
	g.Expect(o.needs).To(HaveLen(1))
	g.Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(o.needs[0].Object, &pv)).To(Succeed())
	g.Expect([]string{pod.Namespace, pod.Spec.NodeSelector[corev1.LabelHostname], pod.Spec.Tolerations[0].Key, pv.Name, pv.Spec.ClaimRef.Namespace}).
		To(Equal([]string{"own", "host", "claimed", "disk-node", "own"}))
}

func TestEachBuiltInPodHasAManifest(t *testing.T) {
	for name := range builtins {
		text, err := fs.ReadFile(data.FS, "pod/"+name+".yaml")
		if err == nil {
			_, err = load(t, string(text))
		}
		NewWithT(t).Expect(err).NotTo(HaveOccurred(), name)
	}
}
