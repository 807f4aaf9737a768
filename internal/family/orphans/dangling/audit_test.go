package dangling

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aftermath-e2e/aftermath/internal/redact"
)

// The subtests share one server, and each leaves it without a finding.
func TestAgainstAnAPIServer(t *testing.T) {
	p := startPlane(t)
	p.run("kubectl create --validate=false -f testdata/sound.yaml")
	for _, test := range []struct {
		name string
		run  func(plane)
	}{
		{"a sound cluster has no finding, and is only listed", soundCluster},
		{"each flaw is named, and its remedy clears just that", eachFlaw},
		{"a remedy spares what has changed since", staleRemedy},
		{"a subject that was added to a stock binding is judged", addedSubject},
		{"what mends during the watch is no finding", mending},
		{"a type that is removed during the census is no gap", removedType},
		{"a deletion may wait for a pod's grace period", gracePeriods},
		{"many findings span pages", manyFindings},
		{"what is forbidden is named, and nothing is blamed for it", forbidden},
		{"what is throttled is named, and the rest is judged", throttled},
		{"a suspect that cannot be looked at again is no finding and no pass", unconfirmed},
		{"a dead conversion explains its type's gap", deadConversion},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(p.in(t)) })
	}
}

func soundCluster(p plane) {
	var requests []*http.Request
	result := p.result(p.newAudit(func(request *http.Request) *http.Response {
		requests = append(requests, request)
		return nil
	}))
	p.expectClean(result)
	p.Expect(result.Listed).To(And(HaveKeyWithValue("nodes", 1), HaveKey("secrets"), HaveKey("deployments.apps")))
	p.Expect(result.Tolerated).To(ContainElement(HavePrefix("ClusterRoleBinding system:controller:job-controller gives rights")))
	for _, request := range requests {
		p.Expect(request.Method).To(Equal(http.MethodGet))
		if path := request.URL.Path; path != "/api" && path != "/apis" {
			p.Expect(request.URL.Query().Get("limit")).To(BeElementOf("20", "500"), path)
		}
		if path := request.URL.Path; strings.HasSuffix(path, "/secrets") || strings.HasSuffix(path, "/pods") {
			p.Expect(request.Header.Get("Accept")).To(HavePrefix("application/vnd.kubernetes.protobuf;as=PartialObjectMetadataList"))
		}
	}
}

func eachFlaw(p plane) {
	p.run("kubectl create --validate=false -f testdata/flawed.yaml; kubectl delete configmap deleted --wait=false")
	var result Result
	p.Eventually(func() []string { result = p.audit(); return result.Unserved }).Should(ConsistOf("v1.metrics.example.test"))
	p.Expect(result.Unseen).To(BeEmpty())
	p.Expect(descriptions(result)).To(ConsistOf(
		"ValidatingWebhookConfiguration left sends its webhook check.left.example.test to the absent Service left/hook",
		"MutatingWebhookConfiguration shared sends its webhook one.left.example.test to the absent Service left/hook",
		"MutatingWebhookConfiguration shared sends its webhook two.left.example.test to the absent Service kube-public/present",
		"APIService v1.metrics.example.test is served by the absent Service left/metrics",
		"CustomResourceDefinition gadgets.example.test is converted by the absent Service left/convert",
		"VolumeAttachment left attaches a volume to the absent Node left",
		"ClusterRoleBinding --all $(exit 7); it's `odd`,a=b gives rights to the absent ServiceAccount kube-system/left",
		"RoleBinding default/shared gives rights to the absent ServiceAccount default/left",
		"RoleBinding default/shared gives rights to the absent ServiceAccount kube-public/present",
		"ConfigMap default/of-removed-type is owned by the absent Widget w (UID $(exit 7)')",
		"Secret default/of-namesake is owned by the absent Service present (UID earlier)",
		"ConfigMap default/deleted is stuck in deletion on the finalizer example.test/one",
		"ConfigMap default/deleted is stuck in deletion on the finalizer example.test/two",
	))

	for _, finding := range result.Findings {
		p.Expect(redact.Line(finding.Description)).To(Equal(finding.Description))
		p.run(commandOf(redact.Text(finding.Remedy)))
	}
	p.Eventually(func() []string { result = p.audit(); return result.Unseen }).Should(BeEmpty())
	p.expectClean(result)
	p.Expect(p.run(`kubectl get mutatingwebhookconfiguration/shared rolebinding/shared crd/gadgets.example.test secret/of-namesake clusterrolebinding/cluster-admin \
		-o jsonpath='{.items[*].webhooks[*].name} {.items[1].subjects[*].name}'`)).To(Equal("kept.example.test present"))
}

