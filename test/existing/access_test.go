package existing

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/aftermath-e2e/aftermath/internal/provider/existing/pods"
)

func TestRefusedProbeSkipsWithTheReason(t *testing.T) {
	s := withoutApprover(t)
	name, token := s.addAdministrator()
	s.apply([]byte(strings.ReplaceAll(string(s.read("testdata/no-host-pid.yaml")), "ACCOUNT", name)))
	user := s.clientFor(token)
	s.Eventually(func() error {
		probe := pods.LinuxProbe(pods.Placement{}, pods.DefaultProbeImage())
		_, err := user.CoreV1().Pods(metav1.NamespaceDefault).Create(t.Context(), probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err
	}).Should(MatchError(ContainSubstring("no pod may see")), "the policy takes effect")

	cfg := s.settings()
	cfg.Existing.Kubeconfig, cfg.Existing.Context = s.kubeconfigFor(t.TempDir(), &api.AuthInfo{Token: token}), chosenContext
	run := s.run(cfg, "subpath.pod-terminates|subpath.node-clean|orphans.none")

	s.Expect(run.code).To(BeZero())
	s.expectAll(run.Report, "passed", "subpath.pod-terminates")
	s.expectAll(run.Report, "skipped.*refuses the suite's privileged pod.*no pod may see the node's processes", "subpath.node-clean", "orphans.none")
}

func TestExecCredentialPlugin(t *testing.T) {
	s := withoutApprover(t)
	_, token := s.addAdministrator()
	dir := t.TempDir()
	plugin := fmt.Sprintf(`#!/bin/sh
echo '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "%s"}}'
`, token)
	s.Expect(os.WriteFile(filepath.Join(dir, "sign-in"), []byte(plugin), 0o700)).To(Succeed())
	cfg := s.settings()
	// The command's path is relative to the kubeconfig.
	cfg.Existing.Kubeconfig, cfg.Existing.Context = s.kubeconfigFor(dir, &api.AuthInfo{Exec: &api.ExecConfig{
		APIVersion: "client.authentication.k8s.io/v1", Command: "./sign-in", InteractiveMode: api.NeverExecInteractiveMode,
	}}), chosenContext

	run := s.run(cfg, "subpath.source-deleted")

	s.expectAll(run.Report, "passed", "subpath.source-deleted")
	s.Expect(run.output).To(ContainSubstring("context %q", chosenContext))
	s.Expect(filepath.WalkDir(run.artifacts, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.Contains(string(s.read(path)), token) {
			t.Errorf("%s holds the token", path)
		}
		return err
	})).To(Succeed())
}

// addAdministrator makes a ServiceAccount in the default namespace that may do anything.
func (s *userCluster) addAdministrator() (name, token string) {
	name = s.options.RunID
	s.apply([]byte(strings.ReplaceAll(string(s.read("testdata/administrator.yaml")), "ACCOUNT", name)))
	return name, s.tokenOf(corev1.NamespaceDefault, name)
}

func (s *userCluster) tokenOf(namespace, account string) string {
	granted, err := s.GetClientSet().CoreV1().ServiceAccounts(namespace).CreateToken(s.t.Context(), account, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	s.Expect(err).NotTo(HaveOccurred())
	return granted.Status.Token
}

func (s *userCluster) clientFor(token string) kubernetes.Interface {
	restConfig := rest.AnonymousClientConfig(s.GetRESTConfig())
	restConfig.BearerToken = token
	return kubernetes.NewForConfigOrDie(restConfig)
}

const chosenContext = "chosen"

// kubeconfigFor gives the user chosenContext. The current context has no credentials.
func (s *userCluster) kubeconfigFor(dir string, user *api.AuthInfo) (path string) {
	own := s.GetRESTConfig()
	path = filepath.Join(dir, "kubeconfig")
	s.Expect(clientcmd.WriteToFile(api.Config{
		Clusters:       map[string]*api.Cluster{"user": {Server: own.Host, CertificateAuthorityData: own.CAData}},
		AuthInfos:      map[string]*api.AuthInfo{"user": user, "nobody": {Token: "made-up"}},
		Contexts:       map[string]*api.Context{chosenContext: {Cluster: "user", AuthInfo: "user"}, "current": {Cluster: "user", AuthInfo: "nobody"}},
		CurrentContext: "current",
	}, path)).To(Succeed())
	return path
}
