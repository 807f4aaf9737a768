package prove

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/internal/report"
)

func rounds(statuses ...report.Status) (reports []*report.Report) {
	for _, status := range statuses {
		reports = append(reports, &report.Report{Results: []report.Result{{Requirement: "leak.clean-stop", Status: status}}})
	}
	return reports
}

func TestOnlyRoundsWithTheUsualJudgementAreSteady(t *testing.T) {
	g := NewWithT(t)
	steady := func(count int) OmegaMatcher { return ConsistOf(soakRate{"leak.clean-stop", count}) }
	g.Expect(steadiness(rounds(report.Passed, report.Passed, report.Passed))).To(steady(3))
	for _, odd := range []report.Status{report.Failed, report.Deviated, report.Skipped, report.NotRun, report.Error} {
		g.Expect(steadiness(rounds(report.Passed, odd, report.Passed))).To(steady(2), string(odd))
	}
	g.Expect(steadiness(rounds(report.Error, report.Error))).To(steady(0))
	g.Expect(steadiness(rounds(report.Skipped, report.Skipped))).To(BeEmpty())
}
