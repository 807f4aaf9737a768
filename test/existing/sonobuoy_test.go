package existing

import (
	"encoding/base64"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/aftermath-e2e/aftermath/internal/provider/existing/pods"
	"github.com/aftermath-e2e/aftermath/internal/report"
	"github.com/aftermath-e2e/aftermath/internal/run/sonobuoy"
)

// plugin is the part of Sonobuoy's plugin format that ours uses.
type plugin struct {
	Settings struct {
		Name         string   `json:"plugin-name"`
		Description  string   `json:"description"`
		Driver       string   `json:"driver"`
		ResultFormat string   `json:"result-format"`
		ResultFiles  []string `json:"result-files"`
	} `json:"sonobuoy-config"`
	ConfigMap map[string]string `json:"config-map"`
	Pod       corev1.PodSpec    `json:"podSpec"`
	Container corev1.Container  `json:"spec"`
}

// Sonobuoy itself does not run here. The test makes the pod that its Job driver
// would, with a stand-in for its worker.
func TestSonobuoyPluginHandsItsResultsOver(t *testing.T) {
	s := plain(t)
	s.installSuite()
	var p plugin
	s.Expect(yaml.UnmarshalStrict(s.read(root+"/deploy/sonobuoy-plugin.yaml"), &p)).To(Succeed())
	s.Expect(p.Settings.ResultFiles).To(ConsistOf(report.JUnitFile))

	meta := metav1.ObjectMeta{Namespace: account, Name: "plugin", Labels: map[string]string{"sonobuoy-plugin": p.Settings.Name}}
	s.Expect(s.GetClient().Create(t.Context(), &corev1.ConfigMap{ObjectMeta: meta, Data: p.ConfigMap})).To(Succeed())
	s.Expect(s.GetClient().Create(t.Context(), &corev1.Pod{ObjectMeta: meta, Spec: p.assemble(meta.Name)})).To(Succeed())

	pod := s.awaitEnd("sonobuoy-plugin=" + p.Settings.Name)
	t.Log(string(s.log(pod, p.Container.Name)))
	archive, err := base64.StdEncoding.DecodeString(string(s.log(pod, "worker")))
	s.Expect(err).NotTo(HaveOccurred())
	s.expectReportIn(archive)
}

func (p plugin) assemble(configMap string) corev1.PodSpec {
	results := corev1.VolumeMount{Name: "results", MountPath: "/tmp/sonobuoy/results"}
	suite, spec := p.Container, p.Pod
	suite.Env = append(suite.Env, corev1.EnvVar{Name: sonobuoy.ResultsVariable, Value: results.MountPath})
	suite.VolumeMounts = append(suite.VolumeMounts, results, corev1.VolumeMount{Name: "config", MountPath: "/tmp/sonobuoy/config"})
	spec.Containers = append(spec.Containers, suite, corev1.Container{
		Name: "worker", Image: pods.DefaultProbeImage(), VolumeMounts: []corev1.VolumeMount{results},
		Command: []string{"sh", "-ec", `until [ -e "$0" ]; do sleep 1; done; read -r file <"$0" || true; base64 "$file"`, results.MountPath + "/done"},
	})
	spec.Volumes = append(spec.Volumes,
		corev1.Volume{Name: results.Name, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
		corev1.Volume{Name: "config", VolumeSource: corev1.VolumeSource{
			ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: configMap}},
		}})
	return spec
}
