package html

import (
	"strings"
	"time"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/catalogue"
	"github.com/aftermath-e2e/aftermath/internal/report"
)

// Every report in this file is made up.

var subjects = map[catalogue.Family]string{
	"process-leak": "envtest", "node-rotation": "node-reaper", "bootstrap-retry": "reference",
	"subpath-cleanup": "kubelet", "kcp-adoption": "kubeadm-control-plane", "orphans": "cluster",
}

func result(id catalogue.ID, subject, name string, status report.Status) report.Result {
	requirement, _ := catalogue.Find(id)
	return report.Result{
		Requirement: id, Level: requirement.Level, Subject: subject, BuiltIn: subject != "mine", Case: name, Status: status, Seconds: 10,
		Rerun: "make e2e GINKGO_FOCUS='" + string(id) + "'",
		Timeline: []report.Event{
			{Seconds: 0, Kind: report.Step, Text: "starting the subject"},
			{Seconds: 2, Kind: report.Fault, Text: "removing the default route"},
			{Seconds: 3, Kind: report.Step, Text: "waiting for the subject to end"},
			{Seconds: 4, Kind: report.Appeared, Text: "file /tmp/certs (folder)", Item: "certs"},
			{Seconds: 6.5, Kind: report.Went, Text: "file /tmp/certs (folder)", Item: "certs"},
		},
	}
}

func sweepPoint(id catalogue.ID, stage string, order int, fault string, status report.Status) report.Result {
	r := result(id, "mine", stage+"/"+fault, status)
	r.Point = &report.Point{Stage: stage, Order: order, Fault: fault}
	return r
}

// run passes every requirement once, and has the extra results too.
func run(extra ...report.Result) *report.Report {
	r := &report.Report{
		Provider: "embedded", SuiteVersion: "v0.0.0", Started: time.Date(2026, 1, 2, 3, 4, 0, 0, time.UTC), Seconds: 245,
		Cluster:  report.Cluster{Version: "v1.36.3", OperatingSystems: []string{"linux"}},
		Programs: []report.Program{{Name: "kubelet", Version: "v1.36.3", Origin: "k8s.io/kubernetes", SHA256: strings.Repeat("0f", 32)}},
	}
	var records []report.Record
	for _, requirement := range catalogue.All() {
		records = append(records, report.Record{Result: result(requirement.ID, subjects[requirement.Family], "", report.Passed)})
	}
	for _, e := range extra {
		records = append(records, report.Record{Result: e})
	}
	r.Conclude(records, nil, nil)
	return r
}

func failingRun() *report.Report {
	leak := result("leak.failed-start", "mine", "no-default-route", report.Failed)
	leak.Reason, leak.Evidence = "after the launcher exited, scratch-2 still has", []string{"leak.failed-start/mine/launcher #1.log"}
	leak.Residue = []report.Finding{
		{Item: residue.Item{Kind: residue.Process, Description: "etcd (pid 74) --data-dir=/tmp/etcd", Remedy: "kill 74"}},
		{Item: residue.Item{Kind: residue.Socket, Description: "tcp 127.0.0.1:40557, held by pid 74"}},
	}
	leak.Timeline = append(leak.Timeline, report.Event{Seconds: 7, Kind: report.Appeared, Text: "process etcd (pid 74)", Item: "74"})

	expected := result("leak.parent-killed", "mine", "", report.Deviated)
	expected.Reason, expected.Residue = leak.Reason, []report.Finding{{Item: leak.Residue[0].Item, Excused: true}}
	expected.Deviations = []report.Deviation{{Match: "etcd", Reason: "children get no parent-death signal", Link: "https://example.com/1"}}

	unjudged := result("orphans.none", "cluster", "worker-2", report.Error)
	unjudged.Reason = "opening node worker-2: it is not Ready"

	results := []report.Result{leak, expected, unjudged, sweepPoint("bootstrap.quiet-retry", "etcd", 1, "kill", report.Failed)}
	for order, stage := range []string{"signer", "etcd", "apiserver"} {
		for _, fault := range []string{"term", "kill", "child"}[:3-order/2] {
			results = append(results, sweepPoint("bootstrap.converges", stage, order, fault, report.Passed))
		}
	}
	return run(results...)
}

// hostileRun has the text wherever a subject or a config could put some.
func hostileRun(text string) *report.Report {
	item := residue.Item{Kind: residue.Kind(text), ID: text, Description: text, Remedy: text}
	deviation := report.Deviation{Requirement: text, Subject: text, Case: text, Match: text, Reason: text, Link: text}
	r := run(report.Result{
		Requirement: "bootstrap.converges", Level: catalogue.Core, Status: report.Failed,
		Subject: text, SubjectVersion: text, Case: text, OS: text, Reason: text, Rerun: text, Evidence: []string{text},
		Point:   &report.Point{Stage: text, Fault: text},
		Residue: []report.Finding{{Item: item}}, Tolerated: []report.Tolerated{{Item: item, Reason: text}}, Deviations: []report.Deviation{deviation},
		Timeline: []report.Event{{Kind: report.Fault, Text: text}, {Kind: report.Appeared, Text: text, Item: text}},
	})
	r.Provider, r.SuiteVersion, r.KnownBad, r.Cluster = text, text, text, report.Cluster{Version: text, OperatingSystems: []string{text}}
	r.Problems, r.Unmet, r.StaleDeviations = []string{text}, []string{text}, []report.Deviation{deviation}
	r.Programs = []report.Program{{Name: text, Version: text, Origin: text, SHA256: text}}
	earlier := run(report.Result{Requirement: catalogue.ID(text), Subject: text, Case: text, Status: report.Passed})
	earlier.Provider, earlier.SuiteVersion, earlier.Cluster = text, text, r.Cluster
	r.Baseline = report.Compare(text, earlier, r)
	return r
}

const hostileText = `javascript:document.title='hit'//"'></title></script></style><img src=x onerror="document.title='hit'"><script>document.title='hit'</script>` +
	"{{.}}\x00\x1b[31m\xff\xfe\u202e"
