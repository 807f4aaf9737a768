package orphans

import (
	"flag"
	"net/netip"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/footprint"
	"github.com/aftermath-e2e/aftermath/internal/machine/probe"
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

func tolerated(item residue.Item) bool {
	return slices.ContainsFunc(InUse(), func(rule residue.Rule) bool { return rule.Covers(item) })
}

func TestOnlyALiveStaticPodsThingsAreTolerated(t *testing.T) {
	const static = "aaaaaaaabbbbbbbbccccccccdddddddd"
	g := NewWithT(t)
	known := newKnownPods()
	g.Expect(findings("node", judgeLinux(madeUpNode(static), known))).To(And(HaveLen(tracesPerPod), HaveEach(Satisfy(tolerated))))

	node := madeUpNode(uidOf(1))
	node.Processes[2].Args = []string{"app", ", of live static pod " + static + " on node node"}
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

func TestAnAddressIsHeldByALeaseOrByAPodThatHasNotEnded(t *testing.T) {
	g := NewWithT(t)
	address := netip.MustParseAddr("192.0.2.7")
	node, known := madeUpNode(), newKnownPods()
	node.Runtime.Pools = []probe.Pool{{First: address, Last: address}}
	node.Entries = []residue.Entry{{Kind: residue.Route, Name: "192.0.2.7 dev cni0", Addresses: []netip.Prefix{netip.PrefixFrom(address, 32)}}}
	holder := pod(1, "a")
	holder.Status = corev1.PodStatus{Phase: corev1.PodSucceeded, PodIPs: []corev1.PodIP{{IP: address.String()}}}
	known.see(holder, false)
	g.Expect(judgeLinux(node, known)).To(HaveLen(1))
	holder.Status.Phase = corev1.PodRunning
	known.see(holder, false)
	g.Expect(judgeLinux(node, known)).To(BeEmpty())
}

func TestATemporaryMountIsToleratedOnlyDuringAPull(t *testing.T) {
	for _, pulling := range []bool{true, false} {
		node := madeUpNode()
		node.Mounts, node.Runtime.Unpacking = []residue.MountInfo{{Path: "/var/lib/containerd/tmpmounts/containerd-mount1"}}, pulling
		NewWithT(t).Expect(findings("node", judgeLinux(node, newKnownPods()))).To(ConsistOf(WithTransform(tolerated, Equal(pulling))))
	}
}
