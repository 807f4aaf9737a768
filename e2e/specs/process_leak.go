package specs

import (
	"context"
	"errors"
	"fmt"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/catalogue"
	"github.com/aftermath-e2e/aftermath/internal/family/leak"
	"github.com/aftermath-e2e/aftermath/internal/harness"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
)

// processLeak asks what a launcher of etcd and kube-apiserver leaves behind.
var processLeak = family{declare: declareProcessLeak, check: leak.Check}

func declareProcessLeak(s *harness.Suite) {
	for _, subject := range leak.Subjects(s.Config) {
		l := launcher{subject}

		for _, fault := range subject.Faults() {
			first := l.judgedOn("leak.failed-start", fault.Name)
			// Early, so that the second requirement finds the evidence ready.
			first.Priority = 5
			if fault.Lengthy() {
				first.Priority = 10
			}
			s.Requirement(first, func(ctx context.Context, t *harness.Trial) {
				l.judgeFailedStarts(ctx, t, fault, residue.Outcome, residue.Process, residue.Socket)
			})
			s.Requirement(l.judgedOn("leak.failed-start-files", fault.Name), func(ctx context.Context, t *harness.Trial) {
				l.judgeFailedStarts(ctx, t, fault, residue.File)
			})
		}

		s.Requirement(l.judgedOn("leak.clean-stop", ""), func(ctx context.Context, t *harness.Trial) {
			l.judge(ctx, t, "after the ready launcher was stopped", func(s *leak.Scenario) (leak.Ending, error) {
				return s.StopWhenReady(ctx, leak.NoFault, remote.SIGTERM)
			})
		})

		// Few launchers are ever given wrappers, so a user's core verdict depends on this only on request.
		wrapped := l.judgedOn("leak.clean-stop", "wrapper-scripts")
		wrapped.Slow = !wrapped.BuiltIn
		s.Requirement(wrapped, func(ctx context.Context, t *harness.Trial) {
			l.judge(ctx, t, "after the ready launcher was stopped, with its programs behind wrapper scripts", func(s *leak.Scenario) (leak.Ending, error) {
				return s.StopWhenReady(ctx, leak.Wrapped, remote.SIGTERM)
			})
		})

		s.Requirement(l.judgedOn("leak.spares-others", ""), func(ctx context.Context, t *harness.Trial) {
			l.judgeDamage(ctx, t, "after the launcher was started and stopped", func(s *leak.Scenario) (leak.Ending, error) {
				return s.StopWhenReady(ctx, leak.NoFault, remote.SIGTERM, residue.Process)
			})
		})

		for _, signal := range []remote.Signal{remote.SIGINT, remote.SIGTERM} {
			s.Requirement(l.judgedOn("leak.interrupted", string(signal)), func(ctx context.Context, t *harness.Trial) {
				l.judge(ctx, t, "after "+string(signal)+" during start-up", func(s *leak.Scenario) (leak.Ending, error) {
					return s.Interrupt(ctx, signal)
				})
			})
		}

		for _, failure := range subject.Failures {
			s.Requirement(l.judgedOn("leak.late-failure", failure.Name), func(ctx context.Context, t *harness.Trial) {
				l.judge(ctx, t, "after the launcher failed with the control plane up", func(s *leak.Scenario) (leak.Ending, error) {
					return s.FailLate(ctx, failure)
				})
			})
		}

		if subject.Detaches() {
			continue
		}
		s.Requirement(l.judgedOn("leak.parent-killed", ""), func(ctx context.Context, t *harness.Trial) {
			l.judge(ctx, t, "after SIGKILL to the ready launcher", func(s *leak.Scenario) (leak.Ending, error) {
				return s.StopWhenReady(ctx, leak.NoFault, remote.SIGKILL, residue.Process)
			})
		})
	}
}

// launcher ties a subject's scenarios to the harness.
type launcher struct{ leak.Subject }

func (l launcher) judgedOn(requirement catalogue.ID, name string) harness.Case {
	c := harness.Case{
		ID: requirement, Name: name, Subject: l.Name, SubjectVersion: l.Version, BuiltIn: l.Builtin != "",
		Needs: []proxy.Capability{proxy.Scratch}, Programs: l.OnMachine().Programs(), Deviations: l.Deviations(requirement),
	}
	if len(c.Deviations) > 0 && requirement != "leak.failed-start-files" {
		c.Priority = 5 // Processes that are known to stay are watched for the whole interval.
	}
	return c
}

