package addon

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
)

// api makes a look of objects, each "APIVERSION KIND YAML".
func api(t *testing.T, lines ...string) objects {
	t.Helper()
	look := objects{byUID: map[types.UID]*object{}, namespaced: map[schema.GroupKind]bool{}}
	for _, line := range lines {
		words := strings.SplitN(line, " ", 3)
		content, err := yaml.YAMLToJSON(fmt.Appendf(nil, "{apiVersion: %s, kind: %s, %s}", words[0], words[1], words[2]))
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		o := &object{Unstructured: &unstructured.Unstructured{}}
		NewWithT(t).Expect(o.UnmarshalJSON(content)).To(Succeed())
		o.resource, _ = meta.UnsafeGuessKindToResource(o.GroupVersionKind())
		o.SetResourceVersion(line)
		look.byUID[o.GetUID()], look.namespaced[o.GroupVersionKind().GroupKind()] = o, o.GetNamespace() != ""
	}
	return look
}

func descriptions(items []residue.Item) (lines []string) {
	for _, item := range items {
		lines = append(lines, item.Description)
	}
	return lines
}

func node(labels string) string {
	return "v1 Node metadata: {name: n1, uid: uid-node, labels: {" + labels + "}}"
}

func TestLeftoversAreTheRootsOfWhatStays(t *testing.T) {
	before := api(t, node("a: b"))
	now := api(t, node("a: b, mine: x"),
		"v1 Namespace metadata: {name: mine, uid: u1}",
		"v1 ServiceAccount metadata: {name: default, namespace: mine, uid: u2}",
		"apps/v1 Deployment metadata: {name: d, namespace: mine, uid: u3}",
		"apps/v1 ReplicaSet metadata: {name: owned, namespace: mine, uid: u4, ownerReferences: [{uid: u3, controller: true}]}",
		"apps/v1 ReplicaSet metadata: {name: orphan, namespace: mine, uid: u5, ownerReferences: [{uid: gone, controller: true}]}",
		"v1 ConfigMap metadata: {name: of-the-node, namespace: mine, uid: u6, ownerReferences: [{uid: uid-node, controller: true}]}",
		"x.io/v1 Foo metadata: {name: f, uid: u7, deletionTimestamp: '2026-01-01T00:00:00Z', finalizers: [x.io/f]}",
		"apiregistration.k8s.io/v1 APIService metadata: {name: v1.x.io, uid: u8, labels: {kube-aggregator.kubernetes.io/automanaged: 'true'}}")
	NewWithT(t).Expect(descriptions(now.leftovers(before, now))).To(ConsistOf(
		"Namespace mine", "Deployment mine/d", "ReplicaSet mine/orphan", "ConfigMap mine/of-the-node",
		"Foo f: stuck in deletion, held by the finalizer x.io/f", "Node n1: changed (metadata.labels.mine)"))
}

func TestANodesLateHeartbeatIsNoLeftover(t *testing.T) {
	now := api(t, node(""),
		"coordination.k8s.io/v1 Lease metadata: {name: n1, namespace: kube-node-lease, uid: u1}",
		"coordination.k8s.io/v1 Lease metadata: {name: no-node, namespace: kube-node-lease, uid: u2}",
		"coordination.k8s.io/v1 Lease metadata: {name: n1, namespace: default, uid: u3}")
	NewWithT(t).Expect(descriptions(now.leftovers(api(t, node("")), now))).To(ConsistOf("Lease kube-node-lease/no-node", "Lease default/n1"))
}

func TestAChangeIsBlamedOnTheCommandThatMadeIt(t *testing.T) {
	const changed = "Node n1: changed (metadata.labels.a)"
	for name, c := range map[string]struct {
		inUse, after      string
		leftovers, damage []string
	}{
		"put back":               {inUse: "a: mine", after: "a: theirs"},
		"not put back":           {inUse: "a: mine", after: "a: mine", leftovers: []string{changed}},
		"removed, not put back":  {inUse: "a: mine", after: "", leftovers: []string{changed}, damage: []string{changed}},
		"by the uninstall alone": {inUse: "a: theirs", after: "", damage: []string{changed}},
	} {
		before, inUse, after := api(t, node("a: theirs")), api(t, node(c.inUse)), api(t, node(c.after))
		NewWithT(t).Expect(descriptions(after.leftovers(before, inUse))).To(Equal(c.leftovers), name)
		NewWithT(t).Expect(descriptions(after.damage(before, inUse))).To(Equal(c.damage), name)
	}
}

func TestAnObjectMadeAnewUnderItsNameWasRemoved(t *testing.T) {
	before, after := api(t, "v1 Namespace metadata: {name: shared, uid: u1}"), api(t, "v1 Namespace metadata: {name: shared, uid: u2}")
	NewWithT(t).Expect(descriptions(after.damage(before, before))).To(ConsistOf("Namespace shared: removed"))
}

func TestOnlyWorkThatTheClusterCanDoIsWaitedFor(t *testing.T) {
	const child = "v1 ConfigMap metadata: {name: c, namespace: ns, uid: u1, ownerReferences: [{apiVersion: x.io/v1, kind: Foo, uid: gone}]}"
	now := time.Date(2026, 1, 1, 0, 0, 10, 0, time.UTC)
	g := NewWithT(t)
	g.Expect(api(t, child, "x.io/v1 Foo metadata: {name: other, namespace: ns, uid: u2}").awaitsCluster(now)).To(BeTrue())
	g.Expect(api(t, child).awaitsCluster(now)).To(BeFalse(), "its owner's kind is gone")
	g.Expect(api(t, "v1 Pod metadata: {name: p, uid: u1, deletionTimestamp: '2026-01-01T00:00:30Z'}").awaitsCluster(now)).To(BeTrue())
	g.Expect(api(t, "v1 Pod metadata: {name: p, uid: u1, deletionTimestamp: '2026-01-01T00:00:05Z'}").awaitsCluster(now)).To(BeFalse())
}

