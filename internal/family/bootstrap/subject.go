// Package bootstrap runs bootstraps on scratch machines, crashes and retries
// them, and judges the evidence. It serves the bootstrap-retry family.
package bootstrap

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/harness/scratch"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
)

// Subject is a bootstrap to judge. A built-in one differs from a user's only in
// where its files come from, and in knowing its version.
type Subject struct {
	config.Bootstrap
	// OnlySlow keeps it out of a run that is not Slow, and SlowPowerCut adds power cuts to one that is.
	OnlySlow, SlowPowerCut bool

	// data lists files of e2e/data, and program is built, for the working folder.
	data    []string
	program programs.Program
	// version is a command that prints the subject's version.
	version []string
	peer    *peer
	// oldInstall sets up the previous release, for a subject that upgrades it.
	oldInstall []string
}

// Subjects lists the bootstraps of a config that has passed Check.
func Subjects(cfg *config.Config) []Subject {
	bootstraps := cfg.Bootstraps
	if len(bootstraps) == 0 {
		bootstraps = []config.Bootstrap{{Builtin: referenceName}, {Builtin: kubeadmName}, {Builtin: joinName}, {Builtin: upgradeName}}
	}
	subjects := make([]Subject, len(bootstraps))
	for i, bootstrap := range bootstraps {
		subjects[i] = Subject{Bootstrap: bootstrap}
		if bootstrap.Builtin != "" {
			subjects[i] = builtins[bootstrap.Builtin]
			subjects[i].Name, subjects[i].Builtin = cmp.Or(bootstrap.Name, bootstrap.Builtin), bootstrap.Builtin
			subjects[i].Env, subjects[i].Setup = bootstrap.Env, bootstrap.Setup
			subjects[i].OnlySlow = subjects[i].OnlySlow && len(cfg.Bootstraps) == 0
		}
		subjects[i].PowerCut = subjects[i].PowerCut || bootstrap.PowerCut
		if len(bootstrap.Points) > 0 || bootstrap.MaxPoints > 0 {
			subjects[i].Points, subjects[i].MaxPoints = bootstrap.Points, bootstrap.MaxPoints
		}
	}
	return subjects
}

// Check finds the mistakes in a config's bootstraps that would otherwise show
// only once a cluster is up.
func Check(cfg *config.Config) error {
	var mistakes []error
	for i, bootstrap := range cfg.Bootstraps {
		if _, known := builtins[bootstrap.Builtin]; bootstrap.Builtin != "" && !known {
			mistakes = append(mistakes, fmt.Errorf("bootstraps[%d].builtin: there is no built-in bootstrap %q; choose one of %s",
				i, bootstrap.Builtin, strings.Join(slices.Sorted(maps.Keys(builtins)), ", ")))
		}
		for j, name := range bootstrap.Points {
			if _, err := IsPowerCut(name); err != nil {
				mistakes = append(mistakes, fmt.Errorf("bootstraps[%d].points[%d]: %w", i, j, err))
			}
		}
		if bootstrap.Files == "" {
			continue
		}
		if err := remote.CheckDir(os.DirFS(bootstrap.Files), bootstrap.Setup, bootstrap.Command, bootstrap.Recover, bootstrap.Ready, bootstrap.State); err != nil {
			mistakes = append(mistakes, fmt.Errorf("bootstraps[%d].files: in %s, %w", i, bootstrap.Files, err))
		}
	}
	return errors.Join(mistakes...)
}

// Needs lists what the cluster must offer to judge the subject.
func (s Subject) Needs() []proxy.Capability {
	needs := []proxy.Capability{proxy.Scratch}
	if s.Kubeadm {
		needs = append(needs, proxy.Kubeadm)
	}
	if s.peer != nil {
		needs = append(needs, proxy.Peers)
	}
	if s.oldInstall != nil {
		needs = append(needs, proxy.Upgrade)
	}
	return needs
}

// OnMachine is what the bootstrap brings to its machine.
func (s Subject) OnMachine() scratch.Subject {
	return scratch.Subject{
		Dir: "/srv/bootstrap", Files: s.Files, Scripts: map[string][]byte{}, Program: s.program, Allow: s.Allow,
		// Python holds its lines back when it prints to a pipe.
		Env: append([]string{"PYTHONUNBUFFERED=1"}, scratch.Variables(s.Env)...), Setup: s.Setup,
	}
}

// Tolerated is what may stay or change.
func (s Subject) Tolerated() []residue.Rule { return s.OnMachine().Tolerated() }
