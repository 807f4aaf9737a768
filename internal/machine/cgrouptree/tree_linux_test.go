package cgrouptree

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/moby/sys/mountinfo"
)

const all = "cpuset cpu io memory hugetlb pids"

// madeUpTree writes files that look like those of a v2 tree.
func madeUpTree(t *testing.T, files map[string]string) string {
	root := t.TempDir()
	for name, content := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestParentV2(t *testing.T) {
	for name, c := range map[string]struct {
		files         map[string]string
		want, refusal string
	}{
		"the nearest that delegates": {files: map[string]string{"cgroup.subtree_control": all, "a/cgroup.subtree_control": all}, want: "a"},
		"past one that lacks cpuset": {files: map[string]string{"cgroup.subtree_control": all, "a/cgroup.subtree_control": "cpu memory pids"}},
		"the true root":              {files: map[string]string{"cgroup.controllers": all, "cgroup.procs": "1"}},
		"a container's empty top":    {files: map[string]string{"cgroup.controllers": all, "cgroup.type": "domain"}},
		"a container's occupied top": {files: map[string]string{"cgroup.controllers": all, "cgroup.type": "domain", "cgroup.procs": "1"}, refusal: "move them with"},
		"too few controllers":        {files: map[string]string{"cgroup.controllers": "cpu pids"}, refusal: "lacks the controllers cpuset, memory"},
	} {
		t.Run(name, func(t *testing.T) {
			root := madeUpTree(t, c.files)
			got, err := parentV2(root, filepath.Join(root, "a", "b"))
			if c.refusal != "" {
				if err == nil || !strings.Contains(err.Error(), c.refusal) {
					t.Fatalf("want an error with %q, got %v", c.refusal, err)
				}
			} else if want := filepath.Join(root, c.want); err != nil || got != want {
				t.Fatalf("want %s, got %s, %v", want, got, err)
			}
		})
	}
}

func TestDelegatePassesOnOnlyWhatANodeUses(t *testing.T) {
	root := madeUpTree(t, map[string]string{"cgroup.controllers": all + " rdma"})
	if err := delegate(root); err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile(filepath.Join(root, "cgroup.subtree_control")); string(got) != "+cpuset +cpu +io +memory +pids" {
		t.Fatalf("wrote %q", got)
	}
}

func TestOwnV1(t *testing.T) {
	paths := map[string]string{}
	var mounts []*mountinfo.Info
	var want Group
	for _, name := range []string{"cpu,cpuacct", "cpuset", "memory", "pids", "devices", "name=systemd", "freezer"} {
		controllers := strings.Split(name, ",")
		for _, controller := range controllers {
			paths[controller] = "/container/job"
		}
		mounts = append(mounts,
			&mountinfo.Info{Root: "/", Mountpoint: "/elsewhere/" + name, VFSOptions: "rw," + name},
			&mountinfo.Info{Root: "/container", Mountpoint: Root + "/" + name, VFSOptions: "rw,xattr," + name})
		want.Hierarchies = append(want.Hierarchies, Hierarchy{controllers, Root + "/" + name + "/job"})
	}
	if got, err := ownV1(paths, mounts); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("want %v, got %v, %v", want, got, err)
	}
	if _, err := ownV1(paths, mounts[:len(mounts)-1]); err == nil || !strings.Contains(err.Error(), "freezer") {
		t.Errorf("with no freezer, got %v", err)
	}
	paths["memory"] = "/other"
	if _, err := ownV1(paths, mounts); err == nil || !strings.Contains(err.Error(), "not beneath") {
		t.Errorf("with a cgroup out of sight, got %v", err)
	}
}

func TestRemoveTakesChildrenAndNoNeighbour(t *testing.T) {
	parent := Group{Hierarchies: []Hierarchy{{Dir: t.TempDir()}}}
	ours := parent.Child("ours")
	for _, group := range []Group{ours, ours.Child("a"), ours.Child("a").Child("b"), parent.Child("ours-not")} {
		if err := group.Create(); err != nil {
			t.Fatal(err)
		}
	}
	for range 2 {
		if err := ours.Remove(); err != nil {
			t.Fatal(err)
		}
	}
	if left := folders(parent.Hierarchies[0].Dir); len(left) != 2 || filepath.Base(left[1]) != "ours-not" {
		t.Fatalf("left %v", left)
	}
}
