// Package catalogue gathers the families' requirements. Selection, labels, the report and
// the docs page all come from it.
package catalogue

import (
	"fmt"
	"io/fs"
	"slices"

	"sigs.k8s.io/yaml"

	"github.com/aftermath-e2e/aftermath/internal/family"
)

// ID names a requirement.
type ID string

// Family is a group of requirements, and a Ginkgo label.
type Family string

// Level says how much a requirement weighs, and is a Ginkgo label.
type Level string

// The levels. Only core requirements decide the verdict.
const (
	Core     Level = "core"
	Extended Level = "extended"
)

// Requirement is one promise.
type Requirement struct {
	ID      ID     `json:"id"`
	Family  Family `json:"family"`
	Level   Level  `json:"level"`
	Promise string `json:"promise"`
	// Founding marks the requirements that come from a known upstream bug.
	Founding bool `json:"founding"`
	// ReadOnly marks those that are fit for a production cluster.
	ReadOnly bool `json:"readOnly"`
}

// declaration is a family's requirements.yaml.
type declaration struct {
	Name Family `json:"name"`
	// Order is the family's place in lists and reports.
	Order        int           `json:"order"`
	Requirements []Requirement `json:"requirements"`
}

var families, requirements = load()

// load panics on a mistake, since the files are compiled in.
func load() (families []Family, requirements []Requirement) {
	files, _ := fs.Glob(family.Files, "*/requirements.yaml")
	declared := make([]declaration, len(files))
	for i, file := range files {
		content, _ := family.Files.ReadFile(file)
		if err := yaml.UnmarshalStrict(content, &declared[i]); err != nil {
			panic(fmt.Sprintf("internal/family/%s: %v", file, err))
		}
	}
	slices.SortStableFunc(declared, func(a, b declaration) int { return a.Order - b.Order })
	for _, d := range declared {
		families = append(families, d.Name)
		for _, requirement := range d.Requirements {
			requirement.Family = d.Name
			requirements = append(requirements, requirement)
		}
	}
	return families, requirements
}

// All returns the requirements, family by family.
func All() []Requirement { return slices.Clone(requirements) }

// Families returns the families in the order of All.
func Families() []Family { return slices.Clone(families) }

// Find looks a requirement up.
func Find(id ID) (Requirement, bool) {
	if i := Index(id); i >= 0 {
		return requirements[i], true
	}
	return Requirement{}, false
}

// Index gives a requirement's place in All, or -1.
func Index(id ID) int {
	return slices.IndexFunc(requirements, func(r Requirement) bool { return r.ID == id })
}
