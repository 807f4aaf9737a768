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
	for i, bootstrap := range c.Bootstraps {
		s.doubtProgram(child(element("bootstraps", i), "recover"), bootstrap.Files, bootstrap.Recover)
		s.doubtProgram(child(element("bootstraps", i), "ready"), bootstrap.Files, bootstrap.Ready)
	}
	return s.problems
}

func (s *source) doubtProgram(key, files string, command []string) {
	if mistake := missingProgram(files, command); mistake != "" {
		s.reject(key, "%s (ignore this if an earlier command makes it)", mistake)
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
