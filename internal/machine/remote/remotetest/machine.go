// Package remotetest offers a test machine as a proxy.Machine, with the real probe.
package remotetest

import (
	"context"
	"errors"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
	"github.com/aftermath-e2e/aftermath/internal/selftest/testmachine"
)

// Machine is a proxy.Machine.
type Machine struct {
	// Env adds to the environment of its commands.
	Env []string
	// Wrapper is put before each command, inside the machine.
	Wrapper []string
	machine *testmachine.Machine
}

// NewMachine makes a machine that goes when the test ends.
func NewMachine(t testing.TB) *Machine {
	t.Helper()
	return &Machine{machine: testmachine.New(t)}
}

// Attach puts the real probe on the machine.
func (m *Machine) Attach(t testing.TB) *remote.Host {
	t.Helper()
	host, err := remote.Attach(t.Context(), m, Store(t))
	if err != nil {
		t.Fatal(err)
	}
	return host
}

// Store opens the user's store of programs.
func Store(t testing.TB) *programs.Store {
	t.Helper()
	store, err := programs.NewStore(programs.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return store
}

// Name implements proxy.Machine.
func (m *Machine) Name() string { return "test-machine" }

// Platform implements proxy.Machine.
func (m *Machine) Platform() proxy.Platform { return proxy.Platform(programs.Host()) }

// Release implements proxy.Machine.
func (m *Machine) Release(context.Context) error { return nil }

// Exec implements proxy.Machine.
func (m *Machine) Exec(ctx context.Context, command proxy.Command) error {
	cmd := m.machine.Command(ctx, slices.Concat(m.Wrapper, command.Args)...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = append(cmd.Env, m.Env...), command.Stdin, command.Stdout, command.Stderr
	cmd.WaitDelay = time.Second
	err := cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return &proxy.ExitError{Code: exit.ExitCode()}
	}
	return err
}
