package bootstrap

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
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

func TestEveryFaultIsTriedWhileTheHelperRuns(t *testing.T) {
	points, _ := sampleSubject.DefaultPoints(sampleBaseline())
	want := "key/SIGKILL helper/SIGKILL sign/SIGTERM sign/SIGKILL sign/child-killed remove/SIGKILL serve/SIGKILL"
	if got := namesOf(points); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAnUnknownPointIsAnErrorThatListsTheKnown(t *testing.T) {
	subject := sampleSubject
	subject.Points = []string{"serve/child-killed"}
	if _, err := subject.DefaultPoints(sampleBaseline()); err == nil || !strings.Contains(err.Error(), `"serve/SIGKILL"`) {
		t.Errorf("got %v", err)
	}
}

func TestAnyRunGivesFewDefaultPointsPointsThatCanBeNamed(t *testing.T) {
	checkProperty(t, func(t *rapid.T) {
		b := Baseline{Run: runOf(rapid.SliceOfN(rapid.StringMatching(`[a-c/]{1,2}( [xy]){0,3}`), 1, 40).Draw(t, "stages")...)}
		all := Subject{}.Sweep(b)
		telling, err := Subject{}.DefaultPoints(b)
		if err != nil || len(telling) < 2 || len(telling) > spreadKills+len(faultKinds) {
			t.Fatalf("got %s, %v", namesOf(telling), err)
		}
		if last := telling[len(telling)-1]; last.Order != len(b.Run.Stages)-1 {
			t.Fatalf("the last stage is not among %s", namesOf(telling))
		}
		for _, point := range all {
			if named, err := Named(all, point.Name()); err != nil || len(named) != 1 || checkPointName(point.Name()) != nil {
				t.Fatalf("%s names %s, %v", point.Name(), namesOf(named), err)
			}
		}
	})
}

func FuzzPointName(f *testing.F) {
	f.Add("a/b/SIGKILL")
	f.Add("/SIGTERM")
	f.Fuzz(func(t *testing.T, name string) {
		want := slices.ContainsFunc(faultKinds, func(kind trace.FaultKind) bool {
			stage, found := strings.CutSuffix(name, "/"+string(kind))
			return found && stage != ""
		})
		if err := checkPointName(name); (err == nil) != want {
			t.Errorf("got %v", err)
		}
	})
}

func TestCheckNamesEachMistake(t *testing.T) {
	t.Setenv(PointVariable, "etcd")
	if err := CheckPointVariable(); err == nil || !strings.HasPrefix(err.Error(), PointVariable) {
		t.Errorf("a point with no fault gave %v", err)
	}
	err := Check(&config.Config{Bootstraps: []config.Bootstrap{{Builtin: "kubadm"}, {Points: []string{"etcd/SIGKILL", "etcd/kill"}}}})
	for _, want := range []string{`bootstraps[0].builtin: there is no built-in bootstrap "kubadm"`, "bootstraps[1].points[1]"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
