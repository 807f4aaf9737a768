package bootstrap

import (
	"context"
	"errors"
	"path"

	"github.com/aftermath-e2e/aftermath/internal/harness/scratch"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
)

// Runner runs a subject's scenarios, each on a machine of its own.
type Runner struct {
	Subject
	Trial    scratch.Trial
	Store    *programs.Store
	ReadData func(path string) ([]byte, error)
	// Scratch makes a machine, and gives a function that releases it.
	Scratch func(context.Context, proxy.ScratchOptions) (_ proxy.Machine, release func() error, _ error)
	// Expected lists the deviations that may excuse a finding.
	Expected []config.Deviation
	// CutsPower makes its faults power cuts, and its machines fit for them.
	CutsPower bool
}

// scenario is a scratch machine with the subject on it.
type scenario struct {
	*Runner
	machine *scratch.Machine
}

func (r *Runner) onMachine(ctx context.Context, play func(*scenario) error) (err error) {
	subject := r.OnMachine()
	for _, name := range r.data {
		if subject.Scripts[path.Base(name)], err = r.ReadData(name); err != nil {
			return err
		}
	}
	machine, release, err := r.Scratch(ctx, proxy.ScratchOptions{Kubeadm: r.Kubeadm, PowerCut: r.CutsPower})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, release()) }()

	s := &scenario{Runner: r}
	if s.machine, err = scratch.Install(ctx, r.Trial, machine, r.Store, subject); err != nil {
		return err
	}
	return play(s)
}

// prepare needs bystanders, and the names in the whole image, only to judge the recover command's damage.
func (s *scenario) prepare(ctx context.Context, wholeImage bool) error {
	judgesDamage := len(s.Recover) > 0 && !s.CutsPower
	if judgesDamage {
		if err := s.machine.PlantBystanders(ctx); err != nil {
			return err
		}
	}
	if err := s.machine.RunSetup(ctx); err != nil {
		return err
	}
	return s.machine.TakeFirstLook(ctx, wholeImage && judgesDamage)
}

// watched asks for a run of the bootstrap itself.
func (s *scenario) watched() trace.Request {
	request := s.machine.Request("wait-bootstrap", s.Command...)
	request.Keep = s.Keep
	if !s.StageLine.IsZero() {
		request.StageLine = s.StageLine.String()
	}
	if !s.ErrorLine.IsZero() {
		request.ErrorLine = s.ErrorLine.String()
	}
	if s.Helper != nil {
		request.Helper = s.Helper.Process.String()
	}
	return request
}

// again is watched for a run after the first. It lingers for a helper that a
// background job starts once the command has ended.
func (s *scenario) again() trace.Request {
	request := s.watched()
	if s.Helper != nil {
		request.Linger = s.machine.Hold()
	}
	return request
}
