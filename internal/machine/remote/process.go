package remote

import (
	"context"
	"fmt"
	"regexp"

	"github.com/aftermath-e2e/aftermath/internal/machine/probe"
)

// The types that travel to and from the probe.
type (
	Command = probe.Command
	Result  = probe.Result
	Exit    = probe.Exit
	Signal  = probe.Signal
)

// The signals that specs send.
const (
	SIGINT  Signal = "SIGINT"
	SIGTERM Signal = "SIGTERM"
	SIGKILL Signal = "SIGKILL"
	SIGSTOP Signal = "SIGSTOP"
	SIGCONT Signal = "SIGCONT"
)

// ErrEnded means that the process ended before a line or a signal.
var ErrEnded = probe.ErrEnded

// Run runs a command to its end. One that ran and failed is no error: see Result.Exit.
func (h *Host) Run(ctx context.Context, command Command) (Result, error) {
	return Call[Result](ctx, h, "run", command)
}

// Do runs a command that must exit with 0, and returns its output.
func (h *Host) Do(ctx context.Context, args ...string) ([]byte, error) {
	result, err := h.Run(ctx, Command{Args: args})
	if err == nil && !result.Exit.Success() {
		err = fmt.Errorf("%q on %s ended with %s%s", args, h.Machine.Name(), result.Exit, Quote(result.Output))
	}
	return result.Output, err
}

// Process is a command that runs detached, in a session of its own.
type Process struct {
	probe.Started
	host *Host
}

// Start starts a command that runs until it ends, is signalled or loses its machine.
func (h *Host) Start(ctx context.Context, command Command) (*Process, error) {
	started, err := Call[probe.Started](ctx, h, "start", command)
	if err != nil {
		return nil, err
	}
	return h.Adopt(started), nil
}

// Adopt takes over a command that a probe subcommand started with probe.Start.
func (h *Host) Adopt(started probe.Started) *Process { return &Process{Started: started, host: h} }

// Signal signals the process alone.
func (p *Process) Signal(ctx context.Context, signal Signal) error {
	_, err := Call[probe.None](ctx, p.host, "signal", probe.SignalRequest{Started: p.Started, Signal: signal})
	return err
}

// Wait waits for the process to end. If ctx ends first, the error wraps ctx.Err().
func (p *Process) Wait(ctx context.Context) (Exit, error) {
	return Call[Exit](ctx, p.host, "wait", p.Started)
}

// Exited does not wait.
func (p *Process) Exited(ctx context.Context) (exit Exit, ended bool, err error) {
	status, err := Call[probe.Status](ctx, p.host, "status", p.Started)
	return status.Exit, status.Ended, err
}

// Output is the first and last 256 KiB of stdout and stderr together.
func (p *Process) Output(ctx context.Context) ([]byte, error) {
	return Call[[]byte](ctx, p.host, "output", p.Started)
}

// WaitLine waits for a line that matches one of Command.Watch, or gives ErrEnded.
// A line with no end counts once it has stopped growing.
func (p *Process) WaitLine(ctx context.Context, pattern *regexp.Regexp) error {
	_, err := Call[[]string](ctx, p.host, "lines", probe.LineRequest{Started: p.Started, Pattern: pattern.String(), Wait: true})
	return err
}

// Lines gives the lines so far that match one of Command.Watch.
func (p *Process) Lines(ctx context.Context, pattern *regexp.Regexp) ([]string, error) {
	return Call[[]string](ctx, p.host, "lines", probe.LineRequest{Started: p.Started, Pattern: pattern.String()})
}
