package adoption

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/cluster-api/test/framework/clusterctl"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/data"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
)

func builtIn(t testing.TB) string {
	content, err := data.FS.ReadFile(builtInTemplate)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return string(content)
}

func planOf(t testing.TB, template string, replicas int, variables map[string]string) (*plan, error) {
	return templateRenderer([]byte(template), &config.Config{Variables: variables}).plan(t.Context(), Parameters{Namespace: "n", ClusterName: "c", Replicas: replicas})
}

func TestTheAWSTemplateGrowsByMachinesThatJoin(t *testing.T) {
	g := NewWithT(t)
	template, err := os.ReadFile("../../../config/cluster-template-kcp-adoption-aws.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	p, err := planOf(t, string(template), 3, map[string]string{"AWS_REGION": "r", "CNI_MANIFEST_URL": "cni", "AWS_CCM_MANIFEST_URL": "ccm"})
	g.Expect(err).NotTo(HaveOccurred())

	g.Expect(get(p.controlPlane, "spec.replicas")).To(BeEquivalentTo(3))
	g.Expect(p.joiners).To(HaveLen(2))
	infrastructure, joining, machine := p.joiners[1][0], p.joiners[1][1], p.joiners[1][2]
	g.Expect(title(infrastructure)).To(Equal("AWSMachine c-joiner-3"))
	g.Expect(get(infrastructure, "spec.sshKeyName")).To(Equal(""), "an absent name would ask for the default key")
	g.Expect(text(machine, "spec.infrastructureRef.name")).To(Equal("c-joiner-3"))
	g.Expect(text(machine, "spec.bootstrap.configRef.name")).To(Equal(joining.GetName()))
	g.Expect(get(joining, "spec.initConfiguration")).To(BeNil())
	g.Expect(text(joining, "spec.joinConfiguration.nodeRegistration.name")).To(ContainSubstring("local_hostname"))
}

func TestMachinesHaveTheReleaseUnderTest(t *testing.T) {
	g, cfg := NewWithT(t), &config.Config{Kubernetes: config.Kubernetes{Version: "v1.33.13"}}
	p, err := templateRenderer([]byte(builtIn(t)), cfg).plan(t.Context(), Parameters{Namespace: "n", ClusterName: "c", Replicas: 1})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(text(ofKind(p.step2, controlPlaneKind)[0], "spec.version")).To(Equal("v1.33.13"))
}

func TestVersionsDecideTheFeatureGateAndTheSkew(t *testing.T) {
	for version, want := range map[string]struct {
		gate   bool
		skewed string
	}{"v1.30.1": {false, "v1.32.0"}, "v1.31.4": {true, "v1.33.0"}, "v1.35.0": {true, "v1.33.0"}, "v1.36.3": {false, "v1.34.0"}} {
		g := NewWithT(t)
		p, err := planOf(t, builtIn(t), 3, map[string]string{VersionVariable: version})
		g.Expect(err).NotTo(HaveOccurred())
		for _, kubeadm := range []manifest{ofKind(p.step1, configKind)[0], p.joiners[0][1]} {
			g.Expect(get(kubeadm, "spec.clusterConfiguration.featureGates.ControlPlaneKubeletLocalMode") == true).To(Equal(want.gate), version)
		}
		g.Expect(p.skewVersion()).To(Equal(want.skewed))
		g.Expect(text(ofKind(p.step2, controlPlaneKind)[0], "spec.version")).To(Equal(want.skewed))
	}
}

func TestAFaultyTemplateIsRefusedWithTheConfig(t *testing.T) {
	for _, mistake := range []struct{ find, with, want string }{
		{"kcp-adoption.step1", "other", "one Cluster labelled kcp-adoption.step1"},
		{"kcp-adoption.step2", "other", "one KubeadmControlPlane"},
		{"cluster.x-k8s.io/control-plane", "other", "it needs a Machine"},
		{"controlPlaneRef", "other", "the Cluster twice"},
		{"kind: DevMachine\n", "kind: Other\n", "needs a DevMachine named"},
		{"${KUBERNETES_VERSION}", "latest", "the KubeadmControlPlane's version"},
		{"localhost", "${AFTERMATH_UNSET}", "AFTERMATH_UNSET"},
	} {
		g := NewWithT(t)
		cfg := config.Default()
		cfg.Adoption.Template = filepath.Join(t.TempDir(), "template.yaml")
		g.Expect(os.WriteFile(cfg.Adoption.Template, []byte(strings.ReplaceAll(builtIn(t), mistake.find, mistake.with)), 0o600)).To(Succeed())
		g.Expect(CheckConfig(cfg)).To(MatchError(And(HavePrefix("adoption.template"), ContainSubstring(mistake.want))))
	}
}

func TestATemplateWithMoreMachinesSkipsTheSmallerCase(t *testing.T) {
	g := NewWithT(t)
	twoMachines := builtIn(t) + "---\n" + strings.ReplaceAll(strings.Split(builtIn(t), "---\n")[4], "-first", "-second")
	_, err := planOf(t, twoMachines, 1, nil)
	g.Expect(err).To(BeAssignableToTypeOf(&proxy.Unsupported{}))
	p, err := planOf(t, twoMachines, 3, nil)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(p.joiners).To(HaveLen(1))
}

func TestTheManagementContextMustExist(t *testing.T) {
	g := NewWithT(t)
	cfg := config.Default()
	cfg.Adoption.Context = "second"
	g.Expect(CheckConfig(cfg)).To(MatchError(ContainSubstring("adoption.kubeconfig, which is not set")))

	cfg.Adoption.Kubeconfig = filepath.Join(t.TempDir(), "kubeconfig")
	g.Expect(os.WriteFile(cfg.Adoption.Kubeconfig, []byte(`
current-context: first
clusters: [{name: a, cluster: {server: "https://a.invalid"}}, {name: b, cluster: {server: "https://b.invalid"}}]
contexts: [{name: first, context: {cluster: a}}, {name: second, context: {cluster: b}}]`), 0o600)).To(Succeed())
	g.Expect(loadKubeconfig(cfg.Adoption)).To(HaveField("Clusters", And(HaveLen(1), HaveKey("b"))))

	cfg.Adoption.Context = "third"
	g.Expect(CheckConfig(cfg)).To(MatchError(ContainSubstring("third")))
}

func TestAProvidersIntervalsApply(t *testing.T) {
	g := NewWithT(t)
	g.Expect(Intervals(&clusterctl.E2EConfig{Intervals: map[string][]string{
		"default/wait-control-plane": {"1m", "1s"}, "kcp-adoption/wait-control-plane": {"25m", "10s"}, "default/wait-delete-cluster": {"20m"},
	}})).To(Equal(map[string]config.Interval{
		"kcp-adoption/wait-machines": {Timeout: 25 * time.Minute, Poll: 10 * time.Second},
		"kcp-adoption/wait-delete":   {Timeout: 20 * time.Minute, Poll: time.Second},
	}))
	_, err := Intervals(&clusterctl.E2EConfig{Intervals: map[string][]string{"default/wait-control-plane": {"soon"}}})
	g.Expect(err).To(MatchError(ContainSubstring("wait-control-plane")))
}

func FuzzPlan(f *testing.F) {
	f.Add(builtIn(f))
	f.Fuzz(func(t *testing.T, template string) {
		if p, err := planOf(t, template, 3, nil); err == nil && get(p.controlPlane, "spec.replicas") != int64(3) {
			t.Errorf("the plan is not for 3 replicas: %v", p.controlPlane)
		}
	})
}
