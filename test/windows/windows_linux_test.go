package windows

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	admission "k8s.io/pod-security-admission/api"

	"github.com/aftermath-e2e/aftermath/internal/catalogue"
	"github.com/aftermath-e2e/aftermath/internal/family/subpath"
	"github.com/aftermath-e2e/aftermath/internal/provider/existing/pods"
	"github.com/aftermath-e2e/aftermath/internal/report"
)

const patience, poll = 2 * time.Minute, 100 * time.Millisecond

func TestWindows(t *testing.T) {
	if os.Getenv("AFTERMATH_CONTRACT") != "1" {
		t.Skip("starts a cluster: set AFTERMATH_CONTRACT=1")
	}
	aftermath := build(t, "aftermath", "./cmd/aftermath")
	kwok := build(t, "kwok", "-modfile=test/windows/testdata/kwok.mod", "sigs.k8s.io/kwok/cmd/kwok")
	p := startPlane(t)
	sound := p.simulateNodes(t, kwok)

	t.Run("admission", func(t *testing.T) { p.checkAdmission(t, sound) })
	t.Run("flow", func(t *testing.T) { p.checkFlow(t, aftermath) })
}

func (p plane) checkAdmission(t *testing.T, node *corev1.Node) {
	g := NewWithT(t)
	admit := func(pod *corev1.Pod) error {
		_, err := p.client.CoreV1().Pods(pod.Namespace).Create(t.Context(), pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: "Strict"})
		return err
	}
	manifest := func(namespace string, shape subpath.Shape) *corev1.Pod {
		pod, err := subpath.Manifest(namespace, node, shape)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(pod.Spec.OS.Name).To(Equal(corev1.Windows))
		return pod
	}
	probe := func(namespace string) *corev1.Pod {
		return pods.WindowsProbe(pods.Placement{Namespace: namespace, Node: node.Name, RunID: "test"}, pods.DefaultProbeImage())
	}
	for _, level := range []string{"privileged", "restricted"} {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: level, Labels: map[string]string{admission.EnforceLevelLabel: level}}}
		g.Expect(p.client.CoreV1().Namespaces().Create(t.Context(), namespace, metav1.CreateOptions{})).Error().NotTo(HaveOccurred())
		g.Eventually(p.client.CoreV1().ServiceAccounts(level).Get, patience, poll).WithContext(t.Context()).WithArguments("default", metav1.GetOptions{}).ShouldNot(BeNil())
	}

	g.Expect(admit(manifest("privileged", subpath.Shape{}))).To(Succeed())
	g.Expect(admit(probe("privileged"))).To(Succeed())
	g.Expect(admit(manifest("restricted", subpath.Shape{NoHostPath: true}))).To(Succeed())
	g.Expect(admit(manifest("restricted", subpath.Shape{}))).To(MatchError(ContainSubstring("hostPath")))
	g.Expect(admit(probe("restricted"))).To(MatchError(ContainSubstring("hostProcess")))
}

const runConfig = `formatVersion: 1
provider: existing
existing: {kubeconfig: %q, disposableNodes: "kubernetes.io/hostname=stuck"}
intervals:
  subpath-cleanup/wait-pod-gone: [10s, 250ms]
  subpath-cleanup/wait-residue: [1s, 250ms]
`

func (p plane) checkFlow(t *testing.T, aftermath string) {
	g := NewWithT(t)
	artifacts := t.TempDir()
	run := exec.CommandContext(t.Context(), aftermath, "run", "--focus", `Feature:Windows|orphans\.none`, "--procs", "3",
		"--config", writeFile(t, "config.yaml", fmt.Sprintf(runConfig, p.kubeconfig)), "--artifacts", artifacts)
	run.Stdout, run.Stderr = t.Output(), t.Output()
	g.Expect(run.Run()).To(MatchError("exit status 1"))
	var outcome report.Report
	g.Expect(json.Unmarshal([]byte(readFile(t, filepath.Join(artifacts, "report.json"))), &outcome)).To(Succeed())
	g.Expect(outcome.Problems).To(BeEmpty())
	g.Expect(outcome.Count(report.Passed)).To(BeZero(), "a simulated node earned a pass")

	result := func(id catalogue.ID, inCase string) report.Result {
		i := slices.IndexFunc(outcome.Results, func(r report.Result) bool { return r.Requirement == id && strings.Contains(r.Case, inCase) })
		g.Expect(i).NotTo(Equal(-1), "%s has no result for %s", id, inCase)
		g.Expect(outcome.Results[i].Reason).NotTo(ContainSubstring("cleaning up"))
		return outcome.Results[i]
	}
	ended := func(status report.Status, reason string) OmegaMatcher {
		return And(HaveField("Status", status), HaveField("Reason", ContainSubstring(reason)))
	}
	left := func(text string) OmegaMatcher {
		return HaveField("Residue", ContainElement(HaveField("Description", ContainSubstring(text))))
	}
	held, handle := ended(report.Skipped, "every step held, but node"), left("held open by kubelet.exe")
	for id, onLeakyNode := range map[catalogue.ID]OmegaMatcher{
		"subpath.pod-terminates": held,
		"subpath.node-clean":     And(ended(report.Failed, "had left the API"), left("(pod folder)"), handle),
		"subpath.after-restart":  And(ended(report.Failed, "had left the API"), left("(pod folder)"), handle),
	} {
		g.Expect(result(id, kubelets[soundNode])).To(held)
		g.Expect(result(id, kubelets[leakyNode])).To(onLeakyNode)
		g.Expect(result(id, kubelets[stuckNode])).To(And(ended(report.Failed, "issues/112630"), left("is still Terminating"), handle))
		g.Expect(result(id, kubelets[preciousNode])).To(ended(report.Skipped, "set existing.disposableNodes"))
	}
	g.Expect(result("orphans.none", "")).To(ended(report.Error, "4 of 4 nodes could not be inspected"))
	g.Expect(p.client.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{})).To(HaveField("Items", BeEmpty()))
}
