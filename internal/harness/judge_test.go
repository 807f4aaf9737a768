package harness

import (
	"context"
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/onsi/ginkgo/v2/types"
	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/report"
)

var (
	etcd     = []residue.Item{{Kind: residue.Process, Description: "etcd"}}
	interval = config.Interval{Timeout: 30 * time.Second, Poll: time.Second}
)

func outcome(s *Suite, body func(*Trial)) report.Result {
	trial := s.newTrial(Case{ID: "leak.clean-stop", Subject: "mine", Name: "plain"})
	trial.attempt(func() { body(trial) })
	trial.conclude()
	return trial.record().Result
}

func plainSuite() *Suite { return &Suite{Config: config.Default()} }

// dirtyDuring finds etcd between two moments, counted from now.
func dirtyDuring(from, until time.Duration) Look {
	started := time.Now()
	return func(context.Context) ([]residue.Item, error) {
		if age := time.Since(started); from <= age && age < until {
			return etcd, nil
		}
		return nil, nil
	}
}

func TestJudgingOverTime(t *testing.T) {
	for name, test := range map[string]struct {
		from, until, hold time.Duration
		final             bool
		status            report.Status
		seconds           float64
	}{
		"passes as soon as it is clean":  {until: 3 * time.Second, status: report.Passed, seconds: 3},
		"takes a last look at the limit": {until: 30 * time.Second, status: report.Passed, seconds: 30},
		"fails when the time is up":      {until: time.Hour, status: report.Failed, seconds: 30},
		"fails at once on a final look":  {until: time.Hour, final: true, status: report.Failed},
		"watches for the whole hold":     {hold: 5 * time.Second, status: report.Passed, seconds: 5},
		"fails on a relapse in the hold": {from: 2 * time.Second, until: 3 * time.Second, hold: 5 * time.Second, status: report.Failed, seconds: 2},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				look := dirtyDuring(test.from, test.until)
				if test.final {
					look = Final(look)
				}
				result := outcome(plainSuite(), func(trial *Trial) {
					trial.Judge(t.Context(), Judgement{Look: look, Within: interval, Hold: test.hold})
				})
				NewWithT(t).Expect(result).To(And(HaveField("Status", test.status), HaveField("Seconds", test.seconds)))
			})
		})
	}
}

func TestExcusedResidueDoesNotCutAHoldShort(t *testing.T) {
	suite := plainSuite()
	suite.Config.Deviations = []config.Deviation{{Requirement: "leak.clean-stop", Match: config.MustPattern("etcd")}}
	for keyAfter, want := range map[time.Duration]report.Status{4 * time.Second: report.Failed, time.Hour: report.Deviated} {
		synctest.Test(t, func(t *testing.T) {
			started, excused := time.Now(), dirtyDuring(time.Second, 2*time.Second)
			look := func(ctx context.Context) ([]residue.Item, error) {
				if time.Since(started) >= keyAfter {
					return []residue.Item{{Kind: residue.File, Description: "/tmp/key"}}, nil
				}
				return excused(ctx)
			}
			result := outcome(suite, func(trial *Trial) {
				trial.Judge(t.Context(), Judgement{Look: look, Within: interval, Hold: 5 * time.Second})
			})
			NewWithT(t).Expect(result.Status).To(Equal(want))
		})
	}
}

func TestOnlyJudgingPassesOrBlames(t *testing.T) {
	broken := func(context.Context) ([]residue.Item, error) { return nil, errors.New("the probe died") }
	for name, test := range map[string]struct {
		body func(*Trial)
		want report.Status
	}{
		"judging nothing":      {func(*Trial) {}, report.Error},
		"a look that fails":    {func(t *Trial) { t.Judge(context.Background(), Judgement{Look: broken}) }, report.Error},
		"a final look too":     {func(t *Trial) { t.Judge(context.Background(), Judgement{Look: Final(broken)}) }, report.Error},
		"a missing capability": {func(t *Trial) { t.Must(&proxy.Unsupported{}, "asking") }, report.Skipped},
		"a skip after a pass":  {func(t *Trial) { t.JudgeItems("", nil); t.Skip("no node") }, report.Skipped},
		"an error after it":    {func(t *Trial) { t.JudgeItems("", nil); t.Must(os.ErrClosed, "going on") }, report.Error},
	} {
		NewWithT(t).Expect(outcome(plainSuite(), test.body).Status).To(Equal(test.want), name)
	}
}

func TestAGinkgoFailureAfterAPassIsAnError(t *testing.T) {
	trial := plainSuite().newTrial(Case{ID: "leak.clean-stop"})
	trial.JudgeItems("", nil)
	trial.conclude()
	records := trial.records(types.SpecReport{State: types.SpecStateFailed, Failure: types.Failure{Message: "cleanup broke"}})
	NewWithT(t).Expect(records).To(ConsistOf(And(HaveField("Status", report.Error), HaveField("Reason", "cleanup broke"))))
}

