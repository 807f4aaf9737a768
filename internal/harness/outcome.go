package harness

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"
	"k8s.io/kubernetes/test/e2e/framework/skipper"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/internal/redact"
	"github.com/aftermath-e2e/aftermath/internal/report"
)

// gravity orders statuses: a trial keeps the gravest that it meets.
var gravity = []report.Status{"", report.Passed, report.Skipped, report.Deviated, report.Error, report.Failed}

func graver(a, b report.Status) bool { return slices.Index(gravity, a) > slices.Index(gravity, b) }

func (t *Trial) settle(status report.Status, reason string) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	switch {
	case graver(status, t.result.Status):
		t.result.Status, t.result.Reason = status, redact.Text(reason)
	case status == report.Error:
		t.result.Reason += "\nAlso: " + redact.Text(reason)
	}
}

func (t *Trial) seconds() float64 { return float64(time.Since(t.started).Milliseconds()) / 1000 }

// conclude is the only way to pass: the body returned, and it judged something.
func (t *Trial) conclude() {
	t.mutex.Lock()
	t.concluded, t.result.Seconds = true, t.seconds()
	judged, idle := t.judged, t.result.Status == "" && len(t.children) == 0
	t.mutex.Unlock()
	if judged {
		t.settle(report.Passed, "")
	} else if idle {
		t.settle(report.Error, "the spec ended without judging anything")
	}
}

// family lists the trial and all its variants.
func (t *Trial) family() []*Trial {
	t.mutex.Lock()
	children := slices.Clone(t.children)
	t.mutex.Unlock()
	all := []*Trial{t}
	for _, child := range children {
		all = append(all, child.family()...)
	}
	return all
}

// tellGinkgo gives the spec the state of its gravest result. A deviation becomes
// a skip, because Ginkgo would count anything else as a pass or a failure.
func (t *Trial) tellGinkgo() {
	ginkgo.GinkgoHelper()
	var gravest report.Status
	var messages []string
	var results []report.Result
	for _, trial := range t.family() {
		results = append(results, trial.record().Result)
	}
	for _, result := range report.Grouped(results) {
		if graver(result.Status, gravest) {
			gravest, messages = result.Status, nil
		}
		if result.Status == gravest {
			messages = append(messages, report.Describe(result, t.suite.Artifacts))
		}
	}
	switch gravest {
	case report.Failed, report.Error:
		ginkgo.Fail(strings.Join(messages, "\n\n"))
	case report.Skipped, report.Deviated:
		skipper.Skipf("%s", strings.Join(messages, "\n\n"))
	}
}

// records adds what only Ginkgo knows: failed assertions, panics and interruptions.
func (t *Trial) records(spec ginkgo.SpecReport) []report.Record {
	family := t.family()
	explained := false
	for _, trial := range slices.Backward(family) {
		status := trial.record().Status
		if !trial.hasConcluded() && status == "" && !explained {
			trial.settle(ginkgoOutcome(spec))
			status = trial.record().Status
		}
		explained = explained || status == report.Failed || status == report.Error
	}
	if spec.Failed() && !explained {
		t.settle(ginkgoOutcome(spec))
	}

	var records []report.Record
	for _, trial := range family {
		if record := trial.record(); record.Status != "" {
			records = append(records, record)
		}
	}
	return records
}

func (t *Trial) hasConcluded() bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.concluded
}

func ginkgoOutcome(spec ginkgo.SpecReport) (report.Status, string) {
	failure := spec.Failure
	if len(spec.AdditionalFailures) > 0 && !spec.Failed() {
		failure = spec.AdditionalFailures[0].Failure
	} else if spec.State == types.SpecStateSkipped {
		return report.Skipped, failure.Message
	}
	return report.Error, strings.TrimSpace(fmt.Sprintf("%s %s", failure.Message, failure.ForwardedPanic))
}

func (t *Trial) record() report.Record {
	var inherited []string
	if t.parent != nil {
		inherited = t.parent.record().Evidence
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	record := report.Record{Result: t.result}
	record.Seconds = cmp.Or(record.Seconds, t.seconds())
	record.Evidence = slices.Concat(record.Evidence, inherited)
	if t.suite.RerunCommand != nil {
		focus := regexp.QuoteMeta(t.spec.Title())
		record.Rerun = t.suite.RerunCommand(Rerun{Focus: focus, Slow: t.spec.Slow, Variables: t.variables})
	}
	for _, deviation := range t.applicableDeviations() {
		record.Expected = append(record.Expected, Reported(deviation))
	}
	return record
}

// Unfinished is the record of a case that has no result of its own.
func (s *Suite) Unfinished(c Case, status report.Status, reason string) report.Record {
	record := s.newTrial(c).record()
	record.Status, record.Reason, record.Seconds = status, reason, 0
	return record
}

// applicableDeviations needs the mutex.
func (t *Trial) applicableDeviations() []config.Deviation {
	return slices.DeleteFunc(slices.Clone(t.expected), func(d config.Deviation) bool {
		return t.suite.NoDeviations || d.Requirement != string(t.spec.ID) ||
			(d.Subject != "" && d.Subject != t.spec.Subject) ||
			(!d.Case.IsZero() && !d.Case.MatchString(t.result.Case))
	})
}

// Reported gives a deviation as the report shows it.
func Reported(d config.Deviation) report.Deviation {
	reported := report.Deviation{Requirement: d.Requirement, Subject: d.Subject, Match: d.Match.String(), Reason: d.Reason, Link: d.Link}
	if !d.Case.IsZero() {
		reported.Case = d.Case.String()
	}
	return reported
}
