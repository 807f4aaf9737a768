package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	"k8s.io/kubernetes/test/e2e/framework"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/catalogue"
	"github.com/aftermath-e2e/aftermath/internal/redact"
	"github.com/aftermath-e2e/aftermath/internal/report"
)

// Trial is one case being run. It ends as one result. Methods that can end it
// (Must, Skip, Judge and those that hand out machines) belong on the spec's own
// goroutine; the others are safe anywhere.
type Trial struct {
	Cluster   proxy.Cluster
	Framework *framework.Framework
	Config    *config.Config
	Programs  *programs.Store
	RunID     string

	suite   *Suite
	spec    Case
	parent  *Trial
	started time.Time

	mutex     sync.Mutex
	result    report.Result
	expected  []config.Deviation
	variables []string
	cleanups  []func(context.Context) error
	children  []*Trial
	judged    bool
	concluded bool
	// retold is how many seconds the timeline is ahead of the clock.
	retold float64
}

// stop unwinds a trial whose status is set.
type stop struct{}

func (s *Suite) begin(c Case) *Trial {
	if s.Started != nil {
		s.Started(c)
	}
	trial := s.newTrial(c)
	trial.Cluster = s.Cluster()
	return trial
}

func (s *Suite) newTrial(c Case) *Trial {
	requirement, _ := catalogue.Find(c.ID)
	return &Trial{
		Config: s.Config, Programs: s.Programs, RunID: s.RunID,
		suite: s, spec: c, started: time.Now(),
		expected: slices.Concat(s.Config.Deviations, c.Deviations),
		result: report.Result{
			Requirement: c.ID, Level: requirement.Level, Subject: c.Subject, SubjectVersion: c.SubjectVersion,
			BuiltIn: c.BuiltIn, Case: c.Name, OS: c.OS,
		},
	}
}

func (t *Trial) requireCapabilities(ctx context.Context) {
	for _, capability := range t.spec.Needs {
		t.Must(t.Cluster.Supports(ctx, capability), "asking for "+string(capability))
	}
}

func (t *Trial) attempt(body func()) {
	defer func() {
		if cause := recover(); cause != nil && cause != (stop{}) {
			panic(cause)
		}
	}()
	body()
}

// Step notes what the spec does next.
func (t *Trial) Step(format string, args ...any) {
	t.announce(report.Step, fmt.Sprintf(format, args...))
}

// Fault notes a disturbance.
func (t *Trial) Fault(format string, args ...any) {
	t.announce(report.Fault, fmt.Sprintf(format, args...))
}

// Say tells the person who is waiting.
func (t *Trial) Say(format string, args ...any) {
	if t.suite.Progress != nil {
		_, _ = fmt.Fprintln(t.suite.Progress, redact.Line(fmt.Sprintf(format, args...)))
	}
}

func (t *Trial) announce(kind report.EventKind, text string) {
	ginkgo.By(redact.Line(text))
	t.note(kind, text, "")
}

// Must ends the trial if err is not nil: as skipped for a missing capability,
// and else as an error, which does not blame the subject.
func (t *Trial) Must(err error, doing string) {
	if unsupported, ok := errors.AsType[*proxy.Unsupported](err); ok {
		t.Skip(unsupported.Error())
	}
	if err != nil {
		t.settle(report.Error, fmt.Sprintf("%s: %v", doing, err))
		panic(stop{})
	}
}

// Skip ends the trial as skipped.
func (t *Trial) Skip(reason string) {
	t.settle(report.Skipped, reason)
	panic(stop{})
}

// SetSubjectVersion records a version that is known only now.
func (t *Trial) SetSubjectVersion(version string) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.result.SubjectVersion = redact.Line(version)
}

// Expect adds built-in deviations that are known to apply only now.
func (t *Trial) Expect(deviations ...config.Deviation) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.expected = append(t.expected, deviations...)
}

// Rerun adds NAME=VALUE to the command that repeats this result.
func (t *Trial) Rerun(variable string) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.variables = append(t.variables, variable)
}

// Interval looks a named interval up for the trial's family.
func (t *Trial) Interval(name string) config.Interval {
	requirement, _ := catalogue.Find(t.spec.ID)
	return t.Config.Interval(string(requirement.Family), name)
}

// Variant runs body as a result of its own, whose case is name. However that
// ends, the spec goes on.
func (t *Trial) Variant(ctx context.Context, name string, body func(ctx context.Context, t *Trial)) {
	t.runChild(ctx, nil, name, body)
}

// Point is Variant for one cell of a crash sweep.
func (t *Trial) Point(ctx context.Context, point report.Point, name string, body func(ctx context.Context, t *Trial)) {
	point.Stage, point.Step = redact.Line(point.Stage), redact.Line(point.Step)
	t.runChild(ctx, &point, name, body)
}

func (t *Trial) runChild(ctx context.Context, point *report.Point, name string, body func(ctx context.Context, t *Trial)) {
	t.Must(context.Cause(ctx), "starting "+name)
	child := t.suite.newTrial(t.spec)
	child.Cluster, child.Framework, child.parent = t.Cluster, t.Framework, t
	child.result.Case, child.result.Point = redact.Line(name), point
	t.mutex.Lock()
	child.result.SubjectVersion = t.result.SubjectVersion
	child.expected, child.variables = slices.Clone(t.expected), slices.Clone(t.variables)
	t.children = append(t.children, child)
	t.mutex.Unlock()

	child.attempt(func() {
		child.Must(gomega.InterceptGomegaFailure(func() { body(ctx, child) }), "a premise did not hold")
	})
	child.conclude()
	if ctx.Err() == nil {
		_ = child.cleanUp(ctx) // The child's result carries the error.
	}
}
