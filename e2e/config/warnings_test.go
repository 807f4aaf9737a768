package config_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/config"
)

func TestLikelyMistakesLoadWithAWarning(t *testing.T) {
	const (
		launcher  = "launchers:\n- name: a\n  command: [x]\n"
		bootstrap = "bootstraps:\n- {name: a, command: [x], stageLine: (x),\n  "
		deviation = "deviations:\n- {requirement: orphans.none, reason: y,\n  "
	)
	dir := project(t)
	for content, want := range map[string]string{
		launcher + "  readyLine: >\n    up\n":                                       `a.yaml:5: launchers[0].readyLine: "up\n" cannot match a line: it holds a line break`,
		launcher + "  readyLine: x\n  allow: [{kind: file, match: .*, reason: y}]":  `a.yaml:6: launchers[0].allow[0].match: ".*" matches everything`,
		bootstrap + `errorLine: "\berror\b"}`:                                       `a.yaml:4: bootstraps[0].errorLine: "\berror\b" cannot match a line: it holds a backspace`,
		bootstrap + `errorLine: "\berror|fatal"}`:                                   `a.yaml:4: bootstraps[0].errorLine: a part of "\berror|fatal" cannot`,
		bootstrap + `helper: {process: a^b}}`:                                       `a.yaml:4: bootstraps[0].helper.process: "a^b" cannot match a line`,
		bootstrap + `ready: [./ready.sh]}`:                                          `a.yaml:4: bootstraps[0].ready: "./ready.sh" is not on the machine; set "files"`,
		bootstrap + `files: files, ready: [./start.sh], recover: [./reset.sh, -f]}`: `a.yaml:4: bootstraps[0].recover: "./reset.sh" is not in `,
		bootstrap + `files: files, ready: [bin/ready.sh]}`:                          `a.yaml:4: bootstraps[0].ready: "bin/ready.sh" is not in `,
		deviation + `match: x|}`:                                                    `a.yaml:4: deviations[0].match: "x|" matches everything`,
		deviation + `match: x, case: a$b}`:                                          `a.yaml:4: deviations[0].case: "a$b" cannot match`,
	} {
		t.Run(content, func(t *testing.T) {
			g := NewWithT(t)
			got, err := config.Parse("a.yaml", []byte(header+content), dir)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(got.Validate()).To(Succeed())
			g.Expect(got.Warnings()).To(ConsistOf(HavePrefix(want)))
		})
	}
}

func TestWarningsFollowChangesMadeInGo(t *testing.T) {
	g := NewWithT(t)
	got := parseEveryKey(t, project(t))
	g.Expect(got.Warnings()).To(BeEmpty())
	got.Deviations[0].Match = config.MustPattern("")
	g.Expect(got.Warnings()).To(ConsistOf(HavePrefix(`deviations[0].match: "" matches everything`)))
}
