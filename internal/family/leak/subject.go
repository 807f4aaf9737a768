// Package leak runs launchers on scratch machines, disturbs them, and gathers
// what they leave. It serves the process-leak family.
package leak

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/aftermath-e2e/aftermath/internal/harness/scratch"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/catalogue"
)

// Subject is a launcher to judge.
type Subject struct {
	config.Launcher
	// Version and Program are set for a built-in one.
	Version string
	Program programs.Program
}

const defaultBuiltin = "envtest"

var builtins = map[string]Subject{
	defaultBuiltin:    envtest(programs.Launcher, programs.ControllerRuntimeVersion),
	"envtest-v0.11.2": envtest(programs.OldLauncher, "v0.11.2"),
}

var envtestPorts = config.Allow{
	Kind:   residue.File,
	Match:  config.MustPattern(`/kubebuilder-envtest/(port-\d+)?$`),
	Reason: "envtest notes the ports that it chose in the user's cache, so that other runs avoid them",
}

func envtest(program programs.Program, version string) Subject {
	return Subject{Program: program, Version: version, Launcher: config.Launcher{
		Command:   []string{"./" + string(program)},
		ReadyLine: config.MustPattern(`^ready$`),
		Failures:  []config.Failure{{Name: "missing-crd", Args: []string{"--crds", "/missing"}}},
		Allow:     []config.Allow{envtestPorts},
	}}
}

// Subjects lists the launchers of a config that has passed Check.
func Subjects(cfg *config.Config) []Subject {
	launchers := cfg.Launchers
	if len(launchers) == 0 {
		launchers = []config.Launcher{{Builtin: defaultBuiltin}}
	}
	subjects := make([]Subject, len(launchers))
	for i, launcher := range launchers {
		subjects[i] = Subject{Launcher: launcher}
		if launcher.Builtin != "" {
			subjects[i] = builtins[launcher.Builtin]
			subjects[i].Name, subjects[i].Builtin = cmp.Or(launcher.Name, launcher.Builtin), launcher.Builtin
			subjects[i].Env, subjects[i].Setup = launcher.Env, launcher.Setup
		}
	}
	return subjects
}

// OnMachine is what the launcher brings to its machine.
func (s Subject) OnMachine() scratch.Subject {
	return scratch.Subject{
		Dir: "/srv/launcher", Files: s.Files, Program: s.Program, Allow: s.Allow,
		Env: scratch.Variables(s.Env), Setup: s.Setup,
	}
}

// allPrograms is in the order in which they can start.
var allPrograms = []string{etcd, apiServer}

// started lists the supplied programs that the launcher starts.
func (s Subject) started() []string {
	return slices.DeleteFunc(slices.Clone(allPrograms), func(name string) bool { return len(s.Programs) > 0 && !slices.Contains(s.Programs, name) })
}

func (s Subject) lastProgram() string {
	started := s.started()
	return started[len(started)-1]
}

// Detaches reports whether its programs are meant to outlive its command.
func (s Subject) Detaches() bool { return len(s.Stop) > 0 }

// withHints tells how to allow a leftover that is known to be by design.
func withHints(items []residue.Item) []residue.Item {
	rule := residue.Rule{Kind: envtestPorts.Kind, Match: envtestPorts.Match.Regexp}
	for i, item := range items {
		if rule.Covers(item) && !item.Mode.IsDir() {
			items[i].Remedy = fmt.Sprintf("this is by design, so add to the launcher: allow: [{kind: %s, match: '%s', reason: %q}]",
				rule.Kind, rule.Match, envtestPorts.Reason)
			break
		}
	}
	return items
}

// Deviations lists the subject's known failures of one requirement.
func (s Subject) Deviations(requirement catalogue.ID) []config.Deviation {
	var known []config.Deviation
	for _, deviation := range envtestDeviations[s.Version] {
		if deviation.Requirement == string(requirement) {
			deviation.Subject = s.Name
			known = append(known, deviation)
		}
	}
	return known
}

// envtestDeviations is keyed by the controller-runtime version on which each
// was seen. v0.11.2 has none: it is there to be seen failing.
var envtestDeviations = map[string][]config.Deviation{
	"v0.24.1": {
		{
			Requirement: "leak.failed-start-files",
			Match:       config.MustPattern(`^/tmp/k8s_test_framework_\d+[ /]`),
			Reason:      "envtest v0.24.1 does not remove the folder of a program that failed to start; kube-apiserver's holds private keys",
		},
		{
			Requirement: "leak.late-failure",
			Match:       config.MustPattern(`^(etcd|kube-apiserver) \(pid `),
			Reason:      "envtest v0.24.1 leaves the control plane running when Start fails after it is up, unless the caller then calls Stop",
		},
		{
			Requirement: "leak.parent-killed",
			Match:       config.MustPattern(`^(etcd|kube-apiserver) \(pid `),
			Reason:      "envtest v0.24.1 starts its programs with no parent-death signal",
		},
	},
}
