package specs

import (
	"slices"
	"testing"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/internal/catalogue"
	"github.com/aftermath-e2e/aftermath/internal/harness"
)

func TestEveryRequirementHasASpec(t *testing.T) {
	s := &harness.Suite{Config: config.Default()}
	Declare(s)
	for _, requirement := range catalogue.All() {
		if !slices.ContainsFunc(s.Cases(), func(c harness.Case) bool { return c.ID == requirement.ID }) {
			t.Errorf("%s has no spec; is its family in the list in specs.go?", requirement.ID)
		}
	}
	for _, c := range s.Cases() {
		for _, deviation := range c.Deviations {
			if deviation.Requirement != string(c.ID) {
				t.Errorf("%s has a deviation for %s", c.Title(), deviation.Requirement)
			}
		}
	}
}
