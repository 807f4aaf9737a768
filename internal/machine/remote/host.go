// Package remote does things on a Linux machine through the probe: it takes
// snapshots, runs and watches commands, and moves files.
package remote

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"time"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/machine/probe"
)

// Host is a machine with the probe on it. It is safe for concurrent use.
type Host struct {
	Machine proxy.Machine
	store   *programs.Store
	probe   string
}

// Attach puts the probe on a machine, unless it is there already. Attach again
// after a reboot or a replacement.
func Attach(ctx context.Context, machine proxy.Machine, store *programs.Store) (*Host, error) {
	if system := machine.Platform().OS; system != "linux" {
		return nil, fmt.Errorf("the probe needs Linux, and %s runs %s", machine.Name(), system)
	}
	host := &Host{Machine: machine, store: store}
	var err error
	if host.probe, err = host.PutProgram(ctx, programs.Probe); err != nil {
		return nil, err
	}
	return host, nil
}

// Snapshot looks at the machine. It never lists the probe, what carries it into
// the machine, or a file or mount under proxy.ToolDir.
func (h *Host) Snapshot(ctx context.Context, options residue.Options) (*residue.Snapshot, error) {
	return Call[*residue.Snapshot](ctx, h, "snapshot", options)
}

// ProbeArgs is the argument list that runs a probe subcommand through Machine.Exec.
func (h *Host) ProbeArgs(args ...string) []string { return append([]string{h.probe}, args...) }

// Call runs a probe subcommand that is built on probe.Serve, in one round trip.
func Call[Out, In any](ctx context.Context, h *Host, subcommand string, value In) (Out, error) {
	request := probe.Request[In]{Value: value}
	if deadline, ok := ctx.Deadline(); ok {
		// A little longer, so that the caller sees its own context end.
		request.Timeout = max(time.Until(deadline), 0) + time.Second
	}
	var in, out bytes.Buffer
	var answer Out
	err := gob.NewEncoder(&in).Encode(request)
	if err == nil {
		err = h.exec(ctx, h.ProbeArgs(subcommand), &in, &out)
	}
	if err == nil {
		answer, err = probe.ReadAnswer[Out](&out)
	}
	if err != nil {
		return answer, fmt.Errorf("%s on %s: %w", subcommand, h.Machine.Name(), err)
	}
	return answer, nil
}

func (h *Host) exec(ctx context.Context, args []string, stdin io.Reader, stdout io.Writer) error {
	var stderr bytes.Buffer
	err := h.Machine.Exec(ctx, proxy.Command{Args: args, Stdin: stdin, Stdout: stdout, Stderr: &stderr})
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	default:
		return fmt.Errorf("%w%s", err, Quote(stderr.Bytes()))
	}
}
