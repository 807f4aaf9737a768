package leak

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
)

// workDir is outside ToolDir, so that what a launcher leaves beside itself counts.
const workDir = "/srv/launcher"

// startTimeout sets the variable that every launcher built on envtest reads. It
// is in whole seconds, so that a script can read it too.
func startTimeout(limit time.Duration) string {
	return fmt.Sprintf("KUBEBUILDER_CONTROLPLANE_START_TIMEOUT=%.0fs", limit.Seconds())
}

// Trial is what a rig needs of the running spec.
type Trial interface {
	Step(format string, args ...any)
	Fault(format string, args ...any)
	Interval(name string) config.Interval
}

// Rig is a scratch machine with a launcher on it. It serves one scenario.
type Rig struct {
	trial   Trial
	host    *remote.Host
	subject Subject
	env     []string
	// judged lists the kinds of residue that the scenario is about.
	judged []residue.Kind
	before *residue.Snapshot
	runs   []*remote.Process
}

// NewRig puts a launcher on a scratch machine.
func NewRig(ctx context.Context, trial Trial, machine proxy.Machine, store *programs.Store, subject Subject) (*Rig, error) {
	host, err := remote.Attach(ctx, machine, store)
	if err != nil {
		return nil, err
	}
	if subject.Files == "" {
		_, err = host.Do(ctx, "mkdir", "-p", workDir)
	} else {
		err = host.PutDir(ctx, os.DirFS(subject.Files), workDir)
	}
	if err == nil && subject.Program != "" {
		subject.Command = slices.Clone(subject.Command)
		subject.Command[0], err = host.PutProgram(ctx, subject.Program)
	}
	if err != nil {
		return nil, err
	}
	// A busy machine must not turn a clean start into a failed one.
	env := []string{startTimeout(trial.Interval("wait-start").Timeout)}
	return &Rig{trial: trial, host: host, subject: subject, env: env}, nil
}

// Machine is the scratch machine's name.
func (r *Rig) Machine() string { return r.host.Machine.Name() }

// begin applies a fault, and takes the snapshot that later ones are compared
// with. No kinds means all.
func (r *Rig) begin(ctx context.Context, fault Fault, judged ...residue.Kind) (err error) {
	if err := r.inject(ctx, fault); err != nil {
		return err
	}
	r.judged = judged
	r.before, err = r.host.Snapshot(ctx, residue.Options{})
	return err
}

func (r *Rig) look(ctx context.Context, kinds ...residue.Kind) (*residue.Snapshot, error) {
	after, err := r.host.Snapshot(ctx, residue.Options{Kinds: kinds})
	if err != nil {
		return nil, err
	}
	return residue.Diff(r.before, after), nil
}

// Left lists what is on the machine now that was not before the scenario. If it
// is settled, no later look could be cleaner.
func (r *Rig) Left(ctx context.Context) (items []residue.Item, settled bool, err error) {
	diff, err := r.look(ctx, r.judged...)
	if err != nil {
		return nil, false, err
	}
	items, settled = assess(diff, r.subject.Tolerated())
	return items, settled, nil
}

func (r *Rig) launch(ctx context.Context, extra ...string) (*remote.Process, error) {
	run, err := r.host.Start(ctx, remote.Command{Args: slices.Concat(r.subject.Command, extra), Dir: workDir, Env: r.env})
	if err == nil {
		r.runs = append(r.runs, run)
	}
	return run, err
}

// Output is what the launcher has printed, run by run.
func (r *Rig) Output(ctx context.Context) (string, error) {
	var text []byte
	for i, run := range r.runs {
		output, err := run.Output(ctx)
		if err != nil {
			return "", err
		}
		text = fmt.Appendf(text, "=== run %d, pid %d\n%s\n", i+1, run.PID, output)
	}
	return string(text), nil
}

// explain words a launcher that did not get as far as the scenario needs.
func explain(ctx context.Context, run *remote.Process, problem string) error {
	exit, ended, statusErr := run.Exited(ctx)
	output, outputErr := run.Output(ctx)
	if ended {
		problem += ", and ended with " + exit.String()
	}
	return errors.Join(fmt.Errorf("the launcher %s%s", problem, remote.Quote(output)), statusErr, outputErr)
}
