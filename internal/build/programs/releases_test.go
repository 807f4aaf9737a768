package programs

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"
)

func TestAReleaseIsBuiltWithItsOwnDependenciesAndPublishedSisters(t *testing.T) {
	g := NewWithT(t)
	r := tempStore(t, Options{Kubernetes: "v1.33.13"}).recipe(Kubelet)
	g.Expect(r.linkFlags()).To(And(ContainSubstring("version.gitVersion=v1.33.13"), ContainSubstring("gitMinor=33"), Not(ContainSubstring("1.36"))))

	tree, err := releaseSource(r, fstest.MapFS{"go.sum": {}, "go.mod": {Data: []byte(`module k8s.io/kubernetes
require (
	k8s.io/api v0.0.0
	example.com/tagged v1.2.3
	example.com/forked v1.0.0
)
replace (
	k8s.io/api => ./staging/src/k8s.io/api
	example.com/tagged => ./tagged
	example.com/forked => example.com/fork v1.0.1
)`)}})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(string(tree["go.mod"].Data)).To(And(
		ContainSubstring("k8s.io/kubernetes v1.33.13"), ContainSubstring("k8s.io/api => k8s.io/api v0.33.13"),
		ContainSubstring("example.com/tagged v1.2.3"), ContainSubstring("=> example.com/fork v1.0.1"),
		Not(ContainSubstring("./")), Not(ContainSubstring("module k8s.io")),
	))
}

func TestAPrebuiltProgramNeverStandsInForAnotherRelease(t *testing.T) {
	g, folder := NewWithT(t), t.TempDir()
	t.Setenv(PrebuiltVariable, folder)
	t.Setenv("PATH", "")
	g.Expect(os.CopyFS(folder, fstest.MapFS{"linux-amd64/kubelet": {}, "linux-amd64/etcd": {}})).To(Succeed())
	platform := Platform{"linux", "amd64"}

	g.Expect(tempStore(t, Options{Kubernetes: KubernetesVersion}).Check(platform, Kubelet, Etcd)).To(Succeed())
	other := tempStore(t, Options{Kubernetes: "v1.35.12"})
	g.Expect(other.Check(platform, Etcd)).To(Succeed())
	g.Expect(other.Check(platform, Kubelet)).To(MatchError(HavePrefix("kubelet v1.35.12 is built with Go")))
}

func TestAReleaseOutsideTheTestedOnes(t *testing.T) {
	g := NewWithT(t)
	g.Expect(tempStore(t, Options{Kubernetes: "v1.30.14"}).CheckBinaries(t.Context())).To(MatchError("kubernetes.version is v1.30.14; use Kubernetes 1.31 or later"))
	var said strings.Builder
	g.Expect(tempStore(t, Options{Kubernetes: "v1.38.0-rc.1", Progress: &said}).CheckBinaries(t.Context())).To(Succeed())
	g.Expect(said.String()).To(ContainSubstring("newer than the 1.37"))
}

func TestAnUpgradeStartsOneMinorVersionBack(t *testing.T) {
	g := NewWithT(t)
	previous, err := tempStore(t, Options{Kubernetes: "v1.37.3"}).Previous(t.Context())
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(previous.Version(Kubeadm)).To(Equal(KubernetesVersion))
	g.Expect(tempStore(t, Options{Kubernetes: "v1.31.14"}).Previous(t.Context())).Error().To(MatchError(ContainSubstring("no release from which to upgrade")))
}

func TestAnUpgradeStartsWithTheUsersRuntimeAndNotTheirKubernetes(t *testing.T) {
	g, folder := NewWithT(t), t.TempDir()
	program := &fstest.MapFile{Data: []byte("#!/bin/sh\necho v1.37.1"), Mode: 0o755}
	g.Expect(os.CopyFS(folder, fstest.MapFS{"kubeadm": program, "runc": program})).To(Succeed())
	previous, err := tempStore(t, Options{Binaries: folder}).Previous(t.Context())
	g.Expect(err).NotTo(HaveOccurred())
	for program, want := range map[Program]bool{Kubeadm: false, Runc: true} {
		_, supplied := previous.supplied(program, Linux())
		g.Expect(supplied).To(Equal(want), string(program))
	}
}

func TestTheTrackRecordsReleases(t *testing.T) {
	g := NewWithT(t)
	t.Setenv(ReleasesVariable, "github.com/containerd/containerd/v2@v2.2.3")
	store := tempStore(t, Options{})
	g.Expect([]string{store.Version(Ctr), store.Version(Kubelet)}).To(Equal([]string{"v2.2.3", KubernetesVersion}))
	t.Setenv(ReleasesVariable, "github.com/containerd/containerd@v1.7.0")
	g.Expect(NewStore(Options{})).Error().To(MatchError(ContainSubstring("name the module of a program")))
}
