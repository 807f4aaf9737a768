package catalogue

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aftermath-e2e/aftermath/internal/selftest/golden"
)

var update = golden.Flag()

func TestRequirementsAreWellFormed(t *testing.T) {
	for i, requirement := range All() {
		if Index(requirement.ID) != i {
			t.Errorf("%s is listed twice", requirement.ID)
		}
		if requirement.Promise == "" || (requirement.Level != Core && requirement.Level != Extended) {
			t.Errorf("%s needs a promise, and the level core or extended", requirement.ID)
		}
	}
}

func TestDocsPageIsCurrent(t *testing.T) {
	var page strings.Builder
	var family Family
	for _, requirement := range All() {
		if requirement.Family != family {
			family = requirement.Family
			fmt.Fprintf(&page, "\n## %s\n\n| ID | Level | Promise |\n|---|---|---|\n", family)
		}
		star := ""
		if requirement.Founding {
			star = " ★"
		}
		fmt.Fprintf(&page, "| `%s`%s | %s | %s |\n", requirement.ID, star, requirement.Level, requirement.Promise)
	}
	golden.Section(t, "../../docs/catalogue.md", page.String()+"\n", *update)
}
