package report

import (
	"bytes"
	"encoding/xml"
	"path/filepath"
	"testing"

	"github.com/onsi/ginkgo/v2/reporters"
	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/internal/catalogue"
)

const (
	core     = "subpath.node-clean"
	extended = "leak.parent-killed"
)

func record(id catalogue.ID, os string, status Status) Record {
	return Record{Result: Result{Requirement: id, Subject: "s", OS: os, Status: status}}
}

func allPassedAnd(extra ...Record) []Record {
	for _, requirement := range catalogue.All() {
		extra = append(extra, record(requirement.ID, "", Passed))
	}
	return extra
}

func TestVerdictAndExitCode(t *testing.T) {
	for name, test := range map[string]struct {
		records  []Record
		windows  bool
		required []catalogue.ID
		problems []string
		verdict  Verdict
		exit     int
	}{
		"all passed":               {records: allPassedAnd(), verdict: Conformant},
		"core failed":              {records: allPassedAnd(record(core, "", Failed)), verdict: Nonconformant, exit: 1},
		"core deviated":            {records: allPassedAnd(record(core, "", Deviated)), verdict: Nonconformant},
		"extended failed":          {records: allPassedAnd(record(extended, "", Failed)), verdict: Conformant, exit: 1},
		"core skipped":             {records: allPassedAnd(record(core, "", Skipped)), verdict: Partial},
		"one case not run":         {records: allPassedAnd(record(core, "", NotRun)), verdict: Partial},
		"an error":                 {records: allPassedAnd(record(extended, "", Error)), verdict: Partial, exit: 2},
		"interrupted":              {records: allPassedAnd(), problems: []string{"interrupted"}, verdict: Partial, exit: 2},
		"skipped an absent OS":     {records: allPassedAnd(record(core, "windows", Skipped)), verdict: Conformant},
		"skipped a present OS":     {records: allPassedAnd(record(core, "windows", Skipped)), windows: true, verdict: Partial},
		"everything skipped":       {records: []Record{record(core, "", Skipped)}, verdict: Partial, exit: 2},
		"required and deviated":    {records: allPassedAnd(record(extended, "", Deviated)), required: []catalogue.ID{extended}, verdict: Conformant, exit: 1},
		"required and not present": {records: []Record{record(extended, "", Passed)}, required: []catalogue.ID{core}, verdict: Partial, exit: 1},
	} {
		r := Report{Cluster: Cluster{OperatingSystems: []string{"linux"}}, Problems: test.problems}
		if test.windows {
			r.Cluster.OperatingSystems = append(r.Cluster.OperatingSystems, "windows")
		}
		r.Conclude(test.records, nil, test.required)
		if r.Verdict != test.verdict || r.ExitCode() != test.exit {
			t.Errorf("%s: got %s and %d, want %s and %d", name, r.Verdict, r.ExitCode(), test.verdict, test.exit)
		}
	}
}

func TestADeviationIsStaleOnlyIfAllItsCasesWereJudgedWithoutIt(t *testing.T) {
	deviation := Deviation{Requirement: string(extended), Match: "etcd"}
	stale := func(statuses ...Status) []Deviation {
		var records []Record
		for _, status := range statuses {
			entry := record(extended, "", status)
			if entry.Expected = []Deviation{deviation}; status == Deviated {
				entry.Deviations = entry.Expected
			}
			records = append(records, entry)
		}
		var r Report
		r.Conclude(records, nil, nil)
		return r.StaleDeviations
	}
	g := NewWithT(t)
	g.Expect(stale(Passed, Failed)).To(ConsistOf(deviation))
	g.Expect(stale(Passed, Deviated)).To(BeEmpty())
	g.Expect(stale(Passed, NotRun)).To(BeEmpty())
	g.Expect(stale(Error)).To(BeEmpty())
}

func TestJUnitKeepsHostileTextAsTextAndCountsNoDeviationAsPassed(t *testing.T) {
	g := NewWithT(t)
	hostile := record(core, "", Failed)
	hostile.Reason = "]]></failure><x>\x00\xff"
	var r Report
	r.Conclude([]Record{hostile, record(extended, "", Deviated)}, nil, nil)

	var written bytes.Buffer
	g.Expect(WriteJUnit(&written, &r)).To(Succeed())
	var read reporters.JUnitTestSuites
	g.Expect(xml.Unmarshal(written.Bytes(), &read)).To(Succeed())
	g.Expect(read.TestSuites[0].TestCases).To(HaveExactElements(
		HaveField("Skipped.Message", HavePrefix("deviation")), HaveField("Failure.Message", HavePrefix("]]></failure><x>"))))
}

func TestAFamilyWithNoCoreRequirementIsJudgedOnAllOfThem(t *testing.T) {
	family := []catalogue.Requirement{{ID: "new.one", Level: catalogue.Extended}, {ID: "new.two", Level: catalogue.Extended}}
	for statuses, want := range map[[2]Status]Verdict{
		{NotRun, NotRun}: Partial, {Passed, Skipped}: Partial, {Passed, Passed}: Conformant,
		{NotRun, Failed}: Nonconformant, {Passed, Deviated}: Nonconformant,
	} {
		r := Report{Results: []Result{{Requirement: "new.one", Status: statuses[0]}, {Requirement: "new.two", Status: statuses[1]}}}
		NewWithT(t).Expect(r.verdictOn(family)).To(Equal(want), "%v", statuses)
	}
}

func TestTheVerdictLineSaysWhichProgramsWereTheUsers(t *testing.T) {
	r := Report{Binaries: "builds", Programs: []Program{
		{Name: "etcd", Version: "v3.7.0", Origin: filepath.Join("builds", "etcd"), SHA256: "1"},
		{Name: "kubelet", Version: "v1.36.3", Origin: "built from k8s.io/kubernetes/cmd/kubelet", SHA256: "2"},
	}}
	NewWithT(t).Expect(r.Summary(".")).To(MatchRegexp(`Verdict: .*from builds: etcd v3.7.0; the suite's own: kubelet\)`))
}
