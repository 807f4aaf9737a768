package orphans

import (
	"flag"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/footprint"
	"github.com/aftermath-e2e/aftermath/internal/machine/windows"
)

func some[T any](t *rapid.T, all []T) []T {
	kept := slices.DeleteFunc(all, func(T) bool { return rapid.Bool().Draw(t, "gone") })
	return rapid.Permutation(kept).Draw(t, "order")
}

func TestWhateverIsLeftOfAnUnknownPodIsFoundAndNothingElse(t *testing.T) {
	NewWithT(t).Expect(flag.Set("rapid.seed", "1")).To(Succeed())
	rapid.Check(t, func(t *rapid.T) {
		var live, deleted []string
		known := newKnownPods()
		for i := range rapid.IntRange(0, 8).Draw(t, "pods") {
			if rapid.Bool().Draw(t, "deleted") {
				deleted = append(deleted, uidOf(i))
			} else {
				live = append(live, uidOf(i))
				known.add(uidOf(i), nil)
			}
		}
		node := madeUpNode(live...)
		left := &residue.Snapshot{Processes: slices.Clone(node.Processes)}
		for _, uid := range deleted {
			addPod(left, uid)
		}
		left.Processes, left.Mounts, left.Files = some(t, left.Processes[len(node.Processes):]), some(t, left.Mounts), some(t, left.Files)
		left.Cgroups, left.Leases, left.Containers = some(t, left.Cgroups), some(t, left.Leases), some(t, left.Containers)
		node.Processes, node.Mounts, node.Files = append(node.Processes, left.Processes...), append(node.Mounts, left.Mounts...), append(node.Files, left.Files...)
		node.Cgroups, node.Leases, node.Containers = append(node.Cgroups, left.Cgroups...), append(node.Leases, left.Leases...), append(node.Containers, left.Containers...)

		var found, want []string
		for _, trace := range judgeLinux(node, known) {
			found = append(found, string(trace.Kind)+trace.ID)
		}
		for _, item := range left.Items() {
			want = append(want, string(item.Kind)+item.ID)
		}
		slices.Sort(found)
		slices.Sort(want)
		NewGomega(func(message string, _ ...int) { t.Fatal(message) }).Expect(found).To(Equal(want))
	})
}

func TestOnlyAStaticPodsThingsAreTolerated(t *testing.T) {
	const static = "aaaaaaaabbbbbbbbccccccccdddddddd"
	g := NewWithT(t)
	tolerated := func(item residue.Item) bool {
		return slices.ContainsFunc(StaticPods(), func(rule residue.Rule) bool { return rule.Covers(item) })
	}
	known := newKnownPods()
	g.Expect(findings("node", judgeLinux(madeUpNode(static), known))).To(And(HaveLen(tracesPerPod), HaveEach(Satisfy(tolerated))))

	node := madeUpNode(uidOf(1))
	node.Processes[2].Args = []string{"app", ", of static pod " + static + " on node node"}
	g.Expect(findings("node", judgeLinux(node, known))).To(And(HaveLen(tracesPerPod), Not(ContainElement(Satisfy(tolerated)))))

	known.add(uidOf(2), map[string]string{"kubernetes.io/config.mirror": static})
	g.Expect(judgeLinux(madeUpNode(static), known)).To(BeEmpty())
}

func TestAWindowsNodesUnknownPodFolderIsFound(t *testing.T) {
	known := newKnownPods()
	known.add(uidOf(1), nil)
	madeUp := windows.Report{PodsDir: `C:\var\lib\kubelet\pods`, Pods: []string{uidOf(1), uidOf(2), "notes.txt"}}
	NewWithT(t).Expect(findings("win", judgeWindows(madeUp, known))).To(ConsistOf(And(
		HaveField("Description", madeUp.PodsDir+`\`+uidOf(2)+" (pod folder), of unknown pod "+uidOf(2)+" on node win"),
		HaveField("Remedy", HavePrefix("on win, do not delete it by hand")),
	)))
}

// BenchmarkJudge notes the pods of a made-up cluster, and judges one look at each
// node. x10 has 5,000 nodes and 150,000 pods, and one node in 100 has an orphan.
func BenchmarkJudge(b *testing.B) {
	b.Run("x1", func(b *testing.B) { benchmarkJudge(b, 500) })
	b.Run("x10", func(b *testing.B) { benchmarkJudge(b, 5000) })
}

func benchmarkJudge(b *testing.B, nodes int) {
	const podsPerNode, nodesPerOrphan = 30, 100
	uids := make([]string, nodes*podsPerNode)
	for i := range uids {
		uids[i] = uidOf(i)
	}
	look := func(pods []string) footprint.Evidence {
		b.StopTimer()
		defer b.StartTimer()
		return madeUpNode(pods...)
	}
	b.ReportAllocs()
	for b.Loop() {
		known := newKnownPods()
		for i, uid := range uids {
			if i%(podsPerNode*nodesPerOrphan) != 0 {
				known.add(uid, nil)
			}
		}
		var found []residue.Item
		for pods := range slices.Chunk(uids, podsPerNode) {
			found = append(found, findings("node", judgeLinux(look(pods), known))...)
		}
		if want := nodes / nodesPerOrphan * tracesPerPod; len(found) != want {
			b.Fatalf("found %d things, want %d", len(found), want)
		}
	}
}
