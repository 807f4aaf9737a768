package proxy

import (
	"context"
	"fmt"
	"io"
)

// Machine is somewhere to run commands: a node or a scratch machine.
type Machine interface {
	// Name is the node's name, or a scratch machine's host name.
	Name() string

	Platform() Platform

	// Exec runs a command with full rights and waits for it. A command that ran
	// and failed gives an *ExitError. Processes that it detached live on.
	//
	// On Linux it runs in the machine's PID and network namespaces, with sh, cat,
	// chmod, mkdir and mv on PATH and with ToolDir writable. On a node its root
	// may be a container's: the node's own root is always /proc/1/root.
	Exec(ctx context.Context, command Command) error

	// Release gives the machine back, and removes it if it was made on request.
	Release(ctx context.Context) error
}

// PowerCutter is a scratch machine or a claimed node that can lose its power.
type PowerCutter interface {
	Machine

	// Sync makes all that has been written so far outlast a cut.
	Sync(ctx context.Context) error

	// CutPower ends every process at once, drops what was not synced, and returns
	// once the machine has booted again.
	CutPower(ctx context.Context, options PowerCutOptions) error
}

// PowerCutOptions varies a power cut.
type PowerCutOptions struct {
	// KeepNames keeps the unsynced names of files, and drops only their data.
	KeepNames bool
}

// ToolDir is where the suite puts its own programs and their files on a Linux
// machine. What is beneath it is never residue.
const ToolDir = "/opt/aftermath"

// Platform names a machine's system as GOOS and GOARCH do.
type Platform struct {
	OS   string
	Arch string
}

// Command is a program and its arguments. No shell reads them. A nil stream is
// empty or discarded.
type Command struct {
	Args   []string
	Stdin  io.Reader
	Stdout io.Writer
	Stderr io.Writer
}

// ExitError reports a command that ran and did not exit with 0.
type ExitError struct {
	Code int
}

func (e *ExitError) Error() string { return fmt.Sprintf("exit code %d", e.Code) }

// Node is a cluster node that one spec has to itself.
type Node interface {
	Machine

	// StopKubelet kills the kubelet and keeps it down. Containers run on.
	StopKubelet(ctx context.Context) error

	// StartKubelet undoes StopKubelet.
	StartKubelet(ctx context.Context) error

	// Reboot resets the machine, which keeps its disk and its instance ID. It
	// does not wait for the Node to be Ready. It needs Reboot.
	Reboot(ctx context.Context, options RebootOptions) error

	// Replace destroys the machine without warning, and boots one with a new
	// instance ID and an empty disk. It does not wait for the new kubelet to
	// register. Afterwards the Node value stands for the new machine, whose
	// name may differ. It needs Replace.
	Replace(ctx context.Context, options ReplaceOptions) error
}

// RebootOptions varies a reboot.
type RebootOptions struct {
	// NewCertificate drops the kubelet's client certificate, so that it asks for
	// another. A provider that cannot do that returns an *Unsupported.
	NewCertificate bool
}

// ReplaceOptions varies a replacement.
type ReplaceOptions struct {
	// Name is the name wanted for the new machine; empty asks for the old one.
	// A provider that does not choose names ignores it.
	Name string

	// Between, if set, runs after the old machine is gone and before the new one
	// boots. Where the two are one step, it runs just before that step.
	Between func(ctx context.Context) error
}
