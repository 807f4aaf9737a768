package trackrecord

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

const (
	soundEntry = `report: https://github.com/example/tool/pull/7
project: tool
fault: It leaves etcd running
requirement: leak.clean-stop
reason: ^process etcd
faulty: {name: tool 1.0, conda: [tool=1.0], modules: [example.com/tool@v1.0.0]}
fixed: {name: tool 1.1, conda: [tool=1.1]}
`
	soundConfig = "formatVersion: 1\n"
)

var everything = regexp.MustCompile("")

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	NewWithT(t).Expect(os.MkdirAll(filepath.Dir(path), 0o755)).To(Succeed())
	NewWithT(t).Expect(os.WriteFile(path, []byte(content), 0o755)).To(Succeed())
}

func writeEntry(t *testing.T, dir, name, entry, config string) string {
	t.Helper()
	writeFile(t, filepath.Join(dir, name, entryFile), entry)
	writeFile(t, filepath.Join(dir, name, configFile), config)
	return dir
}

func TestAnEntryLoads(t *testing.T) {
	g := NewWithT(t)
	entries, err := Load(writeEntry(t, t.TempDir(), "one", soundEntry+"focus: a|b\n", soundConfig), everything)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(entries).To(ConsistOf(And(HaveField("Name", "one"), HaveField("Tries", 1), HaveField("Fixed.Name", "tool 1.1"))))
	g.Expect("leak.clean-stop [tool, b]").To(MatchRegexp(entries[0].SpecFocus()))
	g.Expect("leak.clean-stop-twice [tool, b]").NotTo(MatchRegexp(entries[0].SpecFocus()))
}

func TestAMistakeInAnEntryIsRefused(t *testing.T) {
	for _, c := range []struct{ find, with, want string }{
		{"project:", "projekt:", `unknown field "projekt"`},
		{"conda:", "apt:", `unknown field "apt"`},
		{"project: tool", "project: tool\nproject: other", "already set"},
		{"project: tool", "", "project: give one line"},
		{"https://", "", "report: give the https address"},
		{"leak.clean-stop", "leak.typo", `"leak.typo" is unknown`},
		{"^process etcd", "(", "missing closing )"},
		{"^process etcd", "etcd|", "reason: give a pattern"},
		{"reason: ^process etcd", "", "reason: give a pattern"},
		{"project:", "focus: a)(b\nproject:", "focus: error parsing"},
		{"project:", "tries: 0\nproject:", "tries: it takes at least one"},
		{"tool=1.0", "tool", "is not NAME=VERSION"},
		{"tool=1.0", "'other::tool=1.0'", "is not NAME=VERSION"},
		{"@v1.0.0", "@latest", "is not MODULE@VERSION"},
		{"name: tool 1.1, ", "", "fixed.name: give one line"},
		{", conda: [tool=1.1]", "", "fixed.name: end it with a version"},
		{"tool=1.1", "tool=1.10", "fixed.name: end it with a version"},
		{"[tool=1.0], modules: [example.com/tool@v1.0.0]", "[tool=1.1]", "fixed: it has the same programs"},
	} {
		_, err := Load(writeEntry(t, t.TempDir(), "one", strings.Replace(soundEntry, c.find, c.with, 1), soundConfig), everything)
		NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring(entryFile), ContainSubstring(c.want))), c.with)
	}
}

func TestTheConfigIsCheckedAsFarAsItCanBe(t *testing.T) {
	g := NewWithT(t)
	prepared := strings.Replace(soundEntry, "conda: [tool=1.0]", "prepare: [./build.sh, v1.0]", 1)
	const needsFile = soundConfig + "pods: [{name: mine, manifest: ./built.yaml}]\n"
	load := func(entry, config string) ([]Entry, error) {
		return Load(writeEntry(t, t.TempDir(), "one", entry, config), everything)
	}
	g.Expect(load(prepared, needsFile)).To(HaveLen(1))
	for _, c := range []struct{ entry, config, want string }{
		{soundEntry, needsFile, "built.yaml"},
		{soundEntry, soundConfig + "podz: []\n", "podz"},
		{prepared, "", "it has no keys"},
		{prepared, soundConfig + "kubernetes: {binaries: ./bin}\n", "kubernetes: leave it out"},
		{prepared, soundConfig + "provider: kind\n", "provider: leave it out"},
	} {
		_, err := load(c.entry, c.config)
		g.Expect(err).To(MatchError(ContainSubstring(c.want)))
	}
}

func TestAReportCountsOnce(t *testing.T) {
	dir := writeEntry(t, t.TempDir(), "one", soundEntry, soundConfig)
	writeEntry(t, dir, "two", strings.Replace(soundEntry, "pull/7", "issues/7#issuecomment-1", 1), soundConfig)
	_, err := Load(dir, everything)
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("report: one has it already")))
}

func TestTheFocusChoosesFolders(t *testing.T) {
	g := NewWithT(t)
	dir := writeEntry(t, writeEntry(t, t.TempDir(), "one", soundEntry, soundConfig), "draft", "", "")
	g.Expect(Load(dir, regexp.MustCompile("one"))).To(HaveLen(1))
	_, err := Load(dir, regexp.MustCompile("one|typo"))
	g.Expect(err).To(MatchError(ContainSubstring(`the focus "typo" matches no folder`)))
}
