package existing

import (
	"context"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	utilyaml "sigs.k8s.io/cluster-api/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/kube"
	"github.com/aftermath-e2e/aftermath/internal/report"
)

// The subtests share a cluster, and each mends it when it ends.
func TestAuditOfASickCluster(t *testing.T) {
	s := plain(t)
	s.apply(s.read(root + "/deploy/rbac.yaml"))
	for _, test := range []struct {
		name string
		run  func(*userCluster)
	}{
		{"shipped-rights", auditWithShippedRights},
		{"dangling-apiservice", auditWithDanglingAPIService},
		{"dead-webhook-on-namespaces", auditWithDeadWebhook("CREATE", "namespaces", "was not made.*failed calling webhook")},
		{"dead-webhook-on-leases", auditWithDeadWebhook("CREATE", "leases", "Lease.*failed calling webhook")},
		{"dead-webhook-on-pods", auditWithDeadWebhook("CREATE", "pods", "failed calling webhook")},
		{"dead-webhook-on-deletions", auditWithDeadWebhook("DELETE", `"*"`, "could not be removed again")},
		{"throttled-in-part", auditThrottledInPart},
		{"throttled-wholly", auditThrottledWholly},
		{"dead-node", auditWithDeadNode},
		{"dead-conversion", auditWithDeadConversion},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(s.in(t)) })
	}
}

// auditSettings shortens the waits that an audit sits out, and no other.
func (s *userCluster) auditSettings() *config.Config {
	cfg := s.settings()
	cfg.Intervals = map[string]config.Interval{"orphans/wait-residue": {Timeout: 3 * time.Second, Poll: poll}}
	return cfg
}

// audit holds a run to what every audit promises, however sick the cluster.
func (s *userCluster) audit(cfg *config.Config, selection ...string) outcome {
	s.t.Helper()
	if len(selection) == 0 {
		selection = []string{"--label-filter", "read-only"}
	}
	run := s.runToReport(nil, append([]string{"bin/aftermath", "run", "--config", s.write(cfg), "--procs", "1"}, selection...)...)
	s.Expect(run.Seconds).To(BeNumerically("<", cfg.Interval("default", "wait-pod").Timeout.Seconds()), "it sat out a long wait")
	// Finishing a namespace's deletion too early would leave its content without it.
	s.Expect(s.objects()).NotTo(ContainElement(MatchRegexp(`^(namespaces |\S+) aftermath-`)))
	return run
}

func findings(run outcome) []string {
	var all []string
	for _, result := range run.Results {
		for _, finding := range result.Residue {
			all = append(all, finding.Description)
		}
	}
	return all
}

// asShippedAccount gives a config the rights of deploy/rbac.yaml.
func (s *userCluster) asShippedAccount(cfg *config.Config) *config.Config {
	cfg.Existing.Kubeconfig = s.kubeconfigFor(s.t.TempDir(), &api.AuthInfo{Token: s.tokenOf(account, account)})
	cfg.Existing.Context = chosenContext
	return cfg
}

func auditWithShippedRights(s *userCluster) {
	cfg := s.asShippedAccount(s.auditSettings())
	run := s.audit(cfg)
	s.Expect(run.Problems).To(BeEmpty())
	s.expectAll(run.Report, "passed", "orphans.none")
	s.expectAll(run.Report, "skipped: in part.*may not list secrets$", "orphans.api")

	s.apply(s.read(root + "/deploy/rbac-list-all.yaml"))
	s.expectAll(s.audit(cfg, "--focus", "orphans.api").Report, "passed", "orphans.api")

	// An account that may write nothing, and not list Nodes either.
	s.apply([]byte(strings.ReplaceAll(strings.ReplaceAll(string(s.read("testdata/administrator.yaml")), "cluster-admin", "view"), "ACCOUNT", "viewer")))
	cfg.Existing.Kubeconfig = s.kubeconfigFor(s.t.TempDir(), &api.AuthInfo{Token: s.tokenOf(metav1.NamespaceDefault, "viewer")})
	cfg.Existing.NodeSelector = ""
	run = s.audit(cfg)
	s.Expect(run.Problems).To(BeEmpty())
	s.expectAll(run.Report, "skipped.*was not made.*forbidden", "orphans.none")
	s.expectAll(run.Report, "skipped: in part.*may not list ", "orphans.api")
}

