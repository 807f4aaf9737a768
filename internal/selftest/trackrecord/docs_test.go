package trackrecord

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/internal/selftest/golden"
)

const root = "../../../"

var (
	update = golden.Flag()

	gitHubThread  = regexp.MustCompile(`^https://github\.com/[^/]+/([^/]+)/(?:issues|pull)/(\d+).*`)
	countSentence = regexp.MustCompile(`\d+ public bug reports from \d+ projects, \d+ of them`)
)

func declared(t *testing.T) []Entry {
	t.Helper()
	entries, err := Load(root+Folder, everything)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Compare(strings.ToLower(a.Project), strings.ToLower(b.Project)) })
	return entries
}

func TestDocsPageIsCurrent(t *testing.T) {
	var table strings.Builder
	table.WriteString("\n| Project | Report | Fault | Requirement | Faulty release | Fixed release | Entry |\n|---|---|---|---|---|---|---|\n")
	for _, e := range declared(t) {
		fixed := "None known"
		if e.Fixed != nil {
			fixed = e.Fixed.Name
		}
		fmt.Fprintf(&table, "| %s | [%s](%s) | %s | `%s` | %s | %s | `%s` |\n", e.Project, gitHubThread.ReplaceAllString(e.Report, "$1#$2"), e.Report,
			strings.ReplaceAll(e.Fault, "|", `\|`), e.Requirement, e.Faulty.Name, fixed, e.Name)
	}
	golden.Section(t, root+"docs/track-record.md", table.String()+"\n", *update)
}

func TestReadmeCountIsCurrent(t *testing.T) {
	entries, fixed := declared(t), 0
	var projects []string
	for _, entry := range entries {
		projects = append(projects, strings.ToLower(entry.Project))
		if entry.Fixed != nil {
			fixed++
		}
	}
	readme, err := os.ReadFile(root + "README.md")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	NewWithT(t).Expect(countSentence.Match(readme)).To(BeTrue(), "README.md has no sentence like %s", countSentence)
	count := fmt.Sprintf("%d public bug reports from %d projects, %d of them", len(entries), len(slices.Compact(projects)), fixed)
	golden.File(t, root+"README.md", countSentence.ReplaceAllString(string(readme), count), *update)
}
