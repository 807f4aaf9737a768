package suite

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/build/release"
	"github.com/aftermath-e2e/aftermath/internal/harness"
	"github.com/aftermath-e2e/aftermath/internal/kube"
	"github.com/aftermath-e2e/aftermath/internal/redact"
	"github.com/aftermath-e2e/aftermath/internal/report"
	"github.com/aftermath-e2e/aftermath/internal/report/html"
)

func (r *run) programLedger() ledger[report.Program] {
	return ledger[report.Program]{filepath.Join(r.options.RunDir, "programs")}
}

func (r *run) recordProgram(built programs.Built) error {
	if r.options.RunDir == "" || r.gathered {
		return nil
	}
	return r.programLedger().put(built.Path,
		report.Program{Name: string(built.Name), Version: built.Version, Origin: built.Origin, SHA256: built.SHA256})
}

func (r *run) describeCluster(ctx context.Context) error {
	client, err := kube.NewClientset(r.cluster.GetRESTConfig(), r.plan.Config.Interval("default", "wait-answer").Timeout)
	if err != nil {
		return err
	}
	version, err := client.Discovery().ServerVersion()
	if err != nil {
		return fmt.Errorf("asking the cluster for its version: %w", err)
	}
	r.report.Cluster.Version = version.GitVersion

	const origin = "as the cluster reports it"
	r.report.Programs = []report.Program{{Name: string(programs.KubeAPIServer), Version: version.GitVersion, Origin: origin}}
	var systems []string
	_, err = kube.Each(ctx, client.CoreV1().Nodes().List, metav1.ListOptions{LabelSelector: r.cluster.NodeSelector()}, func(node *corev1.Node) {
		info := node.Status.NodeInfo
		runtime, runtimeVersion, _ := strings.Cut(info.ContainerRuntimeVersion, "://")
		systems = append(systems, info.OperatingSystem)
		r.report.Programs = append(r.report.Programs,
			report.Program{Name: string(programs.Kubelet), Version: info.KubeletVersion, Origin: origin},
			report.Program{Name: runtime, Version: runtimeVersion, Origin: origin})
	})
	if err != nil && r.options.Audit {
		r.warn("the report does not describe the nodes: " + err.Error())
		return nil
	}
	if err != nil {
		return fmt.Errorf("listing the cluster's nodes: %w", err)
	}
	slices.Sort(systems)
	r.report.Cluster.OperatingSystems = slices.Compact(systems)
	return nil
}

// gather reads the ledgers, before the run's folder goes.
func (r *run) gather() error {
	r.gathered = true
	used, err := r.programLedger().all()
	if err != nil {
		return err
	}
	// What the suite ran itself is known better than by what a node says of it.
	all := append(slices.DeleteFunc(r.report.Programs, func(reported report.Program) bool {
		return slices.ContainsFunc(used, func(own report.Program) bool { return own.Name == reported.Name && own.Version == reported.Version })
	}), used...)
	slices.SortFunc(all, func(a, b report.Program) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Version, b.Version))
	})
	r.report.Programs = slices.Compact(all)
	r.entries, err = r.specLedger().all()
	return err
}

func (r *run) conclude(outcome ginkgo.Report) {
	if outcome.SuiteConfig.DryRun { // as is the preview of every run
		return
	}
	problems := slices.Clone(outcome.SpecialSuiteFailureReasons)
	if r.misspelt != nil { // With no spec to run, there was no set-up to say so.
		problems = append(problems, redact.Text(r.misspelt.Error()))
	}
	for _, spec := range outcome.SpecReports {
		_, ours := r.caseOf(spec)
		if !ours && spec.LeafNodeType == types.NodeTypeIt && spec.NumAttempts > 0 {
			r.report.OtherSpecs = append(r.report.OtherSpecs, otherSpec(spec))
		}
		// A process that only waited for a failed set-up has no message, or a coloured one of Ginkgo's.
		if !ours && spec.Failed() && spec.Failure.Message != types.GinkgoErrors.SynchronizedBeforeSuiteFailedOnProc1().Error() {
			if problem := strings.TrimSpace(strings.Join([]string{spec.FullText(), spec.Failure.Message, spec.Failure.ForwardedPanic}, " ")); problem != "" {
				problems = append(problems, problem)
			}
		}
	}
	// Each parallel process gives its own.
	r.finish(slices.Compact(slices.Sorted(slices.Values(problems))))

	if r.report.ExitCode() != report.ExitPassed && outcome.SuiteSucceeded {
		ginkgo.Fail("the run did not pass; see the summary above")
	}
}

