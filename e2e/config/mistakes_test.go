package config_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/config"
)

const header = "formatVersion: 1\n"

// mistakes follow the header, so their first line is line 2.
var mistakes = []struct{ content, want string }{
	{"provder: kind", `a.yaml:2: unknown key "provder"; did you mean "provider"?`},
	{"existing:\n  instanceId: [x]", `a.yaml:3: existing: unknown key "instanceId"; did you mean "instanceID"?`},
	{"kind:\n  workers: 2", `a.yaml:3: kind: unknown key "workers"; use one of image`},
	{"provider: kinf", `a.yaml:2: provider: unknown provider "kinf"; did you mean "kind"?`},
	{"provider:", `a.yaml:2: provider: expected text, found no value`},
	{"provider: [kind]", `a.yaml:2: provider: expected text, found a list`},
	{"provider: kind\nprovider: existing", `a.yaml:3: the key "provider" is already set on line 2`},
	{"variables:\n  A: x\n  A: y", `a.yaml:4: variables: the key "A" is already set on line 3`},
	{"variables: {A B: x}", `variables.A B: a variable's name`},
	{"variables: {A: }", `variables.A: expected text, found no value`},
	{"---\nprovider: kind", `a.yaml:2: a second YAML document`},
	{"kind:\n\timage: x", `a.yaml:3: not valid YAML: the line has a tab`},
	{"provider:\u00a0kind\nkind: {}", `a.yaml:2: not valid YAML: the line has a tab or a no-break space`},
	{"kind: build", `a.yaml:2: kind: expected keys with values, found "build"`},
	{"kind: {image: 1.30}", `kind.image: expected text, found 1.30; put it in quotes`},
	{"kind: {image: \"caf\xe9\"}", `UTF-8`},
	{"rotation: {reaper: off}", `unknown reaper "off"; use one of reference, none`},
	{"existing:\n  disposableNodes: ''", `a.yaml:3: existing.disposableNodes: the value is empty`},
	{"existing:\n  disposableNodes: !gpu pool=e2e", `the YAML tag "!gpu" is not supported`},
	{"existing: {nodeSelector: a=b=c}", `existing.nodeSelector: not a label selector`},
	{"existing: {replace: []}", `existing.replace: the list is empty`},
	{"existing: {replace: ['']}", `existing.replace: the command names no program`},
	{"existing: {replace: ./a.sh}", `existing.replace: expected a list`},
	{"existing: {reboot: [./gone.sh]}", `gone.sh does not exist`},
	{"existing: {kubeconfig: ~/config}", `are not expanded`},
	{"existing: {kubeconfig: files}", `is a folder, not a file`},
	{"kubernetes: {binaries: kubeconfig}", `is not a folder`},
	{"kubernetes: {version: v1.37}", `give all three numbers`},
	{"kubernetes: {version: latest}", `is no release of Kubernetes`},
	{"adoption: {replicas: [2]}", `adoption.replicas[0]: a control plane has an odd number`},
	{"adoption: {restartController: yes}", `expected true or false`},
	{"adoption: {replicas: [1, 1]}", `adoption.replicas[1]: 1 is listed twice`},
	{"adoption: {replicas: [1.5]}", `expected a whole number`},
	{"adoption: {replicas: [03]}", `expected a whole number`},
	{"intervals: {default/wait-resdue: [1s, 1s]}", `unknown interval "wait-resdue"; did you mean "wait-residue"?`},
	{"intervals: {orphan/wait-pod: [1s, 1s]}", `unknown family "orphan"; did you mean "orphans"?`},
	{"intervals: {wait-pod: [1s, 1s]}", `write it as "default/wait-pod"`},
	{"intervals: {default/wait-pod: [30, 1s]}", `"30" is not a positive duration`},
	{"intervals: {default/wait-pod: [0s, 0s]}", `"0s" is not a positive duration`},
	{"intervals: {default/wait-pod: [1s, 30s]}", `the order is [TIMEOUT, POLL]`},
	{"intervals: {default/wait-pod: [1s]}", `expected [TIMEOUT, POLL]`},
	{"addons:\n- {name: a, install: [x]}", `addons[0]: the key "uninstall" is missing`},
	{"addons:\n- {name: a, install: [x], uninstall: [x], images: [gone.tar]}", `addons[0].images[0]: `},
	{"addons:\n- {name: a, install: [x], uninstall: [x], env: {KUBECONFIG: x}}", `addons[0].env.KUBECONFIG: the suite sets this`},
	{"addons:\n- {name: a, install: [x], uninstall: [x], controller: {selector: a=b}}", `the key "namespace" is missing`},
	{"addons:\n- {name: a, install: [x], uninstall: [x], controller: {namespace: a, selector: a=b=c}}", `controller.selector: not a label selector`},
	{"addons:\n- {builtin: sample-controller, install: [x]}", `addons[0].install: a built-in subject takes no key`},
	{"launchers: []", `launchers: the list is empty`},
	{"launchers:\n- name: a", `a.yaml:3: launchers[0]: the key "command" is missing`},
	{"launchers:\n- builtin: envtest\n- builtin: envtest", `a.yaml:4: launchers[1]: the name "envtest" is already used by launchers[0]`},
	{"launchers:\n- {builtin: envtest, command: [x]}", `launchers[0].command: a built-in subject takes no key`},
	{"launchers:\n- {name: ../a, command: [x], readyLine: x}", `the name "../a" must be`},
	{"launchers:\n- {name: a, command: [x], readyLine: (}", `launchers[0].readyLine: error parsing regexp`},
	{"launchers:\n- {name: a, command: [./x], readyLine: x}", `set "files"`},
	{"launchers:\n- {name: a, files: files, command: [./start.sh -v], readyLine: x}", `one argument in each entry`},
	{"launchers:\n- {name: a, command: [x], readyLine: x, allow: [{kind: files, match: x, reason: y}]}", `did you mean "file"?`},
	{"launchers:\n- {name: a, command: [x], readyLine: x, allow: [{kind: file, match: x}]}", `the key "reason" is missing`},
	{"bootstraps:\n- {name: a, command: [x], stageLine: ^stage}", `needs a group`},
	{"bootstraps:\n- {name: a, command: [x], stageLine: (x), keep: [ca.crt]}", `must be an absolute path`},
	{"bootstraps:\n- {name: a, command: [x], stageLine: (x), helper: {}}", `helper: the key "process" is missing`},
	{"deviations:\n- {requirement: leak.parent-kiled, match: x, reason: y}", `did you mean "leak.parent-killed"?`},
	{"deviations:\n- {requirement: orphans.none, reason: y}", `the key "match" is missing`},
	{"deviations:\n- {requirement: orphans.none, match: x, reason: y, link: 'javascript:x'}", `not an http or https address`},
	{"launchers: &a [*a]", `expand the file past 1 MiB`},
}

