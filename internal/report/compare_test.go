package report

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
)

// leaving is a result whose findings are each a kind, a space and a description.
func leaving(status Status, findings ...string) Result {
	result := Result{Requirement: "bootstrap.converges", Subject: "mine", Status: status}
	for _, finding := range findings {
		kind, description, _ := strings.Cut(finding, " ")
		result.Residue = append(result.Residue, Finding{Item: residue.Item{Kind: residue.Kind(kind), Description: description}, Excused: status == Deviated})
	}
	return result
}

func crashedAt(point string, status Status, findings ...string) Result {
	result := leaving(status, findings...)
	stage, step, _ := strings.Cut(point, "/")
	result.Case, result.Point = point, &Point{Stage: stage, Step: step}
	return result
}

func named(name string, result Result) Result {
	result.Case = name
	return result
}

func changesBetween(before, after []Result) []Change {
	return Compare("old.json", &Report{Results: before}, &Report{Results: after}).Changes
}

func directionsBetween(before, after []Result) string {
	var all []string
	for _, change := range changesBetween(before, after) {
		all = append(all, string(change.Direction))
	}
	return strings.Join(all, " ")
}

func TestEveryPairOfStatusesHasItsDirection(t *testing.T) {
	const absent, same, lost = Status(""), Direction(""), NoLongerJudged
	now := []Status{Passed, Deviated, Failed, Error, Skipped, NotRun, absent}
	results := func(status Status) []Result {
		if status == absent {
			return nil
		}
		return []Result{leaving(status)}
	}
	for before, wanted := range map[Status][]Direction{
		Passed:   {same, Worse, Worse, lost, lost, lost, lost},
		Deviated: {Better, same, Worse, lost, lost, lost, lost},
		Failed:   {Better, Better, same, lost, lost, lost, lost},
		Error:    {NewlyJudged, NewlyJudged, Worse, same, same, same, same},
		Skipped:  {NewlyJudged, NewlyJudged, Worse, Worse, same, same, same},
		NotRun:   {NewlyJudged, NewlyJudged, Worse, Worse, same, same, same},
		absent:   {NewlyJudged, NewlyJudged, Worse, Worse, same, same, same},
	} {
		for i, after := range now {
			NewWithT(t).Expect(directionsBetween(results(before), results(after))).To(BeEquivalentTo(wanted[i]), "%q to %q", before, after)
		}
	}
}

func TestAKnownFailureIsKnownUnderOtherGeneratedNames(t *testing.T) {
	for before, after := range map[string]string{
		"process etcd (pid 74) --data-dir=/tmp/a":                      "process etcd (pid 1203) --data-dir=/tmp/b --new-flag",
		"socket tcp 127.0.0.1:40557, held by pid 74":                   "socket tcp 127.0.0.1:9031, held by pid 1203",
		"file /tmp/k8s_test_framework_1559726427/key (227 bytes)":      "file /tmp/k8s_test_framework_93271/key (1675 bytes)",
		"file /tmp/tmp.QzrTakeLmo (folder)":                            "file /tmp/tmp.x81bYYhaPc (folder)",
		"file /tmp/tmpabodefgh (folder)":                               "file /tmp/tmpzuyxwvut (folder)",
		"mount /pods/0408a6e4-abed-4c45-9b43-f3d4f8bbe091/v (tmpfs)":   "mount /pods/91be0a77-face-41aa-a002-00c1d2e3f4a5/v (tmpfs)",
		"object Pod mine/app-7d9f8b6c5d-xkqpz was never deleted":       "object Pod mine/app-66b4c9f7f8-bwmnt was never deleted",
		"link veth3fa09c1e (index 7)":                                  "link vethb2e4d6f8 (index 12)",
		"outcome the retry exited with 1: Tue 10:02 cannot lock /a/bc": "outcome the retry exited with 1: Wed 9:40 another text",
	} {
		NewWithT(t).Expect(changesBetween([]Result{leaving(Failed, before)}, []Result{leaving(Failed, after)})).To(BeEmpty())
	}
}

func TestANewFindingMakesAFailureWorse(t *testing.T) {
	const etcd, passwd, log = "process etcd (pid 74)", "file /etc/passwd (9 bytes): removed", "file /var/log/1.log (0 bytes)"
	for name, c := range map[string]struct{ before, after []string }{
		"another kind":                {[]string{etcd}, []string{etcd, passwd}},
		"another program":             {[]string{etcd}, []string{"process bash (pid 74)"}},
		"another file in place of it": {[]string{passwd}, []string{"file /etc/shadow (9 bytes): removed"}},
		"a numbered file beside it":   {[]string{log}, []string{log, "file /var/log/2.log (0 bytes)"}},
		"another line":                {[]string{"output error: no lock"}, []string{"output error: disk is corrupt"}},
	} {
		g := NewWithT(t)
		before, after := []Result{leaving(Failed, c.before...)}, []Result{leaving(Failed, c.after...)}
		g.Expect(changesBetween(before, after)).To(ConsistOf(And(
			HaveField("Direction", Worse), HaveField("Findings", after[0].Residue[len(c.after)-1:]))), name)
	}

	g, known := NewWithT(t), leaving(Failed, etcd, passwd)
	g.Expect(changesBetween([]Result{known}, []Result{leaving(Failed, etcd)})).To(BeEmpty(), "one finding fewer")
	excused := leaving(Failed, etcd, passwd)
	excused.Residue[1].Excused = true
	g.Expect(changesBetween([]Result{leaving(Failed, etcd)}, []Result{excused})).To(BeEmpty(), "a new finding that a deviation expects")
	g.Expect(directionsBetween([]Result{excused}, []Result{known})).To(Equal("worse"), "a finding that has lost its excuse")
}

