package leak

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aftermath-e2e/aftermath/internal/harness"
	"github.com/aftermath-e2e/aftermath/internal/harness/scratch"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
)

// startTimeout sets the variable that every launcher built on envtest reads. It
// is in whole seconds, so that a script can read it too.
func startTimeout(limit time.Duration) string {
	return fmt.Sprintf("KUBEBUILDER_CONTROLPLANE_START_TIMEOUT=%.0fs", limit.Seconds())
}

// Scenario is one disturbance of a launcher, on a scratch machine of its own.
type Scenario struct {
	*scratch.Machine
	launcher Subject
	// judged lists the kinds of residue that the scenario is about.
	judged []residue.Kind
	runs   []*remote.Process
	// stopLog is what the stop command has printed.
	stopLog string
	// Bystanders asks for them to be planted.
	Bystanders bool
}

// NewScenario puts a launcher on a scratch machine.
func NewScenario(ctx context.Context, trial scratch.Trial, machine proxy.Machine, store *programs.Store, launcher Subject) (*Scenario, error) {
	installed, err := scratch.Install(ctx, trial, machine, store, launcher.OnMachine())
	if err != nil {
		return nil, err
	}
	s := &Scenario{Machine: installed, launcher: launcher}
	// A busy machine must not turn a clean start into a failed one.
	s.setEnv(startTimeout(trial.Interval("wait-start").Timeout))
	return s, nil
}

func (s *Scenario) setEnv(variables ...string) {
	s.Subject.Env = slices.Concat(s.Subject.Env, variables)
}

// begin prepares the machine, applies a fault, and takes the snapshot that later ones are compared
// with. No kinds means all.
func (s *Scenario) begin(ctx context.Context, fault Fault, judged ...residue.Kind) error {
	if s.Bystanders {
		// A clean-up that kills by name would end these too.
		if err := s.PlantBystanders(ctx, s.launcher.started()...); err != nil {
			return err
		}
	}
	if err := s.RunSetup(ctx); err != nil {
		return err
	}
	if err := s.inject(ctx, fault); err != nil {
		return err
	}
	s.judged = judged
	return s.TakeFirstLook(ctx, s.Bystanders)
}

// Left looks for what is on the machine now and was not before the scenario.
func (s *Scenario) Left() harness.Look {
	leftovers := s.Leftovers(s.judged...)
	return func(ctx context.Context) ([]residue.Item, error) {
		items, err := leftovers(ctx)
		return withHints(items), err
	}
}

func (s *Scenario) launch(ctx context.Context, extra ...string) (*remote.Process, error) {
	command := s.Command(slices.Concat(s.launcher.Command, extra)...)
	command.Watch = []string{panicLine.String(), programFrame.String()}
	if !s.launcher.ReadyLine.IsZero() {
		command.Watch = append(command.Watch, s.launcher.ReadyLine.String())
	}
	run, err := s.Start(ctx, command)
	if err == nil {
		s.runs = append(s.runs, run)
	}
	return run, err
}

// Output is what the launcher has printed, run by run.
func (s *Scenario) Output(ctx context.Context) (string, error) {
	var text []byte
	for i, run := range s.runs {
		output, err := run.Output(ctx)
		if err != nil {
			return "", err
		}
		text = fmt.Appendf(text, "=== run %d, pid %d\n%s\n", i+1, run.PID, output)
	}
	return string(text) + s.stopLog, nil
}

// errLauncher opens the errors that come from what the launcher did.
var errLauncher = errors.New("the launcher")

// explain words a launcher that did not get as far as the scenario needs.
func explain(ctx context.Context, run *remote.Process, problem string) error {
	exit, ended, statusErr := run.Exited(ctx)
	output, outputErr := run.Output(ctx)
	if ended {
		problem += ", and ended with " + exit.String()
	}
	return errors.Join(fmt.Errorf("%w %s%s", errLauncher, problem, remote.Quote(output)), statusErr, outputErr)
}
