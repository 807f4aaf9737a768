package knownbad

import (
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/data"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/catalogue"
	"github.com/aftermath-e2e/aftermath/internal/report"
	"github.com/aftermath-e2e/aftermath/internal/selftest/golden"
)

var update = golden.Flag()

func declared(t *testing.T) ([]Subject, []Proof) {
	t.Helper()
	subjects, err := All()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	proofs, _, err := Plan(subjects, regexp.MustCompile(""))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return subjects, proofs
}

func TestEveryRequirementHasAKnownBadSubject(t *testing.T) {
	_, proofs := declared(t)
	for _, requirement := range catalogue.All() {
		NewWithT(t).Expect(proofs).To(ContainElement(HaveField("Requirement", requirement.ID)))
	}
}

func TestASubjectThatRunsByNameNeedsItsName(t *testing.T) {
	g := NewWithT(t)
	subjects, _ := declared(t)
	for focus, want := range map[string]string{"leak.failed-start$": "envtest-keeps-etcd", "envtest-v0.11.2": "envtest-v0.11.2"} {
		proofs, _, err := Plan(subjects, regexp.MustCompile(focus))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(proofs).To(ConsistOf(HaveField("Subject", want)))
	}
}

func TestAMisspeltPartOfTheFocusIsRefused(t *testing.T) {
	subjects, _ := declared(t)
	for focus, idle := range map[string]string{"typo": "typo", "leak.failed-start|typo": "typo", "leak.(failed-start|typo)": "leak.(typo)"} {
		_, _, err := Plan(subjects, regexp.MustCompile(focus))
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring("the focus %q matches no requirement", idle)))
	}
	_, _, err := Plan(subjects, regexp.MustCompile("leak.failed-start|kcp-keeps-finalizer"))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
}

func TestSubjectsAreWellFormed(t *testing.T) {
	g := NewWithT(t)
	subjects, proofs := declared(t)
	for _, proof := range proofs {
		g.Expect(catalogue.Index(proof.Requirement)).NotTo(Equal(-1), "%s names an unknown requirement", proof.Subject)
		g.Expect(proof.Reason.IsZero() || proof.Reason.MatchString("process anything at all")).To(BeFalse(), "%s expects no particular reason", proof.Subject)
	}
	var names []string
	for _, subject := range subjects {
		g.Expect(names).NotTo(ContainElement(subject.Name))
		names = append(names, subject.Name)
		g.Expect(subject.Configure(config.Default())).NotTo(BeNil())
		for _, edit := range subject.TextEdits {
			content, err := fs.ReadFile(data.FS, edit.File)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(subject.EditData(edit.File, content)).NotTo(Equal(content))
		}
	}
	g.Expect(Find(defaultSubjects)).To(WithTransform(func(s Subject) (*config.Config, error) { return s.ownConfig() }, Not(BeNil())))
}

func TestTheSoundRunWaitsAsLongAsItsOwnKnownBadSubjects(t *testing.T) {
	g := NewWithT(t)
	subjects, _ := declared(t)
	waitDelete := func(focus string) config.Interval {
		_, runs, err := Plan(subjects, regexp.MustCompile(focus))
		g.Expect(err).NotTo(HaveOccurred())
		sound, err := Find(runs[len(runs)-1].Setting())
		g.Expect(err).NotTo(HaveOccurred())
		own, err := sound.ownConfig()
		g.Expect(err).NotTo(HaveOccurred())
		return own.Interval("kcp-adoption", "wait-delete")
	}
	usual := config.Default().Interval("kcp-adoption", "wait-delete")
	g.Expect(waitDelete("kcp-skips-version-check")).To(Equal(usual))
	g.Expect(waitDelete("kcp-keeps-finalizer").Timeout).To(BeNumerically("<", usual.Timeout))
}

func TestAProofCountsOnlyForTheExpectedReason(t *testing.T) {
	proof := Proof{Catch: Catch{Target: Target{Requirement: "leak.clean-stop"}, Reason: config.MustPattern("^process etcd")}}
	run := func(status report.Status, description string) *report.Report {
		finding := report.Finding{Item: residue.Item{Kind: residue.Process, Description: description}}
		return &report.Report{Results: []report.Result{{Requirement: "leak.clean-stop", Status: status, Residue: []report.Finding{finding}}}}
	}
	bad, sound := run(report.Failed, "etcd (pid 7)"), run(report.Passed, "")

	g := NewWithT(t)
	g.Expect(proof.Judge(bad, sound)).To(And(HaveField("Caught", true), HaveField("Reason", "process etcd (pid 7)")))
	g.Expect(proof.Judge(run(report.Failed, "sleep"), sound).Caught).To(BeFalse())
	for _, status := range []report.Status{report.Passed, report.Error, report.Deviated, report.Skipped} {
		g.Expect(proof.Judge(run(status, "etcd"), sound).Caught).To(BeFalse(), "known-bad subject %s", status)
	}
	for _, status := range []report.Status{report.Failed, report.Error, report.Skipped, report.NotRun} {
		g.Expect(proof.Judge(bad, run(status, "")).Caught).To(BeFalse(), "sound subject %s", status)
	}

	partly := run(report.Skipped, "")
	partly.Results = append(partly.Results, report.Result{Requirement: "leak.clean-stop", Case: "other", Status: report.Passed})
	g.Expect(proof.Judge(bad, partly).Caught).To(BeFalse(), "the sound subject skipped the case that failed")

	proof.Case, bad.Results[0].Case = config.MustPattern("SIGKILL"), "undisturbed"
	g.Expect(proof.Judge(bad, sound).Caught).To(BeFalse(), "another case failed")
}

func TestDocsPageIsCurrent(t *testing.T) {
	subjects, proofs := declared(t)
	about := map[string]string{}
	for _, subject := range subjects {
		about[subject.Name] = subject.About
	}
	var table strings.Builder
	table.WriteString("\n| Requirement | Known-bad subject | What it is | Sound subject |\n|---|---|---|---|\n")
	for _, requirement := range catalogue.All() {
		for _, proof := range proofs {
			row := fmt.Sprintf("| `%s` | `%s` | %s | `%s` |\n", proof.Requirement, proof.Subject, about[proof.Subject], proof.SoundSubject)
			if proof.Requirement == requirement.ID && !strings.Contains(table.String(), row) {
				table.WriteString(row)
			}
		}
	}
	golden.Section(t, "../../../docs/known-bad.md", table.String()+"\n", *update)
}
