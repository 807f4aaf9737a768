// Package harness turns a requirement and a subject into a Ginkgo spec, and
// what the spec sees into a result. It alone decides who is blamed.
package harness

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/onsi/ginkgo/v2"
	"k8s.io/kubernetes/test/e2e/framework"
	admission "k8s.io/pod-security-admission/api"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/data"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/catalogue"
	"github.com/aftermath-e2e/aftermath/internal/kube/trialcluster"
	"github.com/aftermath-e2e/aftermath/internal/redact"
	"github.com/aftermath-e2e/aftermath/internal/report"
)

// Suite is what the specs of one process share. Config and BorrowedCluster are
// needed to declare them; the rest must be set before the first one runs.
type Suite struct {
	Config *config.Config
	// BorrowedCluster means that the cluster's nodes and controllers are the user's.
	BorrowedCluster bool
	// ListOnly collects the cases, and declares nothing to Ginkgo.
	ListOnly bool

	Programs *programs.Store
	// Cluster is called once for each spec.
	Cluster func() proxy.Cluster
	RunID   string
	// RunDir is shared by the run's processes. Without one, they share nothing.
	RunDir    string
	Artifacts string

	SkipCleanup  bool
	NoDeviations bool
	// InterruptBudget bounds each spec's cleanup once the run is interrupted.
	// Zero lets it take its usual time.
	InterruptBudget time.Duration
	// EditData, if set, changes a data file for a known-bad run.
	EditData func(path string, content []byte) ([]byte, error)
	// RerunCommand, if set, words the command that repeats a spec.
	RerunCommand func(Rerun) string
	// Progress, if set, takes lines for the person who is waiting.
	Progress io.Writer
	// Started and Finished, if set, hear of each spec that this process runs.
	Started  func(Case)
	Finished func(Case, []report.Record)

	cases []Case
	// ordered, if set, gathers the specs that InOrder is declaring.
	ordered *[]func()
}

// Case declares one spec: a requirement, a subject and a variation.
type Case struct {
	ID             catalogue.ID
	Subject        string
	SubjectVersion string
	Name           string
	OS             string
	BuiltIn        bool

	Needs []proxy.Capability
	// Programs for Linux, and HostPrograms for the suite's machine, are built
	// before the first spec starts.
	Programs     []programs.Program
	HostPrograms []programs.Program
	// Images are those that its pods use.
	Images []string
	// Namespace asks for Trial.Framework.
	Namespace bool

	Slow, Serial, Disruptive bool
	// Priority starts long specs before short ones: the higher, the earlier.
	Priority int

	// Deviations are the built-in subject's own.
	Deviations []config.Deviation
}

// Rerun is what it takes to repeat one result.
type Rerun struct {
	Focus string
	Slow  bool
	// Variables are NAME=VALUE.
	Variables []string
}

// Standalone returns a suite for specs that run under somebody else's entry
// point. They pass or fail as Ginkgo specs do, and no report is written. The
// caller may change its fields until a spec starts.
func Standalone(cfg *config.Config, cluster func() proxy.Cluster, artifacts string) *Suite {
	return &Suite{Config: cfg, Cluster: cluster, Artifacts: artifacts, RunID: fmt.Sprintf("seed-%d", ginkgo.GinkgoRandomSeed())}
}

// Title is the start of the spec's name.
func (c Case) Title() string { return report.Title(c.ID, c.Subject, c.Name) }

// NeedsCluster reports whether the case uses the run's own cluster, and not only
// machines or clusters that are made for it.
func (c Case) NeedsCluster() bool {
	madeForIt := []proxy.Capability{proxy.Scratch, proxy.Kubeadm, proxy.PowerCut, proxy.Peers, proxy.Upgrade, trialcluster.Capability}
	return c.Namespace || len(c.Needs) == 0 ||
		slices.ContainsFunc(c.Needs, func(need proxy.Capability) bool { return !slices.Contains(madeForIt, need) })
}

// Cases lists what has been declared.
func (s *Suite) Cases() []Case { return s.cases }

// ReadData reads a file of e2e/data.
func (s *Suite) ReadData(path string) ([]byte, error) {
	content, err := fs.ReadFile(data.FS, path)
	if err != nil || s.EditData == nil {
		return content, err
	}
	return s.EditData(path, content)
}

