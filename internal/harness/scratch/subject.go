package scratch

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/pattern"
)

// Subject is what a launcher or a bootstrap brings to its machine.
type Subject struct {
	// Dir is its working folder. It is outside ToolDir, so that what the subject
	// leaves beside itself counts.
	Dir string
	// Files is a user's folder to copy there.
	Files string
	// Scripts, by name, and Program are a built-in subject's files.
	Scripts map[string][]byte
	Program programs.Program

	Env   []string
	Setup []string
	Allow []config.Allow
}

// Variables words a config's env as NAME=VALUE.
func Variables(env map[string]string) []string {
	var variables []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		variables = append(variables, name+"="+env[name])
	}
	return variables
}

// Programs lists what must be built to judge the subject.
func (s Subject) Programs() []programs.Program {
	if s.Program == "" {
		return []programs.Program{programs.Probe}
	}
	return []programs.Program{programs.Probe, s.Program}
}

// Tolerated is what may stay or change: what the subject's config allows, and
// what the machine's own services write.
func (s Subject) Tolerated() []residue.Rule { return slices.Concat(machinesOwn, Allowed(s.Allow)) }

// Allowed makes rules of a config's entries.
func Allowed(entries []config.Allow) (rules []residue.Rule) {
	for _, allow := range entries {
		rules = append(rules, residue.Rule{Kind: allow.Kind, Match: allow.Match.Regexp, Reason: allow.Reason})
	}
	return rules
}

// CannotFailOn says why nothing of a kind could be blamed. It is empty if something could.
func (s Subject) CannotFailOn(kind residue.Kind) string {
	for _, allow := range s.Allow {
		if allow.Kind == kind && pattern.MatchesEverything(allow.Match.Regexp) {
			return fmt.Sprintf("this check could not fail, because allow has %q, which matches every %s", allow.Match, kind)
		}
	}
	return ""
}

var machinesOwn = []residue.Rule{
	{
		Kind:   residue.File,
		Match:  regexp.MustCompile(`^/(run|var/lib)/containerd/io\.containerd\.[\w.-]+/(\w+\.db|uuid)$`),
		Reason: "containerd's own databases and ID",
	},
	{
		// A container's, a sandbox's and a snapshot's own folders lie deeper.
		Kind:   residue.File,
		Match:  regexp.MustCompile(`^/(run|var/lib)/containerd/[^/]+/([^/]+/)?$`),
		Reason: "containerd keeps the folders that it makes for its first container",
	},
	{
		Kind:   residue.File,
		Match:  regexp.MustCompile(`^/run/systemd/(systemd-units-load|transient/)$`),
		Reason: "systemd notes when it last loaded its units, and keeps the folder that it makes for its first transient one",
	},
	{
		Kind:   residue.Cgroup,
		Match:  regexp.MustCompile(`^/(init\.scope|system\.slice) \(in `),
		Reason: "on cgroup v1, systemd makes its own groups in a hierarchy when a unit first uses that controller",
	},
	{Kind: residue.File, Match: regexp.MustCompile(`^/run/xtables\.lock$`), Reason: "iptables makes this lock, which all its callers share"},
	{Kind: residue.File, Match: regexp.MustCompile(`^/run/mount/$`), Reason: "the mount command makes this folder"},
	{Kind: residue.File, Match: regexp.MustCompile(`^/(run|var)/log/journal/[0-9a-f]{32}/[^/]+\.journal~?$`), Reason: "the machine's own journal"},
}