func (l launcher) install(ctx context.Context, t *harness.Trial) (*leak.Scenario, error) {
	machine, err := t.Cluster.Scratch(ctx, proxy.ScratchOptions{})
	if err != nil {
		return nil, err
	}
	t.Cleanup(machine.Release)
	return leak.NewScenario(ctx, t, machine, t.Programs, l.Subject)
}

// disturbance plays a scenario.
type disturbance func(*leak.Scenario) (leak.Ending, error)

// play runs a scenario on a machine of its own.
func (l launcher) play(ctx context.Context, t *harness.Trial, disturb disturbance) (*leak.Scenario, leak.Ending) {
	s, err := l.install(ctx, t)
	t.Must(err, "putting the launcher on a scratch machine")
	ending, err := disturb(s)
	output, outputErr := s.Output(ctx)
	t.Save("launcher.log", []byte(output))
	t.Must(errors.Join(err, outputErr), "running the launcher")
	if ending.SkipReason != "" {
		t.Skip(ending.SkipReason)
	}
	return s, ending
}

// judgeDamage plays a scenario among bystanders.
func (l launcher) judgeDamage(ctx context.Context, t *harness.Trial, when string, disturb disturbance) {
	s, ending := l.play(ctx, t, func(s *leak.Scenario) (leak.Ending, error) {
		s.Bystanders = true
		return disturb(s)
	})
	_, err := s.Settle(ctx, 0, s.Left())
	t.Must(err, "waiting for the launcher's processes to end")
	damage, err := s.Damage(ctx, nil, nil)
	t.Must(err, "looking for damage")
	t.JudgeItems(fmt.Sprintf("%s, things that were on %s before are damaged", when, s.Name()), damage, l.OnMachine().Tolerated()...)
	if len(ending.Violations) > 0 {
		t.Skip("the launcher did not stop properly, which is for leak.clean-stop to judge")
	}
	t.Must(ending.Premise(), "the scenario proves nothing")
}

// judge plays a scenario, and watches its machine settle.
func (l launcher) judge(ctx context.Context, t *harness.Trial, when string, disturb disturbance) {
	s, ending := l.play(ctx, t, disturb)
	left := s.Left()
	t.Judge(ctx, harness.Judgement{
		Lead:     fmt.Sprintf("%s, %s still has", when, s.Name()),
		Within:   t.Interval("wait-residue"),
		Tolerate: l.OnMachine().Tolerated(),
		Look: func(ctx context.Context) ([]residue.Item, error) {
			items, err := left(ctx)
			return append(items, ending.Violations...), err
		},
	})
	t.Must(ending.Premise(), "the scenario proves nothing")
	l.skipIfAllAllowed(t, residue.Process)
}

// skipIfAllAllowed gives no pass for a kind that the config allows altogether.
func (l launcher) skipIfAllAllowed(t *harness.Trial, kinds ...residue.Kind) {
	for _, kind := range kinds {
		if reason := l.OnMachine().CannotFailOn(kind); reason != "" {
			t.Skip(reason)
		}
	}
}

// judgeFailedStarts judges some kinds of the evidence that is gathered once for each fault.
func (l launcher) judgeFailedStarts(ctx context.Context, t *harness.Trial, fault leak.Fault, kinds ...residue.Kind) {
	evidence, err := harness.Shared(ctx, t, "leak "+l.Name+" "+fault.Name, func() (leak.FailedStarts, error) {
		s, err := l.install(ctx, t)
		if err != nil {
			return leak.FailedStarts{}, err
		}
		return s.FailTwice(ctx, fault)
	})
	t.Must(err, "running the launcher")
	t.Save("launcher.log", []byte(evidence.Output))

	t.JudgeItems(fmt.Sprintf("after two starts while %s, %s still has", fault.About, evidence.Machine), evidence.Of(kinds...), l.OnMachine().Tolerated()...)
	if len(evidence.Violations) > 0 {
		t.Skip("the launcher hung or crashed, which is for leak.failed-start to judge")
	}
	t.Must(evidence.Premise(), "the scenario proves nothing")
	if evidence.OnlyInferred {
		t.Must(l.meets(ctx, t, fault), "running the launcher without the fault, to show that it meets it")
	}
	l.skipIfAllAllowed(t, kinds...)
}

func (l launcher) meets(ctx context.Context, t *harness.Trial, fault leak.Fault) error {
	ending, err := harness.Shared(ctx, t, "leak "+l.Name+" undisturbed", func() (leak.Ending, error) {
		s, err := l.install(ctx, t)
		if err != nil {
			return leak.Ending{}, err
		}
		return s.StopWhenReady(ctx, leak.NoFault, remote.SIGTERM)
	})
	if err != nil {
		return err
	}
	return ending.Shows(fault)
}
