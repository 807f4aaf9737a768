package config

import (
	"reflect"
	"strings"

	"github.com/aftermath-e2e/aftermath/internal/pattern"
)

// Warnings lists what is allowed but is probably a mistake, each as
// "FILE:LINE: KEY: what is wrong". What was set in Go has no file and line.
func (c *Config) Warnings() []string {
	var warnings []string
	for _, doubt := range c.doubts(newSource("")) {
		warnings = append(warnings, c.places[doubt.text]+doubt.text)
	}
	return warnings
}

func (c *Config) doubts(s *source) []problem {
	walk("", reflect.ValueOf(*c), func(key string, value reflect.Value) {
		if set, ok := reflect.TypeAssert[Pattern](value); ok {
			s.doubtPattern(key, set)
		}
		_, missing := missingKeys(value)
		s.require(key, missing...)
	})
	for i, launcher := range c.Launchers {
		s.doubtCommands(element("launchers", i), launcher.Files, launcher.commands())
	}
	for i, bootstrap := range c.Bootstraps {
		s.doubtCommands(element("bootstraps", i), bootstrap.Files, bootstrap.commands())
	}
	for i, addon := range c.Addons {
		s.doubtCommands(element("addons", i), addon.Files, addon.commands())
		if addon.Controller != nil && len(addon.Create) == 0 {
			s.reject(child(element("addons", i), "controller"), `with no "create" it has nothing to do, and is not crashed`)
		}
	}
	return s.problems
}

func (s *source) doubtCommands(key, files string, commands []subjectCommand) {
	for _, command := range commands {
		if mistake := missingProgram(files, command.args); mistake != "" {
			s.reject(child(key, command.key), "%s (ignore this if an earlier command makes it)", mistake)
		}
	}
}

func (s *source) doubtPattern(key string, p Pattern) {
	if why := pattern.CannotMatchALine(p.Regexp); why != "" {
		s.reject(key, "%.80q cannot match a line: %s", p, why)
	} else if why := pattern.StrayCharacter(p.Regexp); why != "" {
		s.reject(key, "a part of %.80q cannot match a line: %s", p, why)
	} else if strings.HasSuffix(key, ".match") && pattern.MatchesEverything(p.Regexp) {
		s.reject(key, "%.80q matches everything, so it also hides new faults; name what you expect, with no empty alternative", p)
	}
}