func auditWithDanglingAPIService(s *userCluster) {
	discover := func() error { _, err := s.GetClientSet().Discovery().ServerPreferredResources(); return err }
	s.t.Cleanup(func() { s.Eventually(discover).Should(Succeed()) })
	s.apply(s.read("testdata/leftovers.yaml"))
	s.Eventually(discover).Should(MatchError(ContainSubstring("left.example.test")))

	run := s.audit(s.asShippedAccount(s.auditSettings()))
	s.Expect(run.Problems).To(BeEmpty())
	s.Expect(run.code).To(Equal(report.ExitFailed))
	s.expectAll(run.Report, "passed", "orphans.none")
	s.expectAll(run.Report, "failed.*nothing serves v1.left.example.test", "orphans.api")
	s.Expect(findings(run)).To(ConsistOf(HavePrefix("APIService v1.left.example.test "), HavePrefix("ClusterRoleBinding left ")))

	cfg := s.auditSettings()
	cfg.Deviations = []config.Deviation{{Requirement: "orphans.api", Match: config.MustPattern(`^(APIService v1.left.example.test|ClusterRoleBinding left) `), Reason: "known"}}
	run = s.audit(cfg, "--focus", "orphans.api")
	s.expectAll(run.Report, "deviation", "orphans.api")
	s.Expect(run.code).To(BeZero())

	// A spec's namespace goes too, with all that was in it.
	run = s.audit(s.asShippedAccount(s.auditSettings()), "--focus", "subpath.pod-terminates .*linux")
	s.Expect(run.Problems).To(BeEmpty())
	s.expectAll(run.Report, "passed", "subpath.pod-terminates")
}

func auditWithDeadWebhook(operation, resource, obstacle string) func(*userCluster) {
	return func(s *userCluster) {
		try := func() error {
			template := &corev1.PodTemplate{ObjectMeta: metav1.ObjectMeta{Name: "any"}}
			template.Template.Spec.Containers = []corev1.Container{{Name: "any", Image: "any"}}
			_, err := s.GetClientSet().CoreV1().PodTemplates(metav1.NamespaceDefault).Create(context.Background(), template, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
			return err
		}
		s.t.Cleanup(func() { s.Eventually(try).Should(Succeed()) })
		s.apply([]byte(strings.NewReplacer("OPERATION", operation, "RESOURCE", resource).Replace(string(s.read("testdata/dead-webhook.yaml")))))
		s.Eventually(try).Should(MatchError(ContainSubstring("failed calling webhook")))

		run := s.audit(s.auditSettings())
		s.Expect(run.Problems).To(BeEmpty())
		s.expectAll(run.Report, "error.*"+obstacle, "orphans.none")
		s.Expect(findings(run)).To(ConsistOf(HavePrefix("ValidatingWebhookConfiguration dead ")))
	}
}

// throttledSettings leads through a server that turns some requests down, as
// priority and fairness does. Like that, it lets every exec pass.
func (s *userCluster) throttledSettings(refuses func(*http.Request) bool) *config.Config {
	upstream := rest.AnonymousClientConfig(s.GetRESTConfig())
	upstream.NextProtos = []string{"http/1.1"}
	transport, err := rest.TransportFor(upstream)
	s.Expect(err).NotTo(HaveOccurred())
	address, err := url.Parse(upstream.Host)
	s.Expect(err).NotTo(HaveOccurred())
	forward := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(address) }, Transport: transport, FlushInterval: -1}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/exec") || !refuses(r) {
			forward.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Retry-After", "1")
		http.Error(w, "Too many requests, please try again later.", http.StatusTooManyRequests)
	}))
	s.t.Cleanup(server.Close)

	_, token := s.addAdministrator()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	cfg := s.auditSettings()
	cfg.Existing.Kubeconfig = filepath.Join(s.t.TempDir(), "kubeconfig")
	s.Expect(clientcmd.WriteToFile(kube.Kubeconfig("throttled", api.Cluster{Server: server.URL, CertificateAuthorityData: authority}, api.AuthInfo{Token: token}), cfg.Existing.Kubeconfig)).To(Succeed())
	return cfg
}

