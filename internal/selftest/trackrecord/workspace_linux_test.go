package trackrecord

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
)

// fakeMicromamba installs each package as a program that prints the package's name and version.
const fakeMicromamba = `#!/bin/sh
prefix=$5; shift 8; mkdir -p "$prefix/bin"
for package; do
	printf '#!/bin/sh\necho %s\n' "$package" >"$prefix/bin/${package%=*}"; chmod +x "$prefix/bin/${package%=*}"
done
`

func withFakeMicromamba(t *testing.T) Entry {
	t.Helper()
	tools := t.TempDir()
	writeFile(t, filepath.Join(tools, "micromamba"), fakeMicromamba)
	t.Setenv("PATH", pathAfter(tools))
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	return Entry{Dir: filepath.Join(writeEntry(t, t.TempDir(), "one", soundEntry, soundConfig), "one")}
}

func TestPreparedProgramsComeBeforeInstalledOnes(t *testing.T) {
	g, entry, dir := NewWithT(t), withFakeMicromamba(t), t.TempDir()
	writeFile(t, filepath.Join(entry.Dir, "build.sh"), "#!/bin/sh\nhelm >bin/runc\n")
	workspace, err := entry.SetUp(t.Context(), Release{Conda: []string{"runc=1.4.0", "helm=3.9.0"}, Prepare: []string{"./build.sh"}}, dir)
	g.Expect(err).NotTo(HaveOccurred())

	bin := filepath.SplitList(workspace.Path)[0]
	g.Expect(config.Load(workspace.ConfigFile)).To(HaveField("Kubernetes.Binaries", bin))
	g.Expect(os.ReadFile(filepath.Join(bin, "runc"))).To(BeEquivalentTo("helm=3.9.0\n"))
	g.Expect(filepath.Join(bin, "helm")).To(BeARegularFile())
	g.Expect(os.ReadDir(entry.Dir)).To(HaveLen(3), "the entry's own folder changed")

	workspace, err = entry.SetUp(t.Context(), Release{Conda: []string{"helm=3.9.0"}}, dir)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(config.Load(workspace.ConfigFile)).To(And(HaveField("Kubernetes.Binaries", ""), HaveField("Provider", BeEquivalentTo("embedded"))))
}

func TestOnlyNewPackagesNeedMicromamba(t *testing.T) {
	g, _ := NewWithT(t), withFakeMicromamba(t)
	bin, err := installConda(t.Context(), []string{"a=1", "b=1"})
	g.Expect(err).NotTo(HaveOccurred())
	t.Setenv("PATH", t.TempDir())
	g.Expect(installConda(t.Context(), []string{"b=1", "a=1"})).To(Equal(bin))
	_, err = installConda(t.Context(), []string{"a=2"})
	g.Expect(err).To(MatchError(ContainSubstring("no micromamba on PATH to install a=2")))
}

func TestAFailedPrepareNamesItsLog(t *testing.T) {
	_, err := withFakeMicromamba(t).SetUp(t.Context(), Release{Prepare: []string{"false"}}, t.TempDir())
	NewWithT(t).Expect(err).To(MatchError(MatchRegexp(`^false: exit status 1; see .*/prepare.log$`)))
}

func TestTheStoreTakesJustTheSuppliablePrograms(t *testing.T) {
	g, bin := NewWithT(t), t.TempDir()
	for _, program := range suppliable {
		writeFile(t, filepath.Join(bin, string(program)), "#!/bin/sh\necho "+programs.KubernetesVersion+"\n")
	}
	var said strings.Builder
	store, err := programs.NewStore(programs.Options{Binaries: bin, Progress: &said})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(store.CheckBinaries(t.Context())).To(Succeed())
	g.Expect(said.String()).NotTo(ContainSubstring("Not there"))
	g.Expect(strings.Count(said.String(), programs.KubernetesVersion)).To(Equal(len(suppliable)))
}
