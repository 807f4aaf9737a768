package suite

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"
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

	selected        []harness.Case
	foreignSelected bool
	abandoned       sync.Once

	// The leader's state.
	provider proxy.Provider
	closeRun func() error
	endWatch func()
	report   report.Report
	entries  []specEntry
	gathered bool
	stopped  sync.Once
	finished bool
}

// Run runs the suite in this process, which may be one of Ginkgo's parallel ones.
func Run(t ginkgo.GinkgoTestingT, settings Settings, extensions Extensions) {
	gomega.RegisterFailHandler(ginkgo.Fail)
	suiteConfig, reporterConfig := ginkgo.GinkgoConfiguration()
	r, err := newRun(settings, extensions)
	if err == nil && suiteConfig.FlakeAttempts > 1 {
		err = errors.New("--flake-attempts would hide a failure behind a retry; drop it")
	}
	if err != nil {
		Refuse(t, err)
		return
	}
	suiteConfig.LabelFilter = labelFilter(suiteConfig)

	specs.Declare(r.specs)
	if extensions.Specs != nil {
		ginkgo.Describe("", func() { extensions.Specs(r.specs.Cluster) })
	}
	if err := r.noteSelection(ginkgo.PreviewSpecs(description, suiteConfig, reporterConfig)); err != nil {
		Refuse(t, err)
		return
	}
	ginkgo.SynchronizedBeforeSuite(r.setUp, r.join)
	ginkgo.SynchronizedAfterSuite(r.signOff, r.tearDown)
	ginkgo.ReportAfterSuite("Aftermath's report", r.conclude)
	prepareFramework()

	go r.endWithOwners()
	ginkgo.RunSpecs(t, description, suiteConfig, reporterConfig)
	if suiteConfig.ParallelProcess == 1 && !suiteConfig.DryRun && !r.finished {
		// Ginkgo runs no report node once a parallel process has died.
		r.finish([]string{"a process of the run died"})
		t.Fail()
	}
}

// Refuse fails the run with one message, however many processes it has.
func Refuse(t ginkgo.GinkgoTestingT, cause error) {
	ginkgo.ReportBeforeSuite(func(ginkgo.Report) { ginkgo.Fail(cause.Error()) })
	ginkgo.RunSpecs(t, description)
}

func newRun(settings Settings, extensions Extensions) (*run, error) {
	if settings.Dir != "" {
		if err := os.Chdir(settings.Dir); err != nil {
			return nil, err
		}
	}
	plan, err := NewPlan(settings, extensions.Config)
	if err != nil {
		return nil, err
	}
	r := &run{plan: plan, custom: extensions.Provider}
	r.report = report.Report{Started: time.Now(), Provider: string(plan.Config.Provider), KnownBad: settings.KnownBad}
	if r.options, err = plan.Options(progressWriter{settings.ProgressFile}, r.recordProgram); err != nil {
		return nil, err
	}
	r.specs = &harness.Suite{
		Config: plan.Config, Programs: r.options.Programs, Artifacts: plan.Artifacts,
		Cluster:     func() proxy.Cluster { return r.cluster },
		SkipCleanup: plan.SkipCleanup || plan.subject.Keep, NoDeviations: settings.KnownBad != "",
		EditData: plan.subject.EditData, RerunCommand: settings.rerunCommand,
		Started: r.specStarted, Finished: r.specFinished,
	}
	return r, nil
}

var mentionsSlow = regexp.MustCompile(`(?i)\bslow\b`)

// labelFilter leaves the Slow specs out unless they are asked for by that name.
func labelFilter(suiteConfig types.SuiteConfig) string {
	filter := suiteConfig.LabelFilter
	switch {
	case mentionsSlow.MatchString(filter) || slices.ContainsFunc(suiteConfig.FocusStrings, mentionsSlow.MatchString):
		return filter
	case strings.TrimSpace(filter) == "":
		return "!Slow"
	default:
		return fmt.Sprintf("(%s) && !Slow", filter)
	}
}

// noteSelection needs the first preview: after one, Ginkgo has forgotten every
// spec that is outside a container. The e2e framework always takes one.
func (r *run) noteSelection(preview ginkgo.Report) error {
	all := preview.SpecReports.WithLeafNodeType(types.NodeTypeIt)
	for _, spec := range all {
		if len(spec.ContainerHierarchyTexts) == 0 {
			return fmt.Errorf("%s: the spec %q would never run; put it in a Describe", spec.LeafNodeLocation, spec.LeafNodeText)
		}
	}
	for _, spec := range all.WithState(types.SpecStatePassed) {
		if c, ours := r.caseOf(spec); ours {
			r.selected = append(r.selected, c)
		} else {
			r.foreignSelected = true
		}
	}
	return nil
}

func (r *run) caseOf(spec ginkgo.SpecReport) (harness.Case, bool) {
	for _, c := range r.specs.Cases() {
		if strings.HasPrefix(spec.FullText(), c.Title()+" ") {
			return c, true
		}
	}
	return harness.Case{}, false
}
