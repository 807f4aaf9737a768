package bootstrap

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
)

func namesOf(points []Point) string {
	var names []string
	for _, point := range points {
		names = append(names, point.Name())
	}
	return strings.Join(names, " ")
}

func TestTheSweepHasOnlyPointsThatCanBeHit(t *testing.T) {
	run := runOf("a x", "instant", "b", "a daemon")
	run.Stages[1].Instant, run.Stages[3].Children[0].Ended = true, 0
	want := "a/SIGTERM a/SIGKILL a/child-killed b/SIGTERM b/SIGKILL a#2/SIGTERM a#2/SIGKILL"
	if got := namesOf(Subject{}.Sweep(Baseline{Run: run})); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAFaultAimsAtTheLastStepAndFallsBack(t *testing.T) {
	var got []string
	for _, try := range sampleCrash("helper/SIGKILL").Point.Tries {
		got = append(got, fmt.Sprint(try.At, try.While != nil))
	}
	if want := []string{"{sleep 1} true", "{check 1} true", "{ctr 1} false", "{ 1} false"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAStepIsNamedAndFoundAlikeInEveryRun(t *testing.T) {
	steps := func(temporary ...string) []trace.Step {
		return []trace.Step{
			{Call: "create", Path: "/app/" + temporary[0], Ordinal: 1, At: 1}, {Call: "start", Path: "cat", Ordinal: 1, At: 2},
			{Call: "create", Path: "/app/" + temporary[1], Ordinal: 1, At: 3}, {Call: "rename", Path: "/app/key", Ordinal: 1, At: 4},
		}
	}
	b := Baseline{Run: trace.Record{Steps: steps("key.aB3", "key.Zz9")}, OtherSteps: steps("key.q7Q", "key.m2M")}
	b.Run.Steps = append(b.Run.Steps, trace.Step{Call: "write", Path: "/app/key", Ordinal: 1, At: 5}) // The other run did not make it.
	points := Subject{}.afterSteps(b, trace.Kill, "SIGKILL")
	want := "start/SIGKILL after create /app/key.* start/SIGKILL after create /app/key.* #2 start/SIGKILL after rename /app/key"
	if got := namesOf(points); got != want {
		t.Fatalf("got %s, want %s", got, want)
	}
	if aim := points[1].Tries[0].After; aim.Ordinal != 2 || !regexp.MustCompile(aim.Path).MatchString("/app/key.x0X") {
		t.Errorf("it aims at %+v", aim)
	}
}

func TestAnUnknownPointIsAnErrorThatListsTheKnown(t *testing.T) {
	subject := sampleSubject
	subject.Points = []string{"serve/child-killed"}
	if _, err := subject.DefaultPoints(subject.Sweep(sampleBaseline()), false); err == nil || !strings.Contains(err.Error(), `"serve/SIGKILL"`) {
		t.Errorf("got %v", err)
	}
}

func TestAnyRunGivesBoundedPointsThatCanBeNamed(t *testing.T) {
	checkProperty(t, func(t *rapid.T) {
		b := Baseline{Run: runOf(rapid.SliceOfN(rapid.StringMatching(`[a-c/]{1,2}( [xy]){0,3}`), 1, 40).Draw(t, "stages")...)}
		subject := Subject{Bootstrap: config.Bootstrap{MaxPoints: 7}}
		all := subject.Sweep(b)
		if chosen, err := subject.DefaultPoints(all, false); err != nil || len(chosen) != min(len(all), 7) {
			t.Fatalf("got %s, %v", namesOf(chosen), err)
		}
		for _, point := range all {
			_, malformed := IsPowerCut(point.Name())
			if named, err := sweep.Named(all, point.Name()); err != nil || len(named) != 1 || malformed != nil {
				t.Fatalf("%s names %s, %v", point.Name(), namesOf(named), err)
			}
		}
	})
}

func TestAPointsNameTellsItsFault(t *testing.T) {
	for name, want := range map[string]bool{"a/b/SIGKILL": false, "a/SIGKILL after mkdir /x": false, "a/power-cut after success": true, "a/power-cut-keeping-names after write /x #2": true} {
		if got, err := IsPowerCut(name); err != nil || got != want {
			t.Errorf("%s: got %t, %v", name, got, err)
		}
	}
	for _, name := range []string{"/SIGTERM", "a/kill", "a/SIGKILL mkdir"} {
		if _, err := IsPowerCut(name); err == nil {
			t.Errorf("%s is taken for a point", name)
		}
	}
}

func TestCheckNamesEachMistake(t *testing.T) {
	err := Check(&config.Config{Bootstraps: []config.Bootstrap{{Builtin: "kubadm"}, {Points: []string{"etcd/SIGKILL", "etcd/kill"}}}})
	for _, want := range []string{`bootstraps[0].builtin: there is no built-in bootstrap "kubadm"`, "bootstraps[1].points[1]"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAConfigThatListsOnlySignalsGetsFewPowerCuts(t *testing.T) {
	b, subject := sampleBaseline(), Subject{Bootstrap: config.Bootstrap{Points: []string{"key/SIGKILL"}}}
	b.Run.Steps = []trace.Step{{Stage: "key", Call: "create", Path: "/key", Ordinal: 1}}
	b.OtherSteps = b.Run.Steps
	points, err := subject.DefaultPoints(subject.PowerCuts(b), true)
	if want := "serve/power-cut-keeping-names after success serve/power-cut after success"; err != nil || namesOf(points) != want {
		t.Errorf("got %s, %v", namesOf(points), err)
	}
}

func TestPowerCutsThatLeaveTheSameAreTriedOnlyByName(t *testing.T) {
	steps := []trace.Step{
		{Call: "create", Path: "/a"}, {Call: "write", Path: "/a"}, {Call: "rename", Path: "/b", Syncs: 1}, {Call: "create", Path: "/c", Syncs: 1},
		{Call: "write", Path: "/c", Syncs: 2}, {Call: "connect", Path: "/s", Syncs: 2}, {Call: "mkdir", Path: "/d", Syncs: 2}, {Call: "mkdir", Path: "/e", Syncs: 2},
	}
	for i := range steps {
		steps[i].Ordinal, steps[i].At = 1, time.Duration(i+1)
	}
	runner, b := Runner{CutsPower: true}, Baseline{Run: trace.Record{Steps: steps}, OtherSteps: steps}
	points, total, err := runner.ChoosePoints(b, true, "")
	if err != nil || total != len(points) {
		t.Fatal(total, err)
	}
	got := map[string]string{}
	for _, point := range points {
		got[point.Fault] += point.Step + ", "
	}
	want := map[string]string{
		sweep.PowerCut:             "create /a, rename /b, write /c, connect /s, mkdir /d, success, ",
		sweep.PowerCutKeepingNames: "create /a, rename /b, create /c, write /c, connect /s, mkdir /d, mkdir /e, success, ",
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	runner.Points = []string{"start/power-cut after write /a"}
	if points, _, err := runner.ChoosePoints(b, false, ""); err != nil || namesOf(points) != runner.Points[0] {
		t.Errorf("by name: got %s, %v", namesOf(points), err)
	}
}
