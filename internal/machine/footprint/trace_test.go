package footprint

import (
	"context"
	"errors"
	"path"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/probe"
)

func shim(pid int, id string) residue.ProcessInfo {
	return residue.ProcessInfo{PID: pid, Name: "containerd-shim", Args: []string{"containerd-shim-runc-v2", "-namespace", "k8s.io", "-id", id}}
}

func nodeWithTwoPods() *residue.Snapshot {
	folder, cgroup := defaultPodsDir+"/"+podA, "/kubepods/pod"+podA
	return &residue.Snapshot{
		Processes: []residue.ProcessInfo{{PID: 1, Cgroup: "/"}, shim(10, sandboxA), {PID: 11, PPID: 10, Cgroup: cgroup + "/" + containerA}},
		Mounts: []residue.MountInfo{
			{Path: "/"},
			{Path: folder + "/volumes/kubernetes.io~secret/key"},
			{Path: folder + "/volume-subpaths/key/app/0"},
			{Path: "/run/containerd/io.containerd.grpc.v1.cri/sandboxes/" + sandboxA + "/shm"},
			{Path: defaultPodsDir + "/" + podB + "/volumes/kubernetes.io~secret/key"},
		},
		Files:      []residue.FileInfo{{Path: defaultPodsDir}, {Path: folder}, {Path: defaultPodsDir + "/" + podB}, {Path: defaultPodsDir + "/lost+found"}},
		Cgroups:    []residue.CgroupInfo{{Path: "/kubepods"}, {Path: cgroup}, {Path: cgroup + "/" + containerA}},
		Containers: []residue.ContainerInfo{{ID: containerA, SandboxID: sandboxA, PodUID: podA}},
		Leases:     []residue.LeaseInfo{{Address: "192.0.2.7", ContainerID: sandboxA}},
	}
}

func findIn(snapshot *residue.Snapshot, wanted func(Owner) bool) []Trace {
	return Evidence{Snapshot: snapshot, PodsDirs: []string{defaultPodsDir}}.Find(wanted)
}

func kinds(traces []Trace) (all []residue.Kind) {
	for _, trace := range traces {
		all = append(all, trace.Kind)
	}
	return all
}

func TestFindListsOnePodInASafeOrder(t *testing.T) {
	g := NewWithT(t)
	traces := findIn(nodeWithTwoPods(), func(owner Owner) bool { return owner.Pod == podA })
	g.Expect(kinds(traces)).To(Equal([]residue.Kind{
		residue.Container, residue.Process, residue.Process, residue.Mount, residue.Mount, residue.Mount,
		residue.File, residue.Cgroup, residue.Cgroup, residue.Lease,
	}))
	g.Expect(traces).To(HaveEach(HaveField("Remedy", Not(BeEmpty()))))
	g.Expect(traces[4].Path).To(ContainSubstring("volume-subpaths"), "a subPath goes before its volume")
	g.Expect(traces[6].Description).To(HaveSuffix("(pod folder; mounts beneath it: 2)"))
	g.Expect(traces[7].ID).To(HaveSuffix(containerA), "a child cgroup goes before its parent")
}

func TestWhatOutlivesItsPodIsStillFound(t *testing.T) {
	traces := findIn(&residue.Snapshot{
		Processes: []residue.ProcessInfo{shim(10, sandboxA)},
		Mounts:    []residue.MountInfo{{Path: "/run/containerd/io.containerd.runtime.v2.task/k8s.io/" + sandboxA + "/rootfs"}},
		Leases:    []residue.LeaseInfo{{ContainerID: sandboxA}, {Address: "192.0.2.8"}},
	}, func(owner Owner) bool { return owner.Pod == "" })
	NewWithT(t).Expect(kinds(traces)).To(Equal([]residue.Kind{residue.Process, residue.Mount, residue.Lease, residue.Lease}))
}

func TestOtherEnginesContainersBelongToNoPod(t *testing.T) {
	traces := findIn(&residue.Snapshot{
		Processes:  []residue.ProcessInfo{{PID: 1, Cgroup: "/"}, {PID: 9, Cgroup: "/machine.slice/libpod-" + otherID + ".scope"}},
		Containers: []residue.ContainerInfo{{ID: containerA, Namespace: "default"}},
		Mounts:     []residue.MountInfo{{Path: "/var/lib/docker/overlay2/" + sandboxA + "/merged"}},
		Leases:     []residue.LeaseInfo{{ContainerID: otherID}, {ContainerID: "default-" + containerA}},
	}, func(Owner) bool { return true })
	NewWithT(t).Expect(traces).To(BeEmpty())
}

// madeUpNode lists only the folders that it is asked for.
type madeUpNode struct {
	holds residue.Snapshot
	err   error
}

func (n madeUpNode) Snapshot(_ context.Context, options residue.Options) (*residue.Snapshot, error) {
	n.holds.Files = slices.DeleteFunc(slices.Clone(n.holds.Files), func(file residue.FileInfo) bool {
		return !slices.ContainsFunc(options.Folders, func(f residue.Folder) bool { return f.Path == file.Path || f.Path == path.Dir(file.Path) })
	})
	return &n.holds, n.err
}

func (madeUpNode) Runtime(context.Context) (probe.Runtime, error) { return probe.Runtime{}, nil }

func (n madeUpNode) look(ctx context.Context) (Evidence, error) {
	return NewSurvey(n).Look(ctx, residue.Options{})
}

func TestSurveyFindsKubeletsFolderWhereverItIs(t *testing.T) {
	g := NewWithT(t)
	files := []residue.FileInfo{{Path: "/data/pods"}, {Path: "/data/pods/" + podA, Inode: 7}}
	linked := append([]residue.FileInfo{{Path: defaultPodsDir}, {Path: defaultPodsDir + "/" + podA, Inode: 7}}, files...)
	mounts := []residue.MountInfo{{Path: "/data/pods/" + podB + "/volumes/x/y"}}
	for name, snapshot := range map[string]residue.Snapshot{
		"by flag":        {Files: files, Processes: []residue.ProcessInfo{{Name: "kubelet", Args: []string{"kubelet", "--root-dir", "/data"}}}},
		"by mount":       {Files: files, Mounts: mounts},
		"through a link": {Files: linked, Mounts: mounts},
	} {
		evidence, err := madeUpNode{holds: snapshot}.look(t.Context())
		g.Expect(err).NotTo(HaveOccurred(), name)
		g.Expect(evidence.Find(func(owner Owner) bool { return owner.Pod == podA })).To(ConsistOf(HaveField("Path", "/data/pods/"+podA)), name)
	}
}

func TestANodeThatCannotBeReadIsNotClean(t *testing.T) {
	g := NewWithT(t)
	_, err := madeUpNode{holds: residue.Snapshot{Files: []residue.FileInfo{{Path: "/data/pods"}}}}.look(t.Context())
	g.Expect(err).To(MatchError(ContainSubstring("kubelet's pods folder is not at")))
	_, err = madeUpNode{holds: *nodeWithTwoPods(), err: errors.New("cut off")}.look(t.Context())
	g.Expect(err).To(MatchError("cut off"))
}
