package embedded

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/machine/sandbox"
	"github.com/aftermath-e2e/aftermath/internal/provider/embedded/supervisor"
)

// machine is a sandbox that was made for the caller.
type machine struct {
	cluster supervisor.Client
	id      int
	init    sandbox.Client
	// name changes when a node is replaced.
	name atomic.Pointer[string]
}

func newMachine(cluster supervisor.Client, made supervisor.Machine) *machine {
	m := &machine{cluster: cluster, id: made.ID, init: sandbox.Client{Socket: made.Socket}}
	m.name.Store(&made.Name)
	return m
}

func (m *machine) Name() string { return *m.name.Load() }

func (*machine) Platform() proxy.Platform { return proxy.Platform(programs.Linux()) }

func (m *machine) Exec(ctx context.Context, command proxy.Command) error {
	code, err := m.init.Exec(ctx, command.Args, command.Stdin, command.Stdout, command.Stderr)
	if err != nil {
		return fmt.Errorf("running a command on %s: %w", m.Name(), err)
	} else if code != 0 {
		return &proxy.ExitError{Code: code}
	}
	return nil
}

func (m *machine) Release(ctx context.Context) error {
	return m.cluster.Do(ctx, supervisor.Request{Verb: supervisor.Release, ID: m.id})
}

// borrowed is a machine that is not the caller's to remove.
type borrowed struct{ *machine }

func (borrowed) Release(context.Context) error { return nil }

// powerCutter is a machine on a real file system.
type powerCutter struct{ *machine }

func (m powerCutter) Sync(ctx context.Context) error {
	return m.cluster.Do(ctx, supervisor.Request{Verb: supervisor.Sync, ID: m.id})
}

func (m powerCutter) CutPower(ctx context.Context, options proxy.PowerCutOptions) error {
	return m.cluster.Do(ctx, supervisor.Request{Verb: supervisor.CutPower, ID: m.id, KeepNames: options.KeepNames})
}

// node is a claimed node.
type node struct{ *machine }

// nodeOnDisk is a claimed node that can lose its power.
type nodeOnDisk struct {
	*machine
	node
	powerCutter
}

func (n node) StopKubelet(ctx context.Context) error {
	_, err := n.init.Control(ctx, supervisor.KubeletService, sandbox.Kill)
	return err
}

func (n node) StartKubelet(ctx context.Context) error {
	_, err := n.init.Control(ctx, supervisor.KubeletService, sandbox.Start)
	return err
}

func (n node) Reboot(ctx context.Context, options proxy.RebootOptions) error {
	return n.cluster.Do(ctx, supervisor.Request{Verb: supervisor.Reboot, ID: n.id, NewCertificate: options.NewCertificate})
}

func (n node) Replace(ctx context.Context, options proxy.ReplaceOptions) error {
	if err := n.cluster.Do(ctx, supervisor.Request{Verb: supervisor.Destroy, ID: n.id}); err != nil {
		return err
	}
	if options.Between != nil {
		if err := options.Between(ctx); err != nil {
			return err
		}
	}
	made, err := n.cluster.Call(ctx, supervisor.Request{Verb: supervisor.Recreate, ID: n.id, Name: cmp.Or(options.Name, n.Name())})
	if err == nil {
		n.name.Store(&made.Machine.Name)
	}
	return err
}
