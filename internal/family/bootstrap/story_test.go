package bootstrap

import (
	"testing"
	"time"

	"github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/internal/harness"
	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
	"github.com/aftermath-e2e/aftermath/internal/report"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
)

func TestACrashsStoryLaysItsRunsEndToEnd(t *testing.T) {
	stages := []trace.Stage{{Name: "etcd", Began: time.Second}}
	crash := Crash{
		Point:    Point{Point: sweep.Point{Point: report.Point{Stage: "etcd", Fault: "SIGKILL"}}},
		Run:      trace.Record{Stages: stages, Landing: &trace.Landing{At: 2 * time.Second, Where: "early"}, Took: 3 * time.Second},
		Recovery: &Recovery{Run: trace.Record{Took: 4 * time.Second}},
		Retry:    trace.Record{Stages: stages, Took: 5 * time.Second},
	}
	gomega.NewWithT(t).Expect(crash.Story()).To(gomega.Equal(harness.Story{Seconds: 12, Events: []report.Event{
		{Seconds: 1, Kind: report.Step, Text: "first run: etcd"},
		{Seconds: 2, Kind: report.Fault, Text: "etcd/SIGKILL landed early"},
		{Seconds: 3, Kind: report.Step, Text: "recovery"},
		{Seconds: 8, Kind: report.Step, Text: "retry: etcd"},
	}}))
}
