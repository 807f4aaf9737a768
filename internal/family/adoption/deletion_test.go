package adoption

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	utilyaml "sigs.k8s.io/cluster-api/util/yaml"
)

// madeUpNamespace lists each owned object before its owner.
const madeUpNamespace = `
{apiVersion: v1, kind: Secret, metadata: {name: grandchild, uid: "3", ownerReferences: [{uid: "2"}]}, data: {tls.key: SECRET}}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfig
metadata: {name: child, uid: "2", ownerReferences: [{uid: "1"}], finalizers: [example.com/held], deletionTimestamp: "2026-01-01T00:00:00Z"}
spec: {files: [{path: /visible, content: SECRET}], joinConfiguration: {discovery: {bootstrapToken: {token: SECRET}}}}
---
apiVersion: v1
kind: Secret
metadata: {name: labelled, uid: "4", labels: {cluster.x-k8s.io/cluster-name: c}}
---
apiVersion: v1
kind: Secret
metadata: {name: supplied, uid: "5", labels: {cluster.x-k8s.io/cluster-name: c}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: unrelated, uid: "6"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: c, uid: "1"}
`

func madeUpObjects(t *testing.T) []manifest {
	parsed, err := utilyaml.ToUnstructured([]byte("# made up" + madeUpNamespace))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	var objects []manifest
	for i := range parsed {
		objects = append(objects, &parsed[i])
	}
	return objects
}

func TestWhatAClusterOwnedIsStillItsOwnOnceOrphaned(t *testing.T) {
	g := NewWithT(t)
	objects, known := madeUpObjects(t), sets.New[types.UID]()
	p := &plan{clusterName: "c", step1: objects[3:4]}
	g.Expect(descriptions(leftovers(p.belongings(objects, known)))).To(ConsistOf(
		"Cluster c was never deleted", "KubeadmConfig child is held by the finalizer example.com/held",
		"Secret grandchild was never deleted", "Secret labelled was never deleted"))

	objects[0].SetOwnerReferences(nil)
	g.Expect(p.belongings(objects[:1], known)).To(HaveLen(1))
}

func TestADumpHoldsNoSecret(t *testing.T) {
	NewWithT(t).Expect(scrubbedYAML(madeUpObjects(t))).To(And(ContainSubstring("/visible"), Not(ContainSubstring("SECRET"))))
}
