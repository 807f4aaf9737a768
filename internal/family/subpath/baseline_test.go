package subpath

import (
	"flag"
	"fmt"
	"io/fs"
	"net/netip"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/footprint"
)

const podsDir = "/var/lib/kubelet/pods"

func evidenceOf(s residue.Snapshot) footprint.Evidence {
	return footprint.Evidence{Snapshot: &s, PodsDirs: []string{podsDir}}
}

// ownThings is what a node holds of the running pod, and must not keep.
func ownThings(pod *corev1.Pod) residue.Snapshot {
	uid, sandbox := string(pod.UID), strings.Repeat("5a", 32)
	s := residue.Snapshot{
		Processes: []residue.ProcessInfo{
			{PID: 20, Args: []string{"containerd-shim-runc-v2", "-namespace", "k8s.io", "-id", sandbox}},
			{PID: 21, PPID: 20, Name: "pause", Cgroup: "/kubepods/pod" + uid + "/" + sandbox},
		},
		Mounts:     []residue.MountInfo{{Path: "/run/netns/cni-1"}},
		Files:      []residue.FileInfo{{Path: podsDir + "/" + uid}},
		Cgroups:    []residue.CgroupInfo{{Path: "/kubepods/pod" + uid}},
		Containers: []residue.ContainerInfo{{ID: sandbox, PodUID: uid}},
		Leases:     []residue.LeaseInfo{{Address: "192.0.2.7", ContainerID: sandbox}},
	}
	for i, mount := range pod.Spec.Containers[0].VolumeMounts {
		if mount.SubPath != "" {
			s.Mounts = append(s.Mounts, residue.MountInfo{Path: fmt.Sprintf("%s/%s/volume-subpaths/%s/mounts/%d", podsDir, uid, mount.Name, i)})
		}
	}
	return s
}

// onNode adds the pod's hostPath data, and a pod that took its address and a PID over.
func onNode(pod *corev1.Pod, s residue.Snapshot) footprint.Evidence {
	const other = "ffeeddcc-1111-2222-3333-444455556666"
	s.Files = append(slices.Clone(s.Files), residue.FileInfo{Path: podsDir + "/" + other})
	for _, file := range hostData(pod) {
		s.Files = append(s.Files, residue.FileInfo{Path: file, Size: 5})
	}
	s.Processes = append(slices.Clone(s.Processes), residue.ProcessInfo{PID: 21, StartTicks: 99, Cgroup: "/kubepods/pod" + other})
	s.Leases = append(slices.Clone(s.Leases), residue.LeaseInfo{Address: "192.0.2.7", ContainerID: strings.Repeat("6b", 32)})
	s.Namespaces = []residue.NamespaceInfo{{Type: "net", PID: 21, Path: "/run/netns/cni-1"}}
	return evidenceOf(s)
}

func some[T any](t *rapid.T, all []T) []T {
	return slices.DeleteFunc(all, func(T) bool { return rapid.Bool().Draw(t, "gone") })
}

func identities(items []residue.Item) (all []string) {
	for _, item := range items {
		all = append(all, string(item.Kind)+" "+item.ID)
	}
	slices.Sort(all)
	return all
}

