package sandbox

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"reflect"
	"time"

	"golang.org/x/sys/unix"

	"github.com/aftermath-e2e/aftermath/internal/capture"
	"github.com/aftermath-e2e/aftermath/internal/machine/unixrpc"
)

// Client calls a sandbox's init. It needs no rights but to the socket.
type Client struct {
	Socket string
}

// Define tells init of a service, and does not start it.
func (c Client) Define(ctx context.Context, service Service, log *os.File) error {
	_, err := unixrpc.Call[response](ctx, c.Socket, request{Define: &service}, log)
	return err
}

// Control acts on a service, and returns its state afterwards.
func (c Client) Control(ctx context.Context, service string, action Action) (Status, error) {
	answer, err := unixrpc.Call[response](ctx, c.Socket, request{Control: &control{service, action}})
	return answer.Status, err
}

// Exec runs a command and returns its exit code. Nil streams are empty or
// discarded. It does not wait for processes that the command left behind. If
// ctx ends, the command's process group is killed.
func (c Client) Exec(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) (code int, err error) {
	in, finishInput, err := capture.Input(stdin)
	if err != nil {
		return 0, err
	}
	defer func() { err = cmp.Or(err, finishInput()) }()

	out, err := newOutput(stdout)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, out.finish()) }()
	diagnostics := out
	if stdout == nil || !reflect.ValueOf(stdout).Comparable() || stdout != stderr {
		if diagnostics, err = newOutput(stderr); err != nil {
			return 0, err
		}
		defer func() { err = errors.Join(err, diagnostics.finish()) }()
	}

	answer, err := unixrpc.Call[response](ctx, c.Socket, request{Exec: args}, in, out.theirs, diagnostics.theirs)
	return answer.ExitCode, err
}

// output copies a pipe to a writer while a command runs.
type output struct {
	ours, theirs *os.File
	writer       io.Writer
	copied       chan error
}

func newOutput(writer io.Writer) (*output, error) {
	ours, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	if writer == nil {
		writer = io.Discard
	}
	o := &output{ours: ours, theirs: theirs, writer: writer, copied: make(chan error, 1)}
	go func() {
		_, err := io.Copy(writer, struct{ io.Reader }{ours})
		if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			_, _ = io.Copy(io.Discard, ours) // keep the command from blocking
		} else {
			err = nil
		}
		o.copied <- err
	}()
	return o, nil
}

// finish passes on what is in the pipe now. A process that was left behind may
// hold the pipe for ever, and closing it could kill that process: so what comes
// later is read and dropped.
func (o *output) finish() error {
	_ = o.theirs.Close()
	_ = o.ours.SetReadDeadline(time.Now())
	err := <-o.copied
	_ = o.ours.SetReadDeadline(time.Time{})
	if err == nil {
		err = o.flush()
	}
	go func() {
		_, _ = io.Copy(io.Discard, o.ours)
		_ = o.ours.Close()
	}()
	return err
}

func (o *output) flush() error {
	raw, err := o.ours.SyscallConn()
	if err != nil {
		return err
	}
	var waiting int
	if failed := raw.Control(func(fd uintptr) { waiting, err = unix.IoctlGetInt(int(fd), unix.TIOCINQ) }); failed != nil || err != nil {
		return errors.Join(failed, err)
	}
	_, err = io.CopyN(o.writer, o.ours, int64(waiting))
	return err
}
