package bootstrap

import (
	"flag"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
)

// A made-up run: stages of a second each, with a helper from the second to the fourth.
var sampleSubject = Subject{Bootstrap: config.Bootstrap{
	Helper: &config.Helper{Process: config.MustPattern("signer"), NotAfterStage: "sign"},
}}

func at(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

func sighting(command string, began, ended float64) trace.Sighting {
	return trace.Sighting{PID: 7, Args: strings.Fields(command), Began: at(began), Ended: at(ended)}
}

// runOf takes stages as "NAME CHILD...".
func runOf(stages ...string) trace.Record {
	run := trace.Record{Took: at(float64(len(stages)))}
	for i, words := range stages {
		fields := strings.Fields(words)
		stage := trace.Stage{Name: fields[0], Began: at(float64(i)), Lines: 1}
		counts := map[string]int{}
		for j, program := range fields[1:] {
			counts[program]++
			began := stage.Began + at(0.1*float64(j+1))
			stage.Children = append(stage.Children, trace.Start{
				Moment: trace.Moment{Program: program, Count: counts[program]}, Args: []string{program}, Began: began, Ended: began + at(0.05),
			})
		}
		run.Stages = append(run.Stages, stage)
	}
	return run
}

func sampleBaseline() Baseline {
	run := runOf("key gen mv", "helper ctr check sleep check", "sign request", "remove ctr", "serve")
	run.Sightings = []trace.Sighting{
		sighting("ctr run signer", 1.1, 1.15), sighting("shim -id signer", 1.11, 3.3), sighting("/signer serve", 1.12, 3.12),
		sighting("./signer request", 2.1, 2.15),
	}
	run.KeepAfter = trace.Digests{"/key": "1"}
	for i := range run.Stages[1:] {
		run.Stages[1+i].Keep = run.KeepAfter
	}
	return Baseline{Run: run, Helper: identifyHelper(sampleSubject.Helper.Process.Regexp, run)}
}

// sampleCrash is a crash from which the retry recovers.
func sampleCrash(name string) Crash {
	b := sampleBaseline()
	points, err := sweep.Named(sampleSubject.Sweep(b), name)
	if err != nil {
		panic(err)
	}
	c := Crash{Point: points[0], Run: b.Run, Retry: b.Run}
	c.Run.Landing = &trace.Landing{At: at(float64(c.Point.Order))}
	c.Run.Exit.Code, c.Run.Stages, c.Retry.Sightings = 1, b.Run.Stages[:c.Point.Order+1], nil
	c.Run.Sightings = slices.DeleteFunc(slices.Clone(b.Run.Sightings), func(s trace.Sighting) bool { return s.Began > at(float64(c.Point.Order+1)) })
	return c
}

func checkProperty(t *testing.T, holds func(*rapid.T)) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, holds)
}
