package harness

import (
	"slices"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
)

// ProbeAnd lists what must be built to judge a subject on a scratch machine. Only
// a built-in subject has a program of its own.
func ProbeAnd(own programs.Program) []programs.Program {
	if own == "" {
		return []programs.Program{programs.Probe}
	}
	return []programs.Program{programs.Probe, own}
}

// Allowing adds a subject's allow entries to a family's rules.
func Allowing(rules []residue.Rule, allowed []config.Allow) []residue.Rule {
	rules = slices.Clone(rules)
	for _, allow := range allowed {
		rules = append(rules, residue.Rule{Kind: allow.Kind, Match: allow.Match.Regexp, Reason: allow.Reason})
	}
	return rules
}
