package bootstrap

import (
	"context"
	"crypto/rand"
	"errors"
	"path"
	"time"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/harness/scratch"
	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
)

// Runner runs a subject's scenarios, each on a machine of its own.
type Runner struct {
	Subject
	Trial    scratch.Trial
	Turns    sweep.Turns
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
	// clusterTook is how long it took to set up the cluster that the subject joins or upgrades.
	clusterTook time.Duration
	// peerBefore is what the state command printed once the peer was set up.
	peerBefore []sweep.Fact
	collection collection
}

func (r *Runner) onMachine(ctx context.Context, play func(*scenario) error) (err error) {
	subject := r.OnMachine()
	for _, name := range r.data {
		if subject.Scripts[path.Base(name)], err = r.ReadData(name); err != nil {
			return err
		}
	}
	s, options := &scenario{Runner: r}, proxy.ScratchOptions{Kubeadm: r.Kubeadm, PowerCut: r.CutsPower, Upgrade: r.oldInstall != nil}
	playOwn := func() error {
		return r.install(ctx, options, subject, func(machine *scratch.Machine) error {
			s.machine = machine
			return play(s)
		})
	}
	if r.peer == nil {
		return playOwn()
	}
	options.Network = rand.Text()
	return r.install(ctx, proxy.ScratchOptions{Kubeadm: r.Kubeadm, Network: options.Network}, scratch.Subject{Dir: subject.Dir}, func(peer *scratch.Machine) error {
		if err := s.setUpPeer(ctx, peer, subject.Scripts); err != nil {
			return err
		}
		return playOwn()
	})
}

// install lends use a new machine with the subject on it.
func (r *Runner) install(ctx context.Context, options proxy.ScratchOptions, subject scratch.Subject, use func(*scratch.Machine) error) (err error) {
	machine, release, err := r.Scratch(ctx, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, release()) }()
	installed, err := scratch.Install(ctx, r.Trial, machine, r.Store, subject)
	if err != nil {
		return err
	}
	return use(installed)
}

// prepare needs bystanders, and the names in the whole image, only to judge the recover command's damage.
func (s *scenario) prepare(ctx context.Context, wholeImage bool) error {
	if s.judgesDamage() {
		if err := s.machine.PlantBystanders(ctx); err != nil {
			return err
		}
	}
	if err := s.machine.RunSetup(ctx); err != nil {
		return err
	}
	// The garbage of the setup is nobody's loss.
	if s.judgesDamage() && len(s.Setup) > 0 {
		if err := s.collect(ctx); err != nil {
			return err
		}
	}
	if err := s.installOld(ctx); err != nil {
		return err
	}
	if err := s.lookAtPeer(ctx); err != nil {
		return err
	}
	return s.machine.TakeFirstLook(ctx, wholeImage && s.judgesDamage())
}

func (r *Runner) judgesDamage() bool { return len(r.Recover) > 0 && !r.CutsPower }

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
