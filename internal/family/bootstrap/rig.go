package bootstrap

import (
	"context"
	"errors"
	"os"
	"path"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
)

// workDir is outside ToolDir, so that what a bootstrap leaves beside itself counts.
const workDir = "/srv/bootstrap"

// Trial is what a lab needs of the running spec.
type Trial interface {
	Step(format string, args ...any)
	Interval(name string) config.Interval
}

// Lab runs a subject's scenarios, each on a machine of its own.
type Lab struct {
	Subject
	Trial    Trial
	Store    *programs.Store
	ReadData func(path string) ([]byte, error)
	// Scratch makes a machine, which the lab releases when it is done with it.
	Scratch func(context.Context, proxy.ScratchOptions) (proxy.Machine, error)
}

// rig is a scratch machine with the subject on it.
type rig struct {
	Lab
	host *remote.Host
	// before is the machine before the first try.
	before *residue.Snapshot
}

func (l Lab) withRig(ctx context.Context, scenario func(*rig) error) (err error) {
	machine, err := l.Scratch(ctx, proxy.ScratchOptions{Kubeadm: l.Kubeadm})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, machine.Release(ctx)) }()

	r := &rig{Lab: l}
	if r.host, err = remote.Attach(ctx, machine, l.Store); err != nil {
		return err
	}
	if err := r.install(ctx); err != nil {
		return err
	}
	if len(l.Recover) > 0 {
		if r.before, err = r.host.Snapshot(ctx, residue.Options{}); err != nil {
			return err
		}
	}
	return scenario(r)
}

func (r *rig) install(ctx context.Context) error {
	if r.Files != "" {
		return r.host.PutDir(ctx, os.DirFS(r.Files), workDir)
	}
	if _, err := r.host.Do(ctx, "mkdir", "-p", workDir); err != nil {
		return err
	}
	for _, name := range r.data {
		content, err := r.ReadData(name)
		if err != nil {
			return err
		}
		if err := r.host.WriteFile(ctx, path.Join(workDir, path.Base(name)), content, 0o755); err != nil {
			return err
		}
	}
	if r.program == "" {
		return nil
	}
	program, err := r.host.PutProgram(ctx, r.program)
	if err == nil {
		_, err = r.host.Do(ctx, "ln", "-s", program, workDir)
	}
	return err
}

func (r *rig) machine() string { return r.host.Machine.Name() }

// plainly asks for a run of which only the end and the output matter.
func (r *rig) plainly(args []string) trace.Request {
	return trace.Request{
		// Python holds its lines back when it prints to a file.
		Command: remote.Command{Args: args, Dir: workDir, Env: []string{"PYTHONUNBUFFERED=1"}},
		Limit:   r.Trial.Interval("wait-bootstrap").Timeout, ExitLimit: r.Trial.Interval("wait-exit").Timeout,
	}
}

// watched asks for a run of the bootstrap itself.
func (r *rig) watched() trace.Request {
	request := r.plainly(r.Command)
	request.StageLine, request.Keep = r.StageLine.String(), r.Keep
	if !r.ErrorLine.IsZero() {
		request.ErrorLine = r.ErrorLine.String()
	}
	if r.Helper != nil {
		request.Helper = r.Helper.Process.String()
	}
	return request
}

// again is watched for a run after the first. It lingers for a helper that a
// background job starts once the command has ended.
func (r *rig) again() trace.Request {
	request := r.watched()
	if r.Helper != nil {
		request.Linger = r.hold()
	}
	return request
}

func (r *rig) run(ctx context.Context, request trace.Request) (trace.Record, error) {
	return remote.Call[trace.Record](ctx, r.host, "trace", request)
}

func (r *rig) look(ctx context.Context, kinds ...residue.Kind) (*residue.Snapshot, error) {
	return r.host.Snapshot(ctx, residue.Options{Kinds: kinds})
}