func otherSpec(spec ginkgo.SpecReport) report.OtherSpec {
	other := report.OtherSpec{Name: redact.Line(spec.FullText()), Status: report.Passed, Reason: redact.Text(spec.Failure.Message), Seconds: spec.RunTime.Seconds()}
	if spec.Failed() {
		other.Status = report.Failed
	} else if spec.State != types.SpecStatePassed {
		other.Status = report.Skipped
	}
	return other
}

func (r *run) finish(problems []string) {
	if r.finished = true; r.unclaimed != nil {
		r.options.Say("Error: %s", redact.Text(r.unclaimed.Error()))
		return
	}
	r.tearDown()
	r.report.Problems = append(problems, r.report.Problems...)
	records := r.records()
	for i, problem := range r.report.Problems {
		r.report.Problems[i] = redact.Text(problem)
	}
	var configured []report.Deviation
	for _, deviation := range r.plan.Config.Deviations {
		configured = append(configured, harness.Reported(deviation))
	}
	r.report.SuiteVersion, r.report.Seconds = release.Version(), time.Since(r.report.Started).Round(time.Millisecond).Seconds()
	r.report.Conclude(records, configured, r.plan.required)

	if err := WriteReports(r.plan.Artifacts, &r.report); err != nil {
		r.report.Problems = append(r.report.Problems, "writing the reports: "+err.Error())
	}
	r.options.Say("%s", strings.TrimRight(r.report.Summary(r.plan.Artifacts), "\n"))
}

// records has an entry for every case, so that what did not run shows. A Slow one
// counts only when it is asked for, and then stands in for the shorter case of
// the same requirement and subject.
func (r *run) records() []report.Record {
	var records []report.Record
	lost := 0
	for _, c := range r.specs.Cases() {
		ran := slices.IndexFunc(r.entries, func(entry specEntry) bool { return entry.Title == c.Title() })
		switch {
		case ran >= 0:
			records = append(records, r.entries[ran].Records...)
		case slices.ContainsFunc(r.selected, func(selected harness.Case) bool { return selected.Title() == c.Title() }):
			lost++
			records = append(records, r.specs.Unfinished(c, report.NotRun, "the run ended first"))
		case !c.Slow && !slices.ContainsFunc(r.selected, func(slow harness.Case) bool {
			return slow.Slow && slow.ID == c.ID && slow.Subject == c.Subject && slow.OS == c.OS
		}):
			records = append(records, r.specs.Unfinished(c, report.NotRun, "not selected"))
		}
	}
	if lost > 0 && len(r.report.Problems) == 0 {
		r.report.Problems = append(r.report.Problems, fmt.Sprintf("%d selected specs did not run", lost))
	}
	return records
}

// WriteReports writes report.json last and only if all else went well, because
// the exit code is read from it.
func WriteReports(dir string, r *report.Report) error {
	for _, format := range []struct {
		name  string
		write func(io.Writer, *report.Report) error
	}{{report.HTMLFile, html.Write}, {report.JUnitFile, report.WriteJUnit}, {report.JSONFile, report.WriteJSON}} {
		var content bytes.Buffer
		err := format.write(&content, r)
		if err := errors.Join(err, os.WriteFile(filepath.Join(dir, format.name), content.Bytes(), 0o644)); err != nil {
			return err
		}
	}
	return nil
}
