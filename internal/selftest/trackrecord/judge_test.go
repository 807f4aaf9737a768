package trackrecord

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/report"
)

var leak = Entry{Report: "https://example.com/7", Requirement: "leak.clean-stop", Reason: config.MustPattern("^etcd"), Tries: 3}

func resultOf(name string, status report.Status, processes ...string) report.Result {
	result := report.Result{Requirement: leak.Requirement, Case: name, Status: status}
	for _, process := range processes {
		result.Residue = append(result.Residue, report.Finding{Item: residue.Item{Kind: residue.Process, Description: process}})
	}
	return result
}

func runOf(results ...report.Result) *report.Report { return &report.Report{Results: results} }

func TestARunIsJudgedOnTheEntrysFaultAlone(t *testing.T) {
	passed := resultOf("other", report.Passed)
	faulty := leak.JudgeFaulty(runOf(resultOf("kill", report.Failed, "etcd")))
	for _, c := range []struct {
		name          string
		run           *report.Report
		faulty, fixed report.Status
	}{
		{"the fault", runOf(passed, resultOf("kill", report.Failed, "sleep", "etcd")), report.Failed, report.Failed},
		{"the fault in the reason", runOf(report.Result{Requirement: leak.Requirement, Status: report.Failed, Reason: "etcd stays"}), report.Failed, report.Failed},
		{"another failure", runOf(passed, resultOf("kill", report.Failed, "sleep")), report.Error, report.Error},
		{"another requirement", runOf(passed, report.Result{Requirement: "leak.late-failure", Status: report.Failed, Reason: "etcd"}), report.Passed, report.Passed},
		{"an error", runOf(passed, resultOf("kill", report.Error, "etcd")), report.Error, report.Error},
		{"a problem", &report.Report{Results: []report.Result{passed}, Problems: []string{"etcd"}}, report.Error, report.Error},
		{"the fault, excused", runOf(resultOf("kill", report.Deviated, "etcd")), report.Deviated, report.Failed},
		{"another deviation", runOf(passed, resultOf("kill", report.Deviated, "sleep")), report.Deviated, report.Deviated},
		{"one point", runOf(resultOf("kill", report.Passed), resultOf("other-points", report.Skipped)), report.Passed, report.Passed},
		{"the fault's case skipped", runOf(passed, resultOf("kill", report.Skipped)), report.Passed, report.Skipped},
		{"all skipped", runOf(resultOf("other", report.Skipped)), report.Skipped, report.Skipped},
		{"nothing", runOf(resultOf("kill", report.NotRun)), report.NotRun, report.NotRun},
	} {
		NewWithT(t).Expect(leak.JudgeFaulty(c.run).Status).To(Equal(c.faulty), "faulty: "+c.name)
		NewWithT(t).Expect(leak.JudgeFixed(c.run, faulty).Status).To(Equal(c.fixed), "fixed: "+c.name)
	}
}

func TestWithNoFixedReleaseAFailedCommandMustBeTheReportedOne(t *testing.T) {
	g, result := NewWithT(t), resultOf("kill", report.Failed, "etcd")
	result.Residue = append(result.Residue, report.Finding{Item: residue.Item{Kind: residue.Outcome, Description: "Stop failed"}})
	withFix, reported := leak, leak
	withFix.Fixed, reported.Reason = &Release{}, config.MustPattern("^Stop failed")
	g.Expect(leak.JudgeFaulty(runOf(result)).Status).To(Equal(report.Error))
	g.Expect(withFix.JudgeFaulty(runOf(result)).Status).To(Equal(report.Failed))
	g.Expect(reported.JudgeFaulty(runOf(result)).Status).To(Equal(report.Failed))
}

func TestAReasonMayStartWithTheKind(t *testing.T) {
	entry := Entry{Requirement: leak.Requirement, Reason: config.MustPattern("^process etcd")}
	NewWithT(t).Expect(entry.JudgeFaulty(runOf(resultOf("kill", report.Failed, "etcd (pid 7)"))).Detail).To(Equal("process etcd (pid 7)"))
}

func TestARaceMustShowOnceAndBeFixedEachTime(t *testing.T) {
	g := NewWithT(t)
	pass, fail, deviate := resultOf("kill", report.Passed), resultOf("kill", report.Failed, "etcd"), resultOf("kill", report.Deviated, "sleep")
	// A try too many panics.
	runs := func(results ...report.Result) Run {
		return func(try int) (*report.Report, error) { return runOf(results[try-1]), nil }
	}
	g.Expect(leak.TryFaulty(runs(pass, fail))).To(HaveField("Status", report.Failed))
	g.Expect(leak.TryFaulty(runs(pass, pass, pass))).To(HaveField("Status", report.Passed))
	g.Expect(leak.TryFixed(runs(pass, pass, pass), Outcome{})).To(HaveField("Status", report.Passed))
	g.Expect(leak.TryFixed(runs(deviate, pass, pass), Outcome{})).To(HaveField("Status", report.Deviated))
	g.Expect(leak.TryFixed(runs(pass, pass, fail), Outcome{})).To(HaveField("Status", report.Failed))
	g.Expect(leak.TryFixed(runs(fail), Outcome{})).To(HaveField("Status", report.Failed))
}

func TestARecordNeedsBothReleases(t *testing.T) {
	g := NewWithT(t)
	failed, passed := Outcome{Status: report.Failed}, Outcome{Status: report.Passed}
	unfixed, fixed := Record{Entry: leak, Faulty: failed}, Record{Entry: leak, Faulty: failed, Fixed: &passed}
	g.Expect(unfixed.Holds() && fixed.Holds()).To(BeTrue())
	g.Expect(Record{Faulty: passed, Fixed: &passed}.Holds() || Record{Faulty: failed, Fixed: &failed}.Holds()).To(BeFalse())
	g.Expect(json.Marshal(File{Results: []Result{unfixed.Result(), fixed.Result()}})).To(MatchJSON(`{"results": [
		{"report": "https://example.com/7", "requirement": "leak.clean-stop", "faulty": "failed", "fixed": null},
		{"report": "https://example.com/7", "requirement": "leak.clean-stop", "faulty": "failed", "fixed": "passed"}]}`))
}