func TestAVariantThatFailsDoesNotStopTheNext(t *testing.T) {
	RegisterTestingT(t)
	trial := plainSuite().newTrial(Case{ID: "leak.clean-stop"})
	trial.Variant(t.Context(), "leaky", func(_ context.Context, t *Trial) { t.JudgeItems("", etcd) })
	trial.Variant(t.Context(), "no premise", func(context.Context, *Trial) { Expect(1).To(BeZero()) })
	trial.Variant(t.Context(), "clean", func(_ context.Context, t *Trial) { t.JudgeItems("", nil) })
	trial.conclude()
	Expect(trial.records(types.SpecReport{State: types.SpecStateFailed})).To(HaveExactElements(
		HaveField("Status", report.Failed), HaveField("Status", report.Error), HaveField("Status", report.Passed)))
}

func TestADeviationExcusesOnlyWhatItMatches(t *testing.T) {
	NewWithT(t).Expect(flag.Set("rapid.seed", "1")).To(Succeed())
	names := rapid.SampledFrom([]string{"etcd", "apiserver", "log"})
	rapid.Check(t, func(t *rapid.T) {
		left, excused, tolerated := rapid.SliceOf(names).Draw(t, "left"), names.Draw(t, "excused"), names.Draw(t, "tolerated")
		subject := rapid.SampledFrom([]string{"", "mine", "other"}).Draw(t, "subject")
		s := plainSuite()
		s.NoDeviations = rapid.Bool().Draw(t, "deviations off")
		s.Config.Deviations = []config.Deviation{{Requirement: "leak.clean-stop", Subject: subject, Match: config.MustPattern(excused)}}

		var items []residue.Item
		for _, name := range left {
			items = append(items, residue.Item{Kind: residue.Process, Description: name})
		}
		rule := residue.Rule{Kind: residue.Process, Match: config.MustPattern(tolerated).Regexp}
		got := outcome(s, func(trial *Trial) { trial.JudgeItems("", items, rule) }).Status

		want := report.Failed
		left = slices.DeleteFunc(left, func(name string) bool { return name == tolerated })
		if len(left) == 0 {
			want = report.Passed
		} else if !s.NoDeviations && subject != "other" && !slices.ContainsFunc(left, func(name string) bool { return name != excused }) {
			want = report.Deviated
		}
		if got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}

func TestEvidenceIsBoundedRedactedAndStaysInItsFolder(t *testing.T) {
	g := NewWithT(t)
	s := plainSuite()
	s.Artifacts = t.TempDir()
	result := outcome(s, func(trial *Trial) {
		trial.Save("../../../../out.log", []byte("password: hunter2\n"+strings.Repeat("\n", maxEvidence)))
	})
	g.Expect(result.Evidence).To(ConsistOf(HavePrefix("leak.clean-stop/mine/plain/")))
	content, err := os.ReadFile(filepath.Join(s.Artifacts, result.Evidence[0]))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(string(content[:30])).NotTo(ContainSubstring("hunter2"))
	g.Expect(strings.Contains(string(content), "bytes left out")).To(BeTrue())
}

func TestSharedComputesOnceAndSharesAnError(t *testing.T) {
	s, calls := plainSuite(), 0
	s.RunDir = t.TempDir()
	for range 2 {
		_, err := Shared(t.Context(), s.newTrial(Case{}), "scenario", func() (int, error) { calls++; return 0, errors.New("it broke") })
		NewWithT(t).Expect(err).To(MatchError("it broke"))
	}
	NewWithT(t).Expect(calls).To(Equal(1))
}

func TestASharedScenarioIsOnTheTimelineOfEveryTrialThatJudgesIt(t *testing.T) {
	s := plainSuite()
	s.RunDir = t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		for range 2 {
			result := outcome(s, func(trial *Trial) {
				_, err := Shared(t.Context(), trial, "scenario", func() (int, error) {
					time.Sleep(time.Second)
					trial.note(report.Fault, "hit", "")
					time.Sleep(2 * time.Second)
					return 0, nil
				})
				trial.Must(err, "sharing")
				trial.JudgeItems("", etcd)
			})
			NewWithT(t).Expect(result.Timeline).To(HaveExactElements(
				report.Event{Seconds: 1, Kind: report.Fault, Text: "hit"}, HaveField("Seconds", 3.0)))
		}
	})
}

func TestAFolderThatIsToleratedWithItsFileIsReported(t *testing.T) {
	folder := residue.Item{Kind: residue.File, ID: "/var/log/mine", Description: "/var/log/mine (folder)", Mode: fs.ModeDir}
	file := residue.Item{Kind: residue.File, ID: "/var/log/mine/a.log", Description: "/var/log/mine/a.log (3 bytes)"}
	rule := residue.Rule{Kind: residue.File, Match: config.MustPattern(`\.log$`).Regexp, Reason: "logs are kept"}
	result := outcome(plainSuite(), func(trial *Trial) { trial.JudgeItems("", []residue.Item{folder, file}, rule) })
	g := NewWithT(t)
	g.Expect(result.Status).To(Equal(report.Passed))
	g.Expect(result.Tolerated).To(HaveExactElements(HaveField("Item", folder), Equal(report.Tolerated{Item: file, Reason: rule.Reason})))
}
