package knownbad

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/internal/catalogue"
)

// defaultSubjects names the run on the unchanged subjects. "unchanged:A,B" stands
// beside the known-bad subjects A and B alone.
const defaultSubjects = "unchanged"

// defaults gives each family the shortest waits that its known-bad subjects got.
// Otherwise a short wait, and not the fault, could be what failed them.
func defaults(all []Subject) (Subject, error) {
	shortest := map[string]config.Interval{}
	for _, subject := range all {
		own, err := subject.ownConfig()
		if err != nil {
			return Subject{}, err
		}
		for _, catch := range subject.Catches {
			requirement, _ := catalogue.Find(catch.Requirement)
			for key := range own.Intervals {
				_, name, _ := strings.Cut(key, "/")
				key, interval := string(requirement.Family)+"/"+name, own.Interval(string(requirement.Family), name)
				if known, ok := shortest[key]; !ok || interval.Timeout < known.Timeout {
					shortest[key] = interval
				}
			}
		}
	}
	var entries []string
	for _, key := range slices.Sorted(maps.Keys(shortest)) {
		entries = append(entries, fmt.Sprintf("%s: [%s, %s]", key, shortest[key].Timeout, shortest[key].Poll))
	}
	text := fmt.Sprintf("formatVersion: %d\nintervals: {%s}\n", config.FormatVersion, strings.Join(entries, ", "))
	return Subject{Name: defaultSubjects, About: "the unchanged subjects", Sound: true, Config: text}, nil
}