// operated is what an operator has made, with all that the cluster chooses taken from seed.
func operated(seed, status string, more ...string) []string {
	return append(more,
		fmt.Sprintf("x.io/v1 Foo metadata: {name: f, uid: foo-%[1]s, generation: %[1]s}, status: {child: c-%[1]s, at: '2026-01-01T00:00:0%.1[1]sZ', %[2]s}", seed, status),
		fmt.Sprintf("v1 ConfigMap metadata: {name: c-%[1]s, generateName: c-, uid: map-%[1]s, ownerReferences: [{name: f, uid: foo-%[1]s}]}", seed),
		fmt.Sprintf("coordination.k8s.io/v1 Lease metadata: {name: l%[1]s, uid: lease-%[1]s}", seed))
}

func stateOf(t *testing.T, lines []string) sweep.State {
	return sweep.State{Kinds: []residue.Kind{residue.Object}, Facts: api(t, lines...).facts(objects{}, strings.NewReplacer("hunter2", "X"))}
}

func TestStatesDifferOnlyInWhatTheAddonChose(t *testing.T) {
	const conditions = "conditions: [{type: A, status: 'True'}, {type: B, status: 'True'}]"
	expected := sweep.Learn(sweep.Run{Looks: []sweep.State{stateOf(t, operated("11111", conditions))}})
	for want, lines := range map[string][]string{
		"":                                    operated("22222", "conditions: [{type: B, status: 'True'}, {type: A, status: 'True'}]"),
		"status.conditions[B].status: False":  operated("22222", "conditions: [{type: A, status: 'True'}, {type: B, status: 'False'}]"),
		"of status.conditions: [A] here, [A]": operated("22222", "conditions: [{type: A, status: 'True'}]"),
		"of status: at child conditions more": operated("22222", conditions+", more: 1"),
		"ConfigMap c-*: 2 here, 1 after":      operated("22222", conditions, "v1 ConfigMap metadata: {name: c-33333, generateName: c-, uid: twin}"),
		"ConfigMap c-* is missing":            operated("22222", conditions)[:1],
	} {
		differences, _ := expected.Differences(stateOf(t, lines))
		if want == "" {
			NewWithT(t).Expect(differences).To(BeEmpty())
		} else {
			NewWithT(t).Expect(descriptions(differences)).To(ContainElement(ContainSubstring(want)))
		}
	}
}

func TestASecretIsComparedAndNeverShown(t *testing.T) {
	with := func(password string) sweep.State {
		return stateOf(t, []string{
			fmt.Sprintf("v1 Secret metadata: {name: s, uid: u1, annotations: {applied: %[1]s}}, data: {password: %[1]s}", password),
			"v1 ConfigMap metadata: {name: copy, uid: u2}, data: {url: 'db://hunter2@host'}",
		})
	}
	differences, _ := sweep.Learn(sweep.Run{Looks: []sweep.State{with("c2VjcmV0MQ")}}).Differences(with("c2VjcmV0Mg"))
	g := NewWithT(t)
	g.Expect(descriptions(differences)).To(ConsistOf(ContainSubstring("Secret s: data.password differs")))
	g.Expect(fmt.Sprint(differences, with("c2VjcmV0Mg"))).NotTo(MatchRegexp("c2VjcmV0|hunter2"))
}

func TestWhatTheInstallRemovedIsDamageToo(t *testing.T) {
	before, after := api(t, "v1 Namespace metadata: {name: shared, uid: u1}"), api(t)
	NewWithT(t).Expect(descriptions(after.damage(before, after))).To(ConsistOf("Namespace shared: removed"))
}

func TestWhatMayStayMayNotBeLost(t *testing.T) {
	expected := sweep.Learn(sweep.Run{Looks: []sweep.State{stateOf(t, []string{"v1 PersistentVolumeClaim metadata: {name: data, uid: u1}"})}})
	lost, _ := expected.Differences(stateOf(t, nil))
	allow := func(pattern string) []residue.Item {
		return residue.Untolerated(lost, []residue.Rule{{Kind: residue.Object, Match: regexp.MustCompile(pattern)}})
	}
	NewWithT(t).Expect(allow(`^PersistentVolumeClaim data`)).To(HaveLen(1))
	NewWithT(t).Expect(allow(`^PersistentVolumeClaim data .*removed`)).To(BeEmpty())
}

func TestOnlyTheClustersOwnChainsAreLeftOut(t *testing.T) {
	for chain, left := range map[string]bool{
		"KUBE-SERVICES": true, "KUBE-SEP-7Q3UNOWCRYV5ZKZX": true, "CNI-DN-0123456789abcdef01234": true,
		"KUBE-ROUTER-INPUT": false, "KUBE-POD-FW-7Q3UNOWCRYV5ZKZX": false, "CNI-MINE": false,
	} {
		NewWithT(t).Expect(clustersRule.MatchString("chain "+chain)).To(Equal(left), chain)
	}
}
