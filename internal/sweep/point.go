// Package sweep is the method that needs no knowledge of a subject: learn its
// steps and its end state from undisturbed runs, crash it after each step, let it
// recover, and compare the whole state. A family supplies the steps, the faults
// and the view of state.
package sweep

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/aftermath-e2e/aftermath/internal/report"
)

// PointVariable narrows a run to the point that it names.
const PointVariable = "AFTERMATH_POINT"

// Undisturbed names the run with no fault, where a point's name would stand.
const Undisturbed = "undisturbed"

// The two ways in which a disk loses what was not synced.
const (
	PowerCut             = "power-cut"
	PowerCutKeepingNames = "power-cut-keeping-names"
)

// Point is a fault at one place in a run.
type Point struct {
	report.Point
	// Traits say what it has in common with other points, the weightiest first.
	Traits []string `json:"-"`
}

// Name is STAGE/FAULT, or "STAGE/FAULT after STEP".
func (p Point) Name() string {
	if p.Step == "" {
		return p.Stage + "/" + p.Fault
	}
	return p.Stage + "/" + p.Fault + afterStep + p.Step
}

const afterStep = " after "

func (p Point) point() Point { return p }

// Aimed is a family's own type that embeds a Point.
type Aimed interface{ point() Point }

// FaultIn gives the one of the faults that a point's name has.
func FaultIn(name string, faults []string) (string, error) {
	for _, fault := range faults {
		if i := strings.Index(name+afterStep, "/"+fault+afterStep); i > 0 {
			return fault, nil
		}
	}
	return "", fmt.Errorf("%.80q is not STAGE/FAULT or 'STAGE/FAULT after STEP', where FAULT is one of %v", name, faults)
}

// Named picks points by name.
func Named[P Aimed](all []P, names ...string) ([]P, error) {
	const shown = 60
	known := make([]string, len(all))
	for i, p := range all {
		known[i] = p.point().Name()
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("the undisturbed run has no point %q; among its %d are %q", name, len(known), known[:min(len(known), shown)])
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(p P) bool { return !slices.Contains(names, p.point().Name()) }), nil
}

// Choose picks at most budget points, and keeps their order. Each pick is the
// point whose traits have been picked least. Nothing but the list decides it.
func Choose[P Aimed](all []P, budget int) []P {
	if len(all) <= budget {
		return all
	}
	picked, seen := make([]bool, len(all)), map[string]int{}
	familiarity := func(i int) []int {
		var counts []int
		for _, trait := range all[i].point().Traits {
			counts = append(counts, seen[trait])
		}
		// Reversed bits spread the picks among equals over the whole run.
		return append(counts, int(bits.Reverse32(uint32(i))>>1))
	}
	for range budget {
		var best int
		var least []int
		for i := range all {
			if !picked[i] {
				if counts := familiarity(i); least == nil || slices.Compare(counts, least) < 0 {
					best, least = i, counts
				}
			}
		}
		picked[best] = true
		for _, trait := range all[best].point().Traits {
			seen[trait]++
		}
	}
	var chosen []P
	for i, p := range all {
		if picked[i] {
			chosen = append(chosen, p)
		}
	}
	return chosen
}