func TestExactlyWhatIsLeftOfThePodRemains(t *testing.T) {
	NewWithT(t).Expect(flag.Set("rapid.seed", "1")).To(Succeed())
	pod := podFor(t, "linux", Shape{})
	before := newBaseline(pod, onNode(pod, ownThings(pod)))
	NewWithT(t).Expect(before.remains(pod, onNode(pod, residue.Snapshot{}))).To(BeEmpty())
	rapid.Check(t, func(t *rapid.T) {
		left := ownThings(pod)
		if rapid.Bool().Draw(t, "left its cgroup") {
			left.Processes[1].Cgroup = "/"
		}
		left.Processes, left.Mounts, left.Files = some(t, left.Processes), some(t, left.Mounts), some(t, left.Files)
		left.Cgroups, left.Containers, left.Leases = some(t, left.Cgroups), some(t, left.Containers), some(t, left.Leases)
		if got, want := identities(before.remains(pod, onNode(pod, left))), identities(left.Items()); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestLostHostPathDataIsAFailureAndLogsAreNot(t *testing.T) {
	g := NewWithT(t)
	pod := podFor(t, "linux", Shape{})
	before := newBaseline(pod, onNode(pod, ownThings(pod)))
	after := onNode(pod, residue.Snapshot{})
	after.Files[1].Size = 0
	after.Files[2] = residue.FileInfo{Path: podLogsDir + "/space_subpath_" + string(pod.UID), Mode: fs.ModeDir}
	items := before.remains(pod, after)
	g.Expect(slices.DeleteFunc(slices.Clone(items), podLogs.Covers)).To(And(HaveLen(2), HaveEach(HaveField("Description", HaveSuffix("was deleted or changed")))))
	g.Expect(items).To(HaveLen(3))
}

func TestThePremiseNeedsAllThatWillBeLookedFor(t *testing.T) {
	g := NewWithT(t)
	pod := podFor(t, "linux", Shape{})
	g.Expect(newBaseline(pod, onNode(pod, ownThings(pod))).premise(pod)).To(Succeed())
	for want, hide := range map[string]func(*residue.Snapshot){
		"no file of it":      func(s *residue.Snapshot) { s.Files = s.Files[1:] },
		"no process of it":   func(s *residue.Snapshot) { s.Processes = nil },
		"no cgroup of it":    func(s *residue.Snapshot) { s.Cgroups = nil },
		"/mnt/host-folder":   func(s *residue.Snapshot) { s.Mounts = s.Mounts[:len(s.Mounts)-1] },
		"8 of the hostPath ": func(s *residue.Snapshot) { s.Files = s.Files[:len(s.Files)-1] },
	} {
		evidence := onNode(pod, ownThings(pod))
		hide(evidence.Snapshot)
		g.Expect(newBaseline(pod, evidence).premise(pod)).To(MatchError(ContainSubstring(want)))
	}
}

func TestThePodsNetworkCountsAndKubeProxysDoesNot(t *testing.T) {
	const mount = "/run/netns/cni-0a1b2c3d-1111-2222-3333-444455556666"
	g := NewWithT(t)
	pod := podFor(t, "linux", Shape{})
	pod.Status.PodIPs = []corev1.PodIP{{IP: "192.0.2.9"}}
	address := []netip.Prefix{netip.MustParsePrefix("192.0.2.9/32")}
	look := func(s residue.Snapshot, namespacePID int) footprint.Evidence {
		evidence := onNode(pod, s)
		evidence.Processes = s.Processes
		evidence.Namespaces = []residue.NamespaceInfo{{Type: "net", Path: mount, PID: namespacePID}}
		evidence.Links, evidence.Runtime.Peers = []residue.LinkInfo{{Index: 7, Name: "veth1"}}, map[int]string{7: mount}
		evidence.Entries = []residue.Entry{
			{Kind: residue.Firewall, Name: "ip nat chain POSTROUTING rule", Comment: `name: "pods" id: "` + strings.Repeat("5a", 32) + `"`},
			{Kind: residue.Firewall, Name: "ip nat chain POSTROUTING rule of another", Comment: `name: "pods" id: "` + strings.Repeat("7c", 32) + `"`},
			{Kind: residue.Firewall, Name: "ip nat chain KUBE-SEP-A rule -s 192.0.2.9", Addresses: address},
			{Kind: residue.Route, Name: "192.0.2.9 dev cni0", Addresses: address},
			{Kind: residue.Loop, Name: "loop device", Path: podsDir + "/" + string(pod.UID) + "/volumes/a/b/image"},
		}
		return evidence
	}
	before := newBaseline(pod, look(ownThings(pod), 21))
	kinds := func(after residue.Snapshot) (all []residue.Kind) {
		for _, item := range before.remains(pod, look(after, 0)) {
			all = append(all, item.Kind)
		}
		return all
	}
	g.Expect(kinds(residue.Snapshot{})).To(ConsistOf(residue.Loop, residue.Firewall, residue.Route, residue.Link, residue.Namespace))
	taken := residue.Snapshot{Leases: []residue.LeaseInfo{{Address: "192.0.2.9", ContainerID: strings.Repeat("7c", 32)}}}
	g.Expect(kinds(taken)).To(ConsistOf(residue.Loop, residue.Firewall, residue.Link, residue.Namespace))
}
