package programs

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/mod/modfile"

	"github.com/aftermath-e2e/aftermath/internal/build/release"
)

func tempStore(t *testing.T, options Options) *Store {
	store, err := NewStore(options)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	store.dir = t.TempDir()
	return store
}

func TestVersionsAreThoseThatTheModuleFilesPin(t *testing.T) {
	g := NewWithT(t)
	for program, r := range recipes {
		module := r.module
		if r.version == "" {
			continue
		} else if module == ownModule {
			module = "sigs.k8s.io/controller-runtime"
		}
		tree, err := sourceFor(r)
		g.Expect(err).NotTo(HaveOccurred())
		file, err := modfile.Parse("go.mod", tree["go.mod"].Data, nil)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(file.Replace).To(BeEmpty())
		g.Expect(file.Require).To(ContainElement(And(HaveField("Mod.Path", module), HaveField("Mod.Version", r.version))), string(program))
	}
}

func TestAnEntryIsMadeOnceAndAgainWhenDamaged(t *testing.T) {
	g, store := NewWithT(t), tempStore(t, Options{})
	var fills atomic.Int32
	get := func() string {
		dir, err := store.Cached(t.Context(), "entry", []string{"v1"}, func(dir string) error {
			fills.Add(1)
			return os.WriteFile(filepath.Join(dir, "file"), []byte("whole"), 0o644)
		})
		if err != nil {
			t.Error(err)
		}
		return filepath.Join(dir, "file")
	}
	var together sync.WaitGroup
	for range 4 {
		together.Go(func() { get() })
	}
	together.Wait()
	file := get()
	g.Expect(os.Chtimes(file, time.Time{}, time.Unix(1, 0))).To(Succeed())
	get()
	g.Expect(fills.Load()).To(BeEquivalentTo(1), "a new time alone is no damage")

	for name, damage := range map[string]func() error{
		"changed": func() error {
			return errors.Join(os.WriteFile(file, []byte("WHOLE"), 0o644), os.Chtimes(file, time.Time{}, time.Unix(2, 0)))
		},
		"cut short":    func() error { return os.Truncate(file, 1) },
		"removed":      func() error { return os.Remove(file) },
		"half-written": func() error { return os.Truncate(filepath.Dir(file)+".json", 5) },
	} {
		g.Expect(damage()).To(Succeed())
		g.Expect(os.ReadFile(get())).To(BeEquivalentTo("whole"), name)
	}
}

func TestAFailedFillLeavesNoEntry(t *testing.T) {
	g, store := NewWithT(t), tempStore(t, Options{})
	full := errors.New("no space left on device")
	_, err := store.Cached(t.Context(), "entry", nil, func(dir string) error {
		return errors.Join(os.WriteFile(filepath.Join(dir, "half"), nil, 0o644), full)
	})
	g.Expect(err).To(MatchError(full))
	g.Expect(filepath.Glob(filepath.Join(store.dir, "*"))).To(ConsistOf(HaveSuffix(".lock")))
}

func TestTheUsersBinariesAreChecked(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("a Linux program's version can be asked only on Linux")
	}
	for script, want := range map[string]OmegaMatcher{
		"echo Kubernetes v1.31.4":  Succeed(),
		"echo Kubernetes v1.30.14": MatchError(ContainSubstring("is v1.30.14; use Kubernetes 1.31 or later")),
		"exit 1":                   MatchError(ContainSubstring("gave no version")),
	} {
		folder := t.TempDir()
		store := tempStore(t, Options{Binaries: folder})
		g := NewWithT(t)
		g.Expect(store.CheckBinaries(t.Context())).To(MatchError(ContainSubstring("holds no program")))
		g.Expect(os.WriteFile(filepath.Join(folder, "kubelet"), []byte("#!/bin/sh\n"+script), 0o755)).To(Succeed())
		g.Expect(store.CheckBinaries(t.Context())).To(want)
	}
}

func TestAFolderWithNoKubeletSaysThatThePinnedOneIsUsed(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("a Linux program's version can be asked only on Linux")
	}
	g, folder := NewWithT(t), t.TempDir()
	g.Expect(os.WriteFile(filepath.Join(folder, "etcd"), []byte("#!/bin/sh\necho 3.7.0"), 0o755)).To(Succeed())
	var said strings.Builder
	g.Expect(tempStore(t, Options{Binaries: folder, Progress: &said}).CheckBinaries(t.Context())).To(Succeed())
	g.Expect(said.String()).To(And(ContainSubstring(folder+": etcd v3.7.0\n"), MatchRegexp(`suite's own .*kubelet`)))
}

// One module at another version would compile client-go a second time, for minutes.
func TestCoreDNSIsBuiltFromTheSuitesOwnDependencies(t *testing.T) {
	g := NewWithT(t)
	versions := func(program Program) map[string]string {
		tree, err := sourceFor(recipes[program])
		g.Expect(err).NotTo(HaveOccurred())
		file, err := modfile.Parse("go.mod", tree["go.mod"].Data, nil)
		g.Expect(err).NotTo(HaveOccurred())
		byModule := map[string]string{}
		for _, required := range file.Require {
			byModule[required.Mod.Path] = required.Mod.Version
		}
		return byModule
	}
	suite, newer := versions(Kubelet), []string{}
	for module, version := range versions(CoreDNS) {
		if suite[module] != "" && suite[module] != version {
			newer = append(newer, module)
		}
	}
	g.Expect(newer).To(ConsistOf("github.com/coredns/caddy", "github.com/prometheus/common"), "copy go.mod's versions to pins/coredns.mod")
}

func TestPrebuiltProgramsAndTheirConfigNeedNoGo(t *testing.T) {
	g, folder := NewWithT(t), t.TempDir()
	t.Setenv(PrebuiltVariable, folder)
	t.Setenv("PATH", "")
	g.Expect(os.CopyFS(folder, fstest.MapFS{"linux-amd64/capi-core": {}, "config/capi-core/crd": {}})).To(Succeed())
	store, platform := tempStore(t, Options{}), Platform{"linux", "amd64"}

	g.Expect(store.Get(t.Context(), CAPICore, platform)).To(HaveField("Origin", filepath.Join(folder, "linux-amd64", "capi-core")))
	g.Expect(store.ConfigDir(t.Context(), CAPICore)).To(Equal(filepath.Join(folder, "config", "capi-core")))
	g.Expect(store.Check(platform, CAPIBootstrap)).To(MatchError(ContainSubstring("no go on PATH")))
	_, err := store.ConfigDir(t.Context(), CAPIBootstrap)
	g.Expect(err).To(MatchError(ContainSubstring("no go on PATH")))
}

func TestOnlyThisReleasesProgramsAreTakenFromBesideTheSuite(t *testing.T) {
	g, folder := NewWithT(t), t.TempDir()
	g.Expect(releasedFolder(folder)).To(BeEmpty())
	stamp := filepath.Join(folder, releaseFile)
	g.Expect(os.WriteFile(stamp, []byte(release.Version()), 0o644)).To(Succeed())
	g.Expect(releasedFolder(folder)).To(Equal(folder))
	g.Expect(releasedFolder(stamp)).To(BeEmpty(), "a file is no such folder")
	g.Expect(os.WriteFile(stamp, []byte("v0.0.1"), 0o644)).To(Succeed())
	g.Expect(releasedFolder(folder)).Error().To(MatchError(ContainSubstring("is from release v0.0.1")))
}
