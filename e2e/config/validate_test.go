package config_test

import (
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/config"
)

func parseEveryKey(t *testing.T, dir string) *config.Config {
	parsed, err := config.Parse("a.yaml", []byte(everyKey), dir)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return parsed
}

func TestValidateLeavesALoadedConfigAsItIs(t *testing.T) {
	g, dir := NewWithT(t), project(t)
	got := parseEveryKey(t, dir)
	g.Expect(got.Validate()).To(Succeed())
	g.Expect(got).To(Equal(parseEveryKey(t, dir)))
}

func TestValidateFillsInZeroValuesAndPaths(t *testing.T) {
	g, dir := NewWithT(t), project(t)
	t.Chdir(dir)
	got := &config.Config{Kubernetes: config.Kubernetes{Binaries: "files"}}
	g.Expect(got.Validate()).To(Succeed())
	g.Expect(got).To(Equal(&config.Config{
		FormatVersion: 1, Provider: config.ProviderAuto, Kubernetes: config.Kubernetes{Binaries: filepath.Join(dir, "files")},
	}))
}

func TestValidateNamesMistakesMadeInGo(t *testing.T) {
	dir := project(t)
	for want, change := range map[string]func(*config.Config){
		`formatVersion: version 2 is newer`:                      func(c *config.Config) { c.FormatVersion = 2 },
		`provider: unknown provider "kinf"`:                      func(c *config.Config) { c.Provider = "kinf" },
		`rotation.reaper: unknown reaper`:                        func(c *config.Config) { c.Rotation.Reaper = "off" },
		`existing.kubeconfig: `:                                  func(c *config.Config) { c.Existing.Kubeconfig = "gone" },
		`adoption.replicas[0]: a control plane`:                  func(c *config.Config) { c.Adoption.Replicas[0] = 0 },
		`launchers[0]: the key "readyLine" is missing`:           func(c *config.Config) { c.Launchers[0].ReadyLine = config.Pattern{} },
		`launchers[0]: the key "command" is missing`:             func(c *config.Config) { c.Launchers[0].Command = []string{} },
		`launchers[2]: the key "name" is missing`:                func(c *config.Config) { c.Launchers[2] = config.Launcher{} },
		`launchers[1]: the name "mine" is already used`:          func(c *config.Config) { c.Launchers[1].Name = "mine" },
		`launchers[2].command: a built-in subject`:               func(c *config.Config) { c.Launchers[2].Command = []string{"x"} },
		`launchers[0].allow[0]: the key "match" is missing`:      func(c *config.Config) { c.Launchers[0].Allow[0].Match = config.Pattern{} },
		`launchers[0].allow[0].kind: unknown kind`:               func(c *config.Config) { c.Launchers[0].Allow[0].Kind = "files" },
		`bootstraps[0].helper: the key "process" is missing`:     func(c *config.Config) { c.Bootstraps[0].Helper = &config.Helper{} },
		`bootstraps[0].stageLine: the pattern needs a group`:     func(c *config.Config) { c.Bootstraps[0].StageLine = config.MustPattern("x") },
		`deviations[0]: the key "match" is missing`:              func(c *config.Config) { c.Deviations[0].Match = config.Pattern{} },
		`deviations[0].requirement: unknown requirement`:         func(c *config.Config) { c.Deviations[0].Requirement = "x" },
		`intervals.default/wait-pod: the timeout (1s) and the p`: func(c *config.Config) { c.Intervals["default/wait-pod"] = config.Interval{Timeout: time.Second} },
		`intervals.default/wait: unknown interval`:               func(c *config.Config) { c.Intervals["default/wait"] = config.Interval{Timeout: 1, Poll: 1} },
	} {
		t.Run(want, func(t *testing.T) {
			changed := parseEveryKey(t, dir)
			change(changed)
			NewWithT(t).Expect(changed.Validate()).To(MatchError(HavePrefix(want)))
		})
	}
}

func TestValidateAllowsWhatARunCanDoWithout(t *testing.T) {
	dir := project(t)
	for name, c := range map[string]struct {
		change  func(*config.Config)
		warning string
	}{
		"an allow with no reason":    {func(c *config.Config) { c.Launchers[0].Allow[0].Reason = "" }, `launchers[0].allow[0]: the key "reason" is missing`},
		"an allow with no kind":      {func(c *config.Config) { c.Launchers[0].Allow[0].Kind = "" }, `launchers[0].allow[0]: the key "kind" is missing`},
		"a deviation with no reason": {func(c *config.Config) { c.Deviations[0].Reason = "" }, `deviations[0]: the key "reason" is missing`},
		"a link that is a ticket":    {change: func(c *config.Config) { c.Deviations[0].Link = "OPS-12" }},
		"a name with a space":        {change: func(c *config.Config) { c.Launchers[0].Name = "my launcher" }},
		"a variable with a dash":     {change: func(c *config.Config) { c.Variables = map[string]string{"a-b": "c"} }},
		"a long poll":                {change: func(c *config.Config) { c.Intervals["default/wait-pod"] = config.Interval{Timeout: 1, Poll: 2} }},
	} {
		t.Run(name, func(t *testing.T) {
			g, changed := NewWithT(t), parseEveryKey(t, dir)
			c.change(changed)
			g.Expect(changed.Validate()).To(Succeed())
			if c.warning != "" {
				g.Expect(changed.Warnings()).To(ContainElement(c.warning))
			}
		})
	}
}
