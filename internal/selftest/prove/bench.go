package prove

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"golang.org/x/tools/benchmark/parse"

	"github.com/aftermath-e2e/aftermath/internal/provider/embedded/supervisor"
	"github.com/aftermath-e2e/aftermath/internal/run/suite"
	"github.com/aftermath-e2e/aftermath/internal/selftest/knownbad"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
)

type figures map[string]float64

type benchFile struct {
	FormatVersion int     `json:"formatVersion"`
	Figures       figures `json:"figures"`
}

var targets = []struct {
	name   string
	atMost float64
}{
	{"clusterReadyRatio", 0.33},
	{"clusterMemoryRatio", 0.9},
	{"suiteSeconds", 300},
	{"focusSeconds", 15},
	{"focusSecondsAfterUp", 8},
	{"chartSeconds", 30},
	{"snapshotMillis", 100},
	{"snapshotGrowth", 12},
	{"allKindsMillis", 300},
	{"allKindsGrowth", 12},
	{"traceStepsRatio", 10},
	{"traceFilesRatio", 10},
	{"sweepSecondsPerPoint", 0.5},
	{"orphansGrowth", 12},
	{"orphansMiB", 1024},
}

// Bench measures the suite against its targets, each figure as the median of
// samples. It runs in a checkout, beside the built binary and a Docker engine.
func (p Prover) Bench(ctx context.Context, binary string, samples int) error {
	if os.Geteuid() != 0 {
		return errors.New("only root can read the memory of the clusters' processes; run it as root")
	}
	if live := supervisor.Dirs(); len(live) > 0 {
		return fmt.Errorf("the cluster in %s would be measured too; let its run end, or remove it with \"aftermath down\"", live[0])
	}
	p.Settings = suite.Settings{Artifacts: p.Settings.Artifacts, ConfigFile: "config/embedded.yaml"}
	b := bench{Prover: p, binary: binary, samples: samples, figures: figures{}}
	var failures []error
	for _, measure := range []func(context.Context) error{b.snapshots, b.allKinds, b.tracing, b.sweeping, b.orphans, b.focusedRuns, b.chart, b.clusters, b.wholeSuite} {
		failures = append(failures, measure(ctx))
	}

	table := tabwriter.NewWriter(p.Out, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "\nFIGURE\tMEASURED\tAT MOST\tMET")
	allMet := true
	for _, target := range targets {
		value, measured := b.figures[target.name]
		if !measured {
			value = math.NaN()
		}
		met := value > 0 && value <= target.atMost
		allMet = allMet && met
		_, _ = fmt.Fprintf(table, "%s\t%.3g\t%g\t%t\n", target.name, value, target.atMost, met)
	}
	_ = table.Flush()
	if !allMet {
		failures = append(failures, ErrNotShown)
	}
	return errors.Join(append(failures, writeJSON(p.Settings.Artifacts, "bench.json", benchFile{FormatVersion: 1, Figures: b.figures}))...)
}

type bench struct {
	Prover
	binary  string
	samples int
	figures figures
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func (b bench) snapshots(ctx context.Context) error {
	small, large, err := b.goBenchmark(ctx, "./e2e/residue", "BenchmarkSnapshot")
	if err == nil {
		b.figures["snapshotMillis"], b.figures["snapshotGrowth"] = small.NsPerOp/1e6, large.NsPerOp/small.NsPerOp
	}
	return err
}

func (b bench) orphans(ctx context.Context) error {
	small, large, err := b.goBenchmark(ctx, "./internal/family/orphans", "BenchmarkJudge")
	if err == nil {
		b.figures["orphansGrowth"], b.figures["orphansMiB"] = large.NsPerOp/small.NsPerOp, float64(large.AllocedBytesPerOp)/(1<<20)
	}
	return err
}

// goBenchmark returns the median runs of a benchmark's sizes x1 and x10.
func (b bench) goBenchmark(ctx context.Context, pkg, name string) (small, large *parse.Benchmark, err error) {
	runs, err := b.medianRuns(ctx, pkg, name, "x1", "x10")
	return runs["x1"], runs["x10"], err
}

// medianRuns returns the median run of each of a benchmark's cases.
func (b bench) medianRuns(ctx context.Context, pkg, name string, cases ...string) (map[string]*parse.Benchmark, error) {
	_, _ = fmt.Fprintln(b.Out, "Measuring", name)
	command := exec.CommandContext(ctx, "go", "test", "-vet=off", "-run=^$", "-bench=^"+name+"$", "-benchmem", fmt.Sprint("-count=", max(b.samples, 3)), pkg)
	command.Env = append(command.Environ(), "AFTERMATH_INTEGRATION=1")
	output, err := command.CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", name, err, output)
	}
	set, err := parse.ParseSet(strings.NewReader(string(output)))
	medians := map[string]*parse.Benchmark{}
	for title, runs := range set {
		slices.SortFunc(runs, func(a, b *parse.Benchmark) int { return int(a.NsPerOp - b.NsPerOp) })
		title, _, _ = strings.Cut(filepath.Base(title), "-")
		medians[title] = runs[len(runs)/2]
	}
	for _, wanted := range cases {
		if err == nil && medians[wanted] == nil {
			err = fmt.Errorf("%s gave no figures for %s:\n%s", name, wanted, output)
		}
	}
	return medians, err
}

func (b bench) focusedRuns(ctx context.Context) (err error) {
	focus := []string{"--focus", "subpath.node-clean"}
	if err := b.timeRuns(ctx, "warm-up", 1, focus); err != nil {
		return err
	}
	delete(b.figures, "warm-up")
	if err := b.timeRuns(ctx, "focusSeconds", b.samples, focus); err != nil {
		return err
	}
	if err := suite.Up(ctx, b.Settings, "", io.Discard); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, suite.Down(context.WithoutCancel(ctx), b.Settings, io.Discard)) }()
	return b.timeRuns(ctx, "focusSecondsAfterUp", b.samples, focus)
}

// chart needs helm on PATH.
func (b bench) chart(ctx context.Context) error {
	args := []string{"--config", "examples/chart/aftermath.yaml", "--focus", "addon.uninstall-is-clean"}
	if err := b.timeRuns(ctx, "warm-up", 1, args); err != nil {
		return err
	}
	delete(b.figures, "warm-up")
	return b.timeRuns(ctx, "chartSeconds", b.samples, args)
}

func (b bench) wholeSuite(ctx context.Context) error {
	return b.timeRuns(ctx, "suiteSeconds", b.samples, []string{"--require", "core"})
}

// timeRuns times the binary as a user starts it. A run that fails gives no figure.
func (b bench) timeRuns(ctx context.Context, figure string, samples int, args []string) error {
	_, _ = fmt.Fprintln(b.Out, "Measuring", figure)
	var seconds []float64
	for range samples {
		artifacts := filepath.Join(b.Settings.Artifacts, "bench", figure)
		run := exec.CommandContext(ctx, b.binary, append([]string{"run", "--artifacts", artifacts}, args...)...)
		// The figures are those of the default run, whatever the caller's shell has set.
		run.Env = append(run.Environ(), "E2E_CONF_FILE=", "USE_EXISTING_CLUSTER=", "SKIP_RESOURCE_CLEANUP=", sweep.PointVariable+"=", knownbad.Variable+"=")
		started := time.Now()
		if err := run.Run(); err != nil {
			return fmt.Errorf("the run for %s did not pass: %w; see %s", figure, err, artifacts)
		}
		seconds = append(seconds, time.Since(started).Seconds())
	}
	b.figures[figure] = median(seconds)
	return nil
}