// Requirement declares a spec.
func (s *Suite) Requirement(c Case, body func(ctx context.Context, t *Trial)) {
	ginkgo.GinkgoHelper()
	// A node lent by the user's cluster may be running other specs' pods.
	c.Serial = c.Serial || (s.BorrowedCluster && slices.Contains(c.Needs, proxy.OwnNode))
	if slices.ContainsFunc(s.cases, func(other Case) bool { return other.Title() == c.Title() }) {
		// Results are kept by title, so a pass could overwrite a failure.
		panic(c.Title() + " is declared twice; give each subject and case its own name")
	}
	if s.cases = append(s.cases, c); s.ListOnly {
		return
	}
	if s.ordered != nil {
		*s.ordered = append(*s.ordered, func() { s.describe(c, body) })
	} else {
		s.describe(c, body)
	}
}

func (s *Suite) describe(c Case, body func(ctx context.Context, t *Trial)) {
	ginkgo.GinkgoHelper()
	ginkgo.Describe(c.Title(), append(c.decorators(), func() {
		var trial *Trial
		ginkgo.BeforeEach(func(ctx context.Context) {
			trial = s.begin(c)
			trial.attempt(func() { trial.requireCapabilities(ctx) })
			trial.tellGinkgo()
		})

		var f *framework.Framework
		if c.Namespace {
			f = framework.NewDefaultFramework("aftermath-" + strings.ReplaceAll(string(c.ID), ".", "-"))
			f.NamespacePodSecurityLevel = admission.LevelPrivileged
		}

		ginkgo.It("holds", func(ctx context.Context) {
			trial.Framework = f
			ginkgo.DeferCleanup(trial.cleanUpSpec, ginkgo.GracePeriod(cleanupLimit))
			trial.attempt(func() { body(ctx, trial) })
			trial.conclude()
			trial.tellGinkgo()
		})

		ginkgo.ReportAfterEach(func(spec ginkgo.SpecReport) {
			if trial != nil && s.Finished != nil {
				s.Finished(c, trial.records(spec))
			}
			trial = nil
		})
	})...)
}

// InOrder declares specs that run one after another in one process, so that they
// can hand on what is costly. After the last of them comes end.
func (s *Suite) InOrder(declare func(), end func(ctx context.Context) error) {
	// Ginkgo runs a container's body late, and more than once.
	var specs []func()
	s.ordered = &specs
	declare()
	if s.ordered = nil; s.ListOnly {
		return
	}
	// With no text of its own, it leaves the specs' names as they are.
	ginkgo.Describe("", ginkgo.Ordered, ginkgo.ContinueOnFailure, func() {
		for _, describe := range specs {
			describe()
		}
		ginkgo.AfterAll(func(ctx context.Context) {
			if err := end(context.WithoutCancel(ctx)); err != nil {
				ginkgo.Fail("cleaning up: " + redact.Text(err.Error()))
			}
		})
	})
}

// Labels are those of the spec.
func (c Case) Labels() []string {
	requirement, ok := catalogue.Find(c.ID)
	if !ok {
		panic(fmt.Sprintf("%s is not in the catalogue", c.ID))
	}
	labels := []string{string(requirement.Family), string(requirement.Level)}
	for _, label := range []struct {
		applies bool
		name    string
	}{
		{requirement.ReadOnly, "read-only"},
		{c.OS == "windows", "Feature:Windows"},
		{c.Slow, "Slow"},
		{c.Serial, "Serial"},
		{c.Disruptive, "Disruptive"},
	} {
		if label.applies {
			labels = append(labels, label.name)
		}
	}
	return labels
}

func (c Case) decorators() (decorators []any) {
	// The e2e framework's labels are also part of the name, so --focus sees them.
	for _, label := range c.Labels() {
		decorators = append(decorators, framework.WithLabel(label))
	}
	// Ginkgo shuffles only among equal priorities. A serial case keeps its place at the end.
	if settings, _ := ginkgo.GinkgoConfiguration(); !c.Slow && (c.Serial || !settings.RandomizeAllSpecs) {
		decorators = append(decorators, ginkgo.SpecPriority(c.Priority))
	}
	return decorators
}
