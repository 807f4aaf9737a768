// Package knownbad shows that each requirement can fail: it reads the subjects
// on which they must, and judges the runs against them.
package knownbad

import (
	"bytes"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/internal/build/mutate"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/catalogue"
	"github.com/aftermath-e2e/aftermath/internal/family"
)

// Variable names the subject that a run puts in place of the real one.
const Variable = "AFTERMATH_KNOWN_BAD"

// Subject is a real release with a bug, a one-point mutant, or a corrected
// subject for where today's upstream is itself the bad one.
type Subject struct {
	Name  string `json:"name"`
	About string `json:"about,omitempty"`
	// Config is a config file's text.
	Config    string        `json:"config,omitempty"`
	Edits     []ProgramEdit `json:"edits,omitempty"`
	TextEdits []TextEdit    `json:"textEdits,omitempty"`
	// After is a focus that runs too, for the residue that it leaves. Keep stops
	// the specs from clearing it.
	After string `json:"after,omitempty"`
	Keep  bool   `json:"keep,omitempty"`

	Catches []Catch `json:"catches,omitempty"`
	// ByName keeps it out of a plan whose focus does not spell its name.
	ByName bool `json:"byName,omitempty"`

	Sound  bool     `json:"sound,omitempty"`
	Covers []Target `json:"covers,omitempty"`
}

// ProgramEdit mutates a program.
type ProgramEdit struct {
	Program programs.Program `json:"program"`
	mutate.Edit
}

// TextEdit mutates a file of e2e/data.
type TextEdit struct {
	File string `json:"file"`
	Find string `json:"find"`
	With string `json:"with"`
}

// Target is a requirement, or some of its cases.
type Target struct {
	Requirement catalogue.ID `json:"requirement"`
	// Focus matches the subject and case in the spec's name.
	Focus string `json:"focus,omitempty"`
}

// Catch is a requirement that must fail on a subject.
type Catch struct {
	Target
	// Case matches the result's case, where a spec has several results.
	Case config.Pattern `json:"case,omitzero"`
	// Reason matches "KIND DESCRIPTION" of the residue that the fault causes.
	Reason config.Pattern `json:"reason"`
}

// All returns the declared subjects.
func All() ([]Subject, error) {
	files, _ := fs.Glob(family.Files, "*/known-bad.yaml") // They are compiled in.
	var all []Subject
	for _, file := range files {
		content, _ := family.Files.ReadFile(file)
		var subjects []Subject
		if err := yaml.UnmarshalStrict(content, &subjects); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		all = append(all, subjects...)
	}
	return all, nil
}

// Find looks a subject up.
func Find(name string) (Subject, error) {
	all, err := All()
	if err != nil {
		return Subject{}, err
	}
	if first, beside, narrowed := strings.Cut(name, ":"); first == defaultSubjects {
		return defaults(slices.DeleteFunc(all, func(subject Subject) bool {
			return narrowed && !slices.Contains(strings.Split(beside, ","), subject.Name)
		}))
	}
	i := slices.IndexFunc(all, func(subject Subject) bool { return subject.Name == name })
	if i < 0 {
		return Subject{}, fmt.Errorf("%s is %q, and there is no such subject; docs/known-bad.md lists them", Variable, name)
	}
	return all[i], nil
}

// Configure returns the subject's config, on the cluster that base describes.
func (s Subject) Configure(base *config.Config) (*config.Config, error) {
	own, err := s.ownConfig()
	if err != nil {
		return nil, err
	}
	own.Provider, own.Kubernetes, own.Kind, own.Existing = base.Provider, base.Kubernetes, base.Kind, base.Existing
	return own, nil
}

func (s Subject) ownConfig() (*config.Config, error) {
	if s.Config == "" {
		return config.Default(), nil
	}
	return config.Parse(s.Name, []byte(s.Config), ".")
}

// ProgramEdits groups the edits by program.
func (s Subject) ProgramEdits() map[programs.Program][]mutate.Edit {
	edits := map[programs.Program][]mutate.Edit{}
	for _, edit := range s.Edits {
		edits[edit.Program] = append(edits[edit.Program], edit.Edit)
	}
	return edits
}

// EditData applies the text edits to a file of e2e/data.
func (s Subject) EditData(path string, content []byte) ([]byte, error) {
	for _, edit := range s.TextEdits {
		if edit.File != path {
			continue
		}
		if count := bytes.Count(content, []byte(edit.Find)); count != 1 {
			return nil, fmt.Errorf("%s: %w: %s has %q %d times, not once", s.Name, mutate.ErrStale, path, edit.Find, count)
		}
		content = bytes.Replace(content, []byte(edit.Find), []byte(edit.With), 1)
	}
	return content, nil
}
