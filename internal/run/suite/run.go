package suite

import (
	"cmp"
	"errors"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/e2e/specs"
	"github.com/aftermath-e2e/aftermath/internal/harness"
	"github.com/aftermath-e2e/aftermath/internal/provider/provision"
	"github.com/aftermath-e2e/aftermath/internal/report"
)

const description = "Aftermath"

// Extensions is what a suite in another module adds.
type Extensions struct {
	Config   *config.Config
	Provider proxy.Provider
	Specs    func(cluster func() proxy.Cluster)
}

// run is one process's part in a run. The first process also leads it.
type run struct {
	plan    *Plan
	custom  proxy.Provider
	options provision.Options
	specs   *harness.Suite
	cluster proxy.Cluster

	selected []harness.Case
	// needsCluster says that a selected spec may call the run's API server.
	needsCluster bool
	// misspelt names the parts of the selection that match nothing.
	misspelt  error
	abandoned sync.Once

	// The leader's state.
	// unclaimed says why the run may not write to its artifacts folder.
	unclaimed error
	provider  proxy.Provider
	closeRun  func() error
	endWatch  func()
	report    report.Report
	entries   []specEntry
	gathered  bool
	stopped   sync.Once
	finished  bool
}

// Run runs the suite in this process, which may be one of Ginkgo's parallel ones.
func Run(t ginkgo.GinkgoTestingT, settings Settings, extensions Extensions) {
	gomega.RegisterFailHandler(ginkgo.Fail)
	suiteConfig, reporterConfig := ginkgo.GinkgoConfiguration()
	claims := suiteConfig.ParallelProcess == 1 && !suiteConfig.DryRun && settings.ProgressFile == ""
	err := os.Chdir(cmp.Or(settings.Dir, "."))
	if err == nil && claims {
		_ = ClearArtifacts(settings.Artifacts) // The claim below meets the same error.
	}
	var r *run
	if err == nil {
		r, err = newRun(settings, extensions)
	}
	if err == nil && suiteConfig.FlakeAttempts > 1 {
		err = errors.New("--flake-attempts would hide a failure behind a retry; drop it")
	}
	if err != nil {
		refuse(t, err)
		return
	}
	asked := suiteConfig
	suiteConfig.LabelFilter = labelFilter(asked)

	specs.Declare(r.specs)
	if extensions.Specs != nil {
		ginkgo.Describe("", func() { extensions.Specs(r.specs.Cluster) })
	}
	if err := r.noteSelection(ginkgo.PreviewSpecs(description, suiteConfig, reporterConfig), asked); err != nil {
		refuse(t, err)
		return
	}
	// The other processes cannot know of a refusal yet, so it waits for the set-up.
	if claims {
		var release func()
		if release, r.unclaimed = ClaimArtifacts(settings.Artifacts); r.unclaimed == nil {
			defer release()
		}
	}
	ginkgo.SynchronizedBeforeSuite(r.setUp, r.join)
	ginkgo.SynchronizedAfterSuite(r.signOff, r.tearDown)
	ginkgo.ReportAfterSuite("Aftermath's report", r.conclude)
	prepareFramework()

	go r.abandonWhen(r.plan.AwaitOwners)
	ginkgo.RunSpecs(t, description, suiteConfig, reporterConfig)
	if suiteConfig.ParallelProcess == 1 && !suiteConfig.DryRun && !r.finished {
		// Ginkgo runs no report node once a parallel process has died.
		r.finish([]string{"a process of the run died"})
		t.Fail()
	}
}

// refuse fails the run with one message, however many processes it has.
func refuse(t ginkgo.GinkgoTestingT, cause error) {
	ginkgo.ReportBeforeSuite(func(ginkgo.Report) { must(cause) })
	ginkgo.RunSpecs(t, description)
}

func newRun(settings Settings, extensions Extensions) (*run, error) {
	plan, err := NewPlan(settings, extensions.Config)
	if err != nil {
		return nil, err
	}
	r := &run{plan: plan, custom: extensions.Provider}
	r.report = report.Report{Started: time.Now(), Provider: string(plan.Config.Provider), KnownBad: settings.KnownBad, Binaries: plan.Config.Kubernetes.Binaries}
	for _, warning := range plan.Config.Warnings() {
		r.warn(warning)
	}
	if r.options, err = plan.Options(progressWriter{settings.ProgressFile}, r.recordProgram); err != nil {
		return nil, err
	}
	r.specs = &harness.Suite{
		Config: plan.Config, Programs: r.options.Programs, Progress: r.options.Progress, Artifacts: plan.Artifacts,
		BorrowedCluster: traitsOf(plan.Config.Provider, plan.Config).Borrowed,
		Cluster:         func() proxy.Cluster { return r.cluster },
		SkipCleanup:     plan.SkipCleanup || plan.subject.Keep, NoDeviations: settings.KnownBad != "",
		EditData: plan.subject.EditData, RerunCommand: settings.rerunCommand,
		Started: r.specStarted, Finished: r.specFinished,
	}
	return r, nil
}

func (r *run) caseOf(spec ginkgo.SpecReport) (harness.Case, bool) {
	for _, c := range r.specs.Cases() {
		if strings.HasPrefix(spec.FullText(), c.Title()+" ") {
			return c, true
		}
	}
	return harness.Case{}, false
}
