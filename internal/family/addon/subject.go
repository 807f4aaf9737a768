// Package addon installs charts and operators into clusters of their own, uses,
// crashes and removes them, and compares the whole API and every node. It serves
// the addon-lifecycle family.
package addon

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/build/imagearchive"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/harness/scratch"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
)

// Subject is an add-on to judge. A built-in one differs from a user's only in
// where its files and images come from, and in knowing its version.
type Subject struct {
	config.Addon
	Version string
	// OnlySlow keeps it out of a run that is not Slow.
	OnlySlow bool
	// Deviations are the known faults of that version.
	Deviations []config.Deviation

	// program has the name of its folder in e2e/data/addon, and chart is a folder of its module.
	program programs.Program
	chart   string
}

// Subjects lists the add-ons of a config that has passed Check.
func Subjects(cfg *config.Config) []Subject {
	addons := cfg.Addons
	if len(addons) == 0 {
		for _, name := range slices.Sorted(maps.Keys(builtins)) {
			addons = append(addons, config.Addon{Builtin: name})
		}
	}
	subjects := make([]Subject, len(addons))
	for i, addon := range addons {
		subjects[i] = Subject{Addon: addon}
		if addon.Builtin != "" {
			s := builtins[addon.Builtin]
			s.Name, s.Builtin, s.Env = cmp.Or(addon.Name, addon.Builtin), addon.Builtin, addon.Env
			s.Version = s.program.PinnedVersion()
			s.MaxPoints, s.OnlySlow = cmp.Or(addon.MaxPoints, s.MaxPoints), s.OnlySlow && len(cfg.Addons) == 0
			subjects[i] = s
		}
	}
	return subjects
}

// Check finds the mistakes in a config's add-ons that would otherwise show only once a cluster is up.
func Check(cfg *config.Config) error {
	var mistakes []error
	for i, addon := range cfg.Addons {
		if _, known := builtins[addon.Builtin]; addon.Builtin != "" && !known {
			mistakes = append(mistakes, fmt.Errorf("addons[%d].builtin: there is no built-in add-on %q; choose one of %s",
				i, addon.Builtin, strings.Join(slices.Sorted(maps.Keys(builtins)), ", ")))
		}
		for j, image := range addon.Images {
			if err := imagearchive.Check(image); err != nil {
				mistakes = append(mistakes, fmt.Errorf("addons[%d].images[%d]: %w", i, j, err))
			}
		}
		if addon.Files == "" {
			continue
		}
		if err := remote.CheckDir(os.DirFS(addon.Files), Subject{Addon: addon}.commands()...); err != nil {
			mistakes = append(mistakes, fmt.Errorf("addons[%d].files: in %s, %w", i, addon.Files, err))
		}
	}
	return errors.Join(mistakes...)
}

func (s Subject) commands() [][]string {
	return [][]string{s.Setup, s.Install, s.Create, s.Ready, s.Delete, s.Uninstall}
}

// Programs lists what must be built for the nodes.
func (s Subject) Programs() []programs.Program {
	return scratch.Subject{Program: s.program}.Programs()
}

// Tolerated is what may stay or change.
func (s Subject) Tolerated() []residue.Rule { return scratch.Subject{Allow: s.Allow}.Tolerated() }

// CannotFail says why no object could be blamed. It is empty if one could.
func (s Subject) CannotFail() string {
	return scratch.Subject{Allow: s.Allow}.CannotFailOn(residue.Object)
}

func (s Subject) blames(items []residue.Item) bool {
	return len(residue.Untolerated(items, s.Tolerated())) > 0
}