const ownedConfigMap = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": %q, "namespace": "default",
	"ownerReferences": [{"apiVersion": "apps/v1", "kind": "Deployment", "name": %[1]q, "uid": "gone-%[1]s"}]}}`

func staleRemedy(p plane) {
	p.create(fmt.Sprintf(ownedConfigMap, "remade"))
	defer p.removeConfigMap("remade")
	findings := p.audit().Findings
	p.Expect(findings).To(HaveLen(1))
	p.removeConfigMap("remade")
	p.create(fmt.Sprintf(ownedConfigMap, "remade"))

	_, err := p.try(commandOf(findings[0].Remedy), "")
	p.Expect(err).To(HaveOccurred())
	p.Expect(p.audit().Findings).To(HaveLen(1))
}

func addedSubject(p plane) {
	p.run(`kubectl set subject clusterrolebinding cluster-admin --serviceaccount=kube-system:left
		kubectl set subject clusterrolebinding system:kube-dns --serviceaccount=default:left`)
	result := p.audit()
	p.Expect(descriptions(result)).To(ConsistOf(HavePrefix("ClusterRoleBinding cluster-admin "), HaveSuffix("ServiceAccount default/left")))
	for _, finding := range result.Findings {
		p.run(commandOf(finding.Remedy))
	}
}

// atFirstLook acts between the census and the watch, which alone asks by name.
func atFirstLook(act func()) tamperer {
	return func(request *http.Request) *http.Response {
		if request.URL.Query().Get("fieldSelector") != "" && act != nil {
			act()
			act = nil
		}
		return nil
	}
}

func mending(p plane) {
	for _, name := range []string{"collected", "remade", "stays"} {
		p.create(fmt.Sprintf(ownedConfigMap, name))
	}
	p.create(`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "released", "finalizers": ["example.test/slow"]}}`)
	p.run("kubectl delete configmap released --wait=false; kubectl create rolebinding early --clusterrole=view --serviceaccount=default:late")

	var output string
	var err error
	result := p.result(p.newAudit(atFirstLook(func() {
		output, err = p.try(`kubectl create serviceaccount late
			kubectl patch configmap released --type=json -p '[{"op": "remove", "path": "/metadata/finalizers"}]'
			kubectl delete configmap collected remade
			kubectl create --validate=false -f -`, fmt.Sprintf(ownedConfigMap, "remade"))
	})))
	p.Expect(err).NotTo(HaveOccurred(), output)
	p.Expect(descriptions(result)).To(ConsistOf(HavePrefix("ConfigMap default/stays ")))
	p.removeConfigMap("stays")
	p.removeConfigMap("remade")

	// An owner and its dependent that came after the list of the owner's type.
	owner, err := p.client.CoreV1().Services("default").Get(p.t.Context(), "present", metav1.GetOptions{})
	p.Expect(err).NotTo(HaveOccurred())
	p.create(fmt.Sprintf(`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "owned",
		"ownerReferences": [{"apiVersion": "v1", "kind": "Service", "name": "present", "uid": %q}]}}`, owner.UID))
	p.expectClean(p.result(p.newAudit(func(request *http.Request) *http.Response {
		if request.URL.Path == "/api/v1/services" {
			return answer(http.StatusOK, `{"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadataList", "items": []}`)
		}
		return nil
	})))
}

func answer(code int, body string) *http.Response {
	recorder := httptest.NewRecorder()
	recorder.Header().Set("Content-Type", "application/json")
	recorder.WriteHeader(code)
	_, _ = recorder.WriteString(body)
	return recorder.Result()
}

const definition = `{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "%[1]ss.example.test"},
	"spec": {"group": "example.test", "names": {"kind": "%[2]s", "plural": "%[1]ss"}, "scope": "Namespaced", "versions": [
		{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}},
		{"name": "v2", "served": true, "storage": false, "schema": {"openAPIV3Schema": {"type": "object"}}}]}}`

func (p plane) define(kind string) {
	p.create(fmt.Sprintf(definition, strings.ToLower(kind), kind))
	p.Eventually(p.audit).Should(HaveField("Listed", HaveKey(strings.ToLower(kind)+"s.example.test")))
}

func removedType(p plane) {
	p.define("Passer")
	notFound := func(request *http.Request) *http.Response {
		if strings.HasSuffix(request.URL.Path, "/passers") {
			return answer(http.StatusNotFound, "")
		}
		return nil
	}
	p.Expect(p.result(p.newAudit(notFound)).Unseen).To(ConsistOf(HavePrefix("passers.example.test: ")), "while it is still served")

	var output string
	var err error
	result := p.result(p.newAudit(func(request *http.Request) *http.Response {
		if notFound(request) != nil {
			output, err = p.try(`kubectl delete crd passers.example.test
				while [[ $(kubectl api-resources) == *passers* ]]; do :; done`, "")
		}
		return notFound(request)
	}))
	p.Expect(err).NotTo(HaveOccurred(), output)
	p.expectClean(result)
}

func gracePeriods(p plane) {
	p.create(`---
{apiVersion: v1, kind: Namespace, metadata: {name: ending}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: stuck}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: own, labels: {aftermath-e2e.github.io/run: own}}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: ending}}
---
{apiVersion: v1, kind: Pod, metadata: {name: slow, namespace: ending, finalizers: [example.test/tracking]},
  spec: {nodeName: present, terminationGracePeriodSeconds: 3600, containers: [{name: c, image: none}]}}`)
	p.run("kubectl delete --wait=false -n ending pod/slow; kubectl delete --wait=false namespace ending stuck own")
	result := p.audit()
	p.Expect(descriptions(result)).To(ConsistOf("Namespace stuck is stuck in deletion on the finalizer kubernetes"))
	p.Expect(result.Findings[0].Remedy).To(And(HavePrefix("do not strip it"), Not(ContainSubstring("kubectl"))))
	p.Expect(result.Tolerated).To(ContainElement(HavePrefix("Namespace ending ")))

	// This is how kubelet says that the pod has ended.
	p.Expect(p.client.CoreV1().Pods("ending").Delete(p.t.Context(), "slow", *metav1.NewDeleteOptions(0))).To(Succeed())
	result = p.audit()
	p.Expect(descriptions(result)).To(HaveExactElements(HavePrefix("Namespace ending "), HavePrefix("Namespace stuck "), HavePrefix("Pod ending/slow is stuck")))

	p.run(commandOf(result.Findings[2].Remedy))
	for _, name := range []string{"ending", "stuck", "own"} {
		p.Expect(p.client.CoreV1().Namespaces().Finalize(p.t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.UpdateOptions{})).NotTo(BeNil())
	}
}

func manyFindings(p plane) {
	const count = 520
	configMaps := p.client.CoreV1().ConfigMaps("kube-public")
	for i := range count {
		name := fmt.Sprint("many-", i)
		owners := []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "Deployment", Name: name, UID: "gone"}}
		p.Expect(configMaps.Create(p.t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name, OwnerReferences: owners}}, metav1.CreateOptions{})).NotTo(BeNil())
	}
	requests := 0
	p.Expect(p.result(p.newAudit(func(*http.Request) *http.Response { requests++; return nil })).Findings).To(HaveLen(count))
	p.Expect(requests).To(BeNumerically("<", count/2))
	p.Expect(configMaps.DeleteCollection(context.Background(), metav1.DeleteOptions{}, metav1.ListOptions{})).To(Succeed())
}

func forbidden(p plane) {
	p.create(fmt.Sprintf(ownedConfigMap, "of-hidden-owner"))
	defer p.removeConfigMap("of-hidden-owner")
	p.run(`kubectl create clusterrole narrow --verb=list --resource=configmaps,rolebindings,validatingwebhookconfigurations,services
		kubectl create clusterrolebinding narrow --clusterrole=narrow --user=narrow`)
	p.create(`{"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration", "metadata": {"name": "seen"}, "webhooks": [
		{"name": "seen.example.test", "admissionReviewVersions": ["v1"], "sideEffects": "None", "clientConfig": {"service": {"namespace": "left", "name": "hook"}}}]}`)
	defer p.run("kubectl delete validatingwebhookconfiguration seen")

	audit := p.newAudit(nil)
	audit.Config.Impersonate.UserName = "narrow"
	result := p.result(audit)
	p.Expect(descriptions(result)).To(ConsistOf(HavePrefix("ValidatingWebhookConfiguration seen ")))
	p.Expect(result.Forbidden).To(And(ContainElements("secrets", "serviceaccounts", "deployments.apps"), Not(ContainElement("configmaps"))))
	p.Expect(result.Unseen).To(BeEmpty())
	p.Expect(result.Coverage()).To(ContainSubstring("of 4 types; the account may not list "))
}

func tooManyRequests(retryAfter string) *http.Response {
	response := answer(http.StatusTooManyRequests, "")
	response.Header.Set("Retry-After", retryAfter)
	return response
}

func throttled(p plane) {
	p.create(fmt.Sprintf(ownedConfigMap, "seen"))
	defer p.removeConfigMap("seen")
	refused := map[string]bool{}
	audit := p.newAudit(func(request *http.Request) *http.Response {
		if strings.HasSuffix(request.URL.Path, "/services") {
			return tooManyRequests("3600")
		}
		if address := request.URL.String(); !refused[address] {
			refused[address] = true
			return tooManyRequests("0")
		}
		return nil
	})
	audit.Limit = 16 * time.Second
	result := p.result(audit)
	p.Expect(descriptions(result)).To(ConsistOf(HavePrefix("ConfigMap default/seen ")))
	p.Expect(result.Unseen).To(ConsistOf(HavePrefix("services: the time was up")))
}

func unconfirmed(p plane) {
	p.create(fmt.Sprintf(ownedConfigMap, "suspect"))
	defer p.removeConfigMap("suspect")
	for _, resource := range []string{"deployments", "configmaps"} {
		result := p.result(p.newAudit(func(request *http.Request) *http.Response {
			if strings.HasSuffix(request.URL.Path, "/namespaces/default/"+resource) {
				return tooManyRequests("0")
			}
			return nil
		}))
		p.Expect(result.Findings).To(BeEmpty())
		p.Expect(result.Unseen).To(ConsistOf(MatchRegexp(`^%s\S*: confirming that ConfigMap default/suspect `, resource)))
	}
}

func deadConversion(p plane) {
	p.define("Relic")
	p.create(`{"apiVersion": "example.test/v1", "kind": "Relic", "metadata": {"name": "old"}}`)
	p.run(`kubectl patch crd relics.example.test --type=merge -p '{"spec": {"conversion": {"strategy": "Webhook",
		"webhook": {"conversionReviewVersions": ["v1"], "clientConfig": {"service": {"namespace": "left", "name": "convert"}}}}}}'`)
	var result Result
	p.Eventually(func() []string { result = p.audit(); return result.Unserved }).Should(ConsistOf("relics.example.test"))
	p.Expect(descriptions(result)).To(ConsistOf(HavePrefix("CustomResourceDefinition relics.example.test is converted")))

	p.run(commandOf(result.Findings[0].Remedy))
	p.Eventually(p.audit).Should(HaveField("Listed", HaveKeyWithValue("relics.example.test", 1)))
}