func TestMistakesAreNamed(t *testing.T) {
	dir := project(t)
	for _, mistake := range mistakes {
		t.Run(mistake.content, func(t *testing.T) {
			_, err := config.Parse("a.yaml", []byte(header+mistake.content), dir)
			NewWithT(t).Expect(err).To(MatchError(ContainSubstring(mistake.want)))
		})
	}
}

func TestWholeFilesAreRefused(t *testing.T) {
	laughs := header + "a0: &a0 [x, x]\n"
	for i := 1; i < 80; i++ {
		laughs += fmt.Sprintf("a%d: &a%d [*a%d, *a%d]\n", i, i, i-1, i-1)
	}
	for _, file := range []struct{ content, want string }{
		{"# nothing\n", `a.yaml: the file is empty; it needs at least "formatVersion: 1"`},
		{"- a", `a.yaml:1: expected keys with values, found a list`},
		{"provider: kind", `a.yaml:1: the key "formatVersion" is missing`},
		{"formatVersion: 0", `a.yaml:1: formatVersion: there is no version 0; use 1`},
		{"future: x\nformatVersion: 2", `a.yaml:2: formatVersion: version 2 is newer than this release reads (1); upgrade Aftermath`},
		{header + strings.Repeat("#", 1<<20), `a.yaml: the file is larger than 1 MiB, which is the limit for a config`},
		{laughs, `a.yaml: its aliases expand the file past 1 MiB, which is the limit for a config`},
		{header + "a: 1\nkind: 2", "a.yaml:2: unknown key \"a\"; use one of formatVersion, provider, kubernetes, kind, existing, rotation, " +
			"adoption, launchers, bootstraps, addons, pods, variables, intervals, deviations\na.yaml:3: kind: expected keys with values, found \"2\""},
	} {
		_, err := config.Parse("a.yaml", []byte(file.content), ".")
		NewWithT(t).Expect(err).To(MatchError(file.want))
	}
}

func TestAMistakeIsNamedOnItsOwnLine(t *testing.T) {
	const valid = `formatVersion: 1
launchers:
- &first
  name: a
  command: [x,
    y]
  readyLine: "up"
  allow:
  - kind: file
    reason: |
      one
      two
    match: 'x'
- <<: *first
  name: "b"
kind:
  image: 'build'
`
	for _, mistake := range []struct {
		line int
		text string
	}{
		{1, `formatVersion: "1`}, {1, "formatVersion: [1"}, {1, "formatVersion: 1: 2"},
		{4, "\tname: a"}, {4, `  name: "a`}, {4, "  name: 'a"}, {4, "  name: {a"}, {4, "  name: @a"},
		{6, "    y"}, {6, "    y]]"}, {6, "    {y: z}]"},
		{7, ` readyLine: up`}, {7, `    readyLine: up`}, {7, `  readyLine: "\d"`}, {7, "  readyLine up"}, {7, "  readyLine: *up"}, {7, "  readyLine: [a-z]+"},
		{7, "  readyLine:"}, {7, "  readyLine: caf\x01"},
		{10, "\treason: x"}, {12, "\ttwo"}, {12, "     two"},
		{13, "   match: x"}, {13, "    match: ("}, {13, "  match: x"},
		{14, "- <<: *second"}, {14, " - <<: *first"}, {14, "- <<: first"}, {15, "  nam: b"}, {15, "   name: b"},
		{17, "  image: 'build"}, {17, "  image: [build"},
	} {
		lines := strings.Split(valid, "\n")
		lines[mistake.line-1] = mistake.text
		for _, content := range []string{strings.Join(lines, "\n"), "\ufeff" + strings.Join(lines, "\r\n")} {
			_, err := config.Parse("a.yaml", []byte(content), ".")
			if want := fmt.Sprintf("a.yaml:%d: ", mistake.line); !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("%q on line %d gave: %v", mistake.text, mistake.line, err)
			}
		}
	}
}
