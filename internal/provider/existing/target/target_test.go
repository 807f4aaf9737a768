package target

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/aftermath-e2e/aftermath/e2e/config"
)

// configFor names a kubeconfig whose current context is "main", on the server.
func configFor(t *testing.T, server string) *config.Config {
	cfg := config.Default()
	cfg.Existing.Kubeconfig = filepath.Join(t.TempDir(), "kubeconfig")
	NewWithT(t).Expect(clientcmd.WriteToFile(api.Config{
		Clusters:       map[string]*api.Cluster{"main": {Server: server}, "other": {Server: "https://other.invalid"}},
		AuthInfos:      map[string]*api.AuthInfo{"main": {Token: "main-token"}, "other": {Token: "other-token"}},
		Contexts:       map[string]*api.Context{"main": {Cluster: "main", AuthInfo: "main"}, "other": {Cluster: "other", AuthInfo: "other"}},
		CurrentContext: "main",
	}, cfg.Existing.Kubeconfig)).To(Succeed())
	return cfg
}

// answering is a target whose server gives every request one made-up answer.
func answering(t *testing.T, body string) *Target {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprint(w, body)
	}))
	t.Cleanup(server.Close)
	found, err := Find(configFor(t, server.URL))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return found
}

func TestFindKeepsOnlyTheChosenContext(t *testing.T) {
	g := NewWithT(t)
	cfg := configFor(t, "https://main.invalid")
	cfg.Existing.Context = "other"
	found, err := Find(cfg)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(found.String()).To(Equal(`server https://other.invalid, context "other"`))
	g.Expect(found.Kubeconfig.AuthInfos).To(And(HaveLen(1), HaveKey("other")))

	cfg.Existing.Context = "typo"
	_, err = Find(cfg)
	g.Expect(err).To(MatchError(ContainSubstring(`has no context "typo"; set existing.context to one of ["main" "other"]`)))
}

func TestStringHidesAPasswordInTheAddress(t *testing.T) {
	g := NewWithT(t)
	found, err := Find(configFor(t, "https://me:made-up-password@main.invalid"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(found.String()).NotTo(ContainSubstring("made-up-password"))
}

func TestAMissingKubeconfigDoesNotLeadToThePodsCluster(t *testing.T) {
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "absent"))
	t.Setenv("KUBERNETES_SERVICE_HOST", "pod.invalid")
	t.Setenv("KUBERNETES_SERVICE_PORT", "443")
	cfg := config.Default()
	cfg.Provider = config.ProviderExisting
	_, err := Find(cfg)
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("is missing or empty")))
}

func TestVersion(t *testing.T) {
	for gitVersion, complaint := range map[string]string{
		"v1.31.0-eks-1": "",
		"v1.36.3+k3s1":  "",
		"v1.30.14":      "runs Kubernetes v1.30.14; the suite needs 1.31 or later",
		"":              "gives no version",
	} {
		g := NewWithT(t)
		_, err := answering(t, fmt.Sprintf(`{"gitVersion": %q}`, gitVersion)).Version(t.Context())
		if complaint == "" {
			g.Expect(err).NotTo(HaveOccurred())
		} else {
			g.Expect(err).To(MatchError(ContainSubstring(complaint)))
		}
	}
}

func TestOnlyANewerMinorVersionIsWarnedOf(t *testing.T) {
	g := NewWithT(t)
	g.Expect(Warning(newest.WithPatch(99))).To(BeEmpty())
	g.Expect(Warning(version.MajorMinor(1, newest.Minor()+1))).To(ContainSubstring("newer than"))
}

func TestASelectorMustSelectANode(t *testing.T) {
	g := NewWithT(t)
	empty := answering(t, `{"apiVersion": "v1", "kind": "NodeList", "items": []}`)
	g.Expect(empty.CheckSelectors(t.Context(), config.Existing{})).To(Succeed())
	g.Expect(empty.CheckSelectors(t.Context(), config.Existing{DisposableNodes: "pool=e2e"})).
		To(MatchError(ContainSubstring(`existing.disposableNodes "pool=e2e" selects no node`)))
}
