package existing

import (
	"bytes"
	"encoding/base64"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aftermath-e2e/aftermath/internal/report"
)

// account is the name and namespace of all that deploy/ makes.
const account = "aftermath"

func TestJob(t *testing.T) {
	s := plain(t)
	s.installSuite()
	s.apply(s.read(root + "/deploy/job.yaml"))

	pod := s.awaitEnd(batchv1.JobNameLabel + "=" + account)
	t.Log(string(s.log(pod, "suite")))
	archive, err := base64.StdEncoding.DecodeString(string(s.log(pod, "artifacts")))
	s.Expect(err).NotTo(HaveOccurred())
	s.expectReportIn(archive)
	s.Expect(pod.Status.Phase).To(Equal(corev1.PodSucceeded))
}

func TestAccountStaysInItsRunsNamespaces(t *testing.T) {
	s := plain(t)
	s.apply(s.read(root + "/deploy/rbac.yaml"))
	core := s.clientFor(s.tokenOf(account, account)).CoreV1()
	dryRun := []string{metav1.DryRunAll}
	confined := MatchError(ContainSubstring("may change only the namespaces of its runs"))
	s.addNamespace("bystander", nil)

	s.Eventually(func() error {
		return core.Namespaces().Delete(t.Context(), "bystander", metav1.DeleteOptions{DryRun: dryRun})
	}).Should(confined)
	_, err := core.Secrets("bystander").Create(t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "any"}}, metav1.CreateOptions{DryRun: dryRun})
	s.Expect(err).To(confined)
	_, err = core.Secrets("").List(t.Context(), metav1.ListOptions{})
	s.Expect(err).To(MatchError(ContainSubstring("forbidden")))
}

// installSuite does what docs/in-cluster.md asks for first.
func (s *userCluster) installSuite() {
	s.Expect(build("make", "image", "NODE_ARCHS="+runtime.GOARCH)).To(Succeed())
	s.apply(s.read(root + "/deploy/rbac.yaml"))
	node, err := s.Access(s.t.Context(), ordinaryNode)
	s.Expect(err).NotTo(HaveOccurred())
	s.Expect(importImage(s.t.Context(), node, root+"/bin/image.tar")).To(Succeed())
}

// awaitEnd returns the one pod with a label, once all its containers have ended.
func (s *userCluster) awaitEnd(selector string) (pod *corev1.Pod) {
	s.Eventually(func(g Gomega) {
		list, err := s.GetClientSet().CoreV1().Pods(account).List(s.t.Context(), metav1.ListOptions{LabelSelector: selector})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(list.Items).To(HaveLen(1))
		pod = &list.Items[0]
		g.Expect(pod.Status.Phase).To(BeElementOf(corev1.PodSucceeded, corev1.PodFailed), pod.Status.String())
	}).Should(Succeed())
	return pod
}

func (s *userCluster) log(pod *corev1.Pod, container string) []byte {
	log, err := s.GetClientSet().CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, &corev1.PodLogOptions{Container: container}).DoRaw(s.t.Context())
	s.Expect(err).NotTo(HaveOccurred())
	return log
}

func (s *userCluster) expectReportIn(archive []byte) {
	dir := filepath.Join(s.options.Artifacts, "run")
	s.Expect(os.MkdirAll(dir, 0o755)).To(Succeed())
	unpack := exec.CommandContext(s.t.Context(), "tar", "-xz", "-C", dir)
	unpack.Stdin, unpack.Stderr = bytes.NewReader(archive), os.Stderr
	s.Expect(unpack.Run()).To(Succeed())

	written, err := report.Read(filepath.Join(dir, report.JSONFile))
	s.Expect(err).NotTo(HaveOccurred())
	s.Expect(written.Problems).To(BeEmpty())
	s.expectAll(written, "passed", "subpath.pod-terminates", "subpath.node-clean", "subpath.after-restart",
		"subpath.source-deleted", "orphans.none")
	s.expectAll(written, "skipped.*may not list secrets$", "orphans.api")
	s.Expect(filepath.Join(dir, report.JUnitFile)).To(BeARegularFile())
	s.Expect(filepath.Join(dir, report.HTMLFile)).To(BeARegularFile())
}
