// Package trackrecord shows that the suite finds real faults: it reads the
// entries in track-record/, sets their releases up, and judges the runs on them.
package trackrecord

import (
	"fmt"
	"regexp"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/internal/catalogue"
)

// Folder holds the entries, from the root of the repository.
const Folder = "track-record"

const (
	entryFile  = "entry.yaml"
	configFile = "aftermath.yaml"
)

// Entry is a public report of a fault, and how to show it.
type Entry struct {
	Name string `json:"-"`
	Dir  string `json:"-"`

	Report  string `json:"report"`
	Project string `json:"project"`
	Fault   string `json:"fault"`

	Requirement catalogue.ID `json:"requirement"`
	// Focus matches the subject and case in the spec's name.
	Focus string `json:"focus"`
	Point string `json:"point"`
	// Reason matches the failure's reason, or a piece of its residue.
	Reason config.Pattern `json:"reason"`
	// Tries is how many runs a race gets to show, and how many the fixed release must pass.
	Tries int `json:"tries"`

	Faulty Release `json:"faulty"`
	// Fixed is nil if no release has a fix.
	Fixed *Release `json:"fixed"`
}

// Release says where a run's programs come from. With a name alone, they are the pinned ones.
type Release struct {
	Name string `json:"name"`
	// Conda lists conda-forge packages, as NAME=VERSION.
	Conda []string `json:"conda"`
	// Modules lists Go modules for the suite to build from, as MODULE@VERSION.
	Modules []string `json:"modules"`
	// Prepare runs in the copy of the entry's folder, and may put programs in ./bin.
	Prepare []string `json:"prepare"`
}

// SpecFocus selects the entry's specs.
func (e Entry) SpecFocus() string {
	return fmt.Sprintf(`%s .*(?:%s)`, regexp.QuoteMeta(string(e.Requirement)), e.Focus)
}