func TestCrashPointsCountAsOneResult(t *testing.T) {
	const one, two = "file /bin/one is missing", "file /bin/other is missing"
	before := []Result{crashedAt("unpack/a", Passed), crashedAt("unpack/b", Failed, one), crashedAt("start/a", Passed), crashedAt("start/b", Skipped)}
	for name, c := range map[string]struct {
		after []Result
		want  string
	}{
		"other points, the same failure":     {[]Result{crashedAt("copy/x", Failed, one), crashedAt("copy/y", Failed, one), crashedAt("run/x", Passed)}, ""},
		"more is lost where it failed":       {[]Result{crashedAt("unpack/b", Failed, one, two), crashedAt("unpack/c", Failed, two)}, "different"},
		"a new failure in another stage":     {[]Result{before[1], crashedAt("start/c", Failed, two)}, "worse"},
		"a new failure at a point that held": {[]Result{crashedAt("unpack/a", Failed, two), before[1]}, "worse"},
		"mended":                             {[]Result{crashedAt("unpack/b", Passed)}, "better"},
		"an error behind the failure":        {[]Result{before[1], crashedAt("start/a", Error)}, "no-longer-judged"},
		"all skipped":                        {[]Result{crashedAt("unpack/a", Skipped)}, "no-longer-judged"},
		"just one point":                     {[]Result{before[0], named("other-points", leaving(Skipped))}, "no-longer-judged"},
	} {
		NewWithT(t).Expect(directionsBetween(before, c.after)).To(Equal(c.want), name)
	}

	unselected := leaving(NotRun)
	unselected.Reason = "not selected"
	NewWithT(t).Expect(changesBetween(before, []Result{unselected})).To(ConsistOf(And(
		HaveField("Direction", NoLongerJudged), HaveField("Case", "crash points"), HaveField("After", NotRun), HaveField("Reason", "not selected"))))
}

func TestTwoReleasesOfASubjectAreCompared(t *testing.T) {
	on := func(version string) []Result {
		result := named("windows 10.0.20348, kubelet "+version, leaving(Passed))
		result.SubjectVersion = version
		return []Result{result}
	}
	NewWithT(t).Expect(changesBetween(on("v1.36.3"), on("v1.37.0-rc.1"))).To(BeEmpty())
}

func TestABaselineExcusesOnlyTheResultsThatItHas(t *testing.T) {
	known := []Result{leaving(Failed), named("other", leaving(Error))}
	for name, c := range map[string]struct {
		baseline []Result
		run      Report
		want     int
	}{
		"known":                  {known, Report{Results: known}, ExitPassed},
		"new":                    {known[1:], Report{Results: known}, ExitFailed},
		"required":               {known, Report{Results: known, Unmet: []string{"bootstrap.converges"}}, ExitFailed},
		"interrupted early":      {known, Report{Results: []Result{leaving(NotRun)}, Problems: []string{"Interrupted by User"}}, ExitFailed},
		"could not clean up":     {known, Report{Results: known, Problems: []string{"ending the run"}}, ExitNotJudged},
		"neither judged a thing": {known[1:], Report{Results: known[1:]}, ExitNotJudged},
	} {
		c.run.Baseline = Compare("old.json", &Report{Results: c.baseline}, &c.run)
		NewWithT(t).Expect(c.run.ExitCode()).To(Equal(c.want), name)
	}
}

func TestALostResultFailsJUnitToo(t *testing.T) {
	g, run := NewWithT(t), &Report{Results: []Result{leaving(Passed)}}
	run.Baseline = Compare("old.json", &Report{Results: []Result{named("gone\x1b[31m", leaving(Passed))}}, run)
	var junit strings.Builder
	g.Expect(WriteJUnit(&junit, run)).To(Succeed())
	g.Expect(junit.String()).To(And(ContainSubstring(`failures="1"`), ContainSubstring(`NO LONGER JUDGED  bootstrap.converges [mine, gone\x1b[31m]`)))
}

func BenchmarkCompare(b *testing.B) {
	sweep := func(run int) (results []Result) {
		for i := range 1000 {
			results = append(results, crashedAt(fmt.Sprint("unpack/", i), Failed, fmt.Sprintf("file /tmp/work%d%d/a (folder)", run, i), fmt.Sprintf("file /run%d/x%c (folder)", i, 'a'+run)))
		}
		return results
	}
	before, after := sweep(1), sweep(2)
	for b.Loop() {
		changesBetween(before, after)
	}
}