func auditThrottledInPart(s *userCluster) {
	var requests atomic.Int64
	run := s.audit(s.throttledSettings(func(r *http.Request) bool {
		return requests.Add(1)%5 == 0 || strings.HasSuffix(r.URL.Path, "/deployments")
	}))
	s.Expect(run.Problems).To(BeEmpty())
	s.Expect(run.code).To(Equal(report.ExitNotJudged))
	s.expectAll(run.Report, "passed", "orphans.none")
	s.expectAll(run.Report, "error.*do not count as clean:\ndeployments.apps: [^\n]*too many requests[^\n]*$", "orphans.api")
}

func auditThrottledWholly(s *userCluster) {
	cfg := s.throttledSettings(func(*http.Request) bool { return true })
	cfg.Intervals["default/wait-answer"] = config.Interval{Timeout: 2 * time.Second, Poll: poll}
	run := s.audit(cfg)
	s.Expect(run.code).To(Equal(report.ExitNotJudged))
	s.Expect(run.Problems).To(ConsistOf(ContainSubstring("throttles even a request for its version")))
	s.Expect(run.Count(report.NotRun)).To(Equal(len(run.Results)))
}

func auditWithDeadNode(s *userCluster) {
	node, err := s.Claim(s.t.Context(), proxy.ClaimOptions{Name: "dying"})
	s.Expect(err).NotTo(HaveOccurred())
	s.Expect(node.StopKubelet(s.t.Context())).To(Succeed())
	cfg := s.auditSettings()
	cfg.Existing.NodeSelector = hostnames(ordinaryNode, node.Name())

	// The Node is Ready at first, so it gets a probe pod that no kubelet will ever end.
	for _, why := range []string{"is no longer Ready", "is not Ready"} {
		run := s.audit(cfg)
		s.Expect(run.Problems).To(BeEmpty())
		s.expectAll(run.Report, "error.*1 of 2 nodes could not be inspected.*dying "+why, "orphans.none")
		s.expectAll(run.Report, "passed", "orphans.api")
	}
}

// It leaves the cluster sick, so it comes last.
func auditWithDeadConversion(s *userCluster) {
	objects, err := utilyaml.ToUnstructured(s.read("testdata/dead-conversion.yaml"))
	s.Expect(err).NotTo(HaveOccurred())
	definition, relic := &objects[0], &objects[1]
	s.Expect(s.GetClient().Create(s.t.Context(), definition)).To(Succeed())
	s.Eventually(func() error { return s.GetClient().Create(s.t.Context(), relic) }).Should(Succeed())
	s.Expect(s.GetClient().Patch(s.t.Context(), definition, client.RawPatch(types.JSONPatchType, []byte(`[
		{"op": "replace", "path": "/spec/versions/0/storage", "value": false},
		{"op": "replace", "path": "/spec/versions/1/storage", "value": true},
		{"op": "replace", "path": "/spec/conversion", "value": {"strategy": "Webhook", "webhook": {
			"conversionReviewVersions": ["v1"], "clientConfig": {"service": {"namespace": "left", "name": "convert"}}}}}]`)))).To(Succeed())
	s.Eventually(func() error { return s.GetClient().Get(s.t.Context(), client.ObjectKeyFromObject(relic), relic) }).ShouldNot(Succeed())

	run := s.audit(s.auditSettings())
	s.Expect(run.Problems).To(BeEmpty())
	s.expectAll(run.Report, "passed", "orphans.none")
	s.expectAll(run.Report, "failed.*nothing serves relics.example.test", "orphans.api")
}
