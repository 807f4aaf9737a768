package supervisor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/aftermath-e2e/aftermath/internal/machine/unixrpc"
)

// Client calls a cluster's hub for a run. It is safe for concurrent use.
type Client struct {
	Dir Dir
	Run string
}

// Call sends a request in the run's name.
func (c Client) Call(ctx context.Context, r Request, files ...*os.File) (Response, error) {
	r.Run = c.Run
	answer, err := unixrpc.Call[Response](ctx, c.Dir.socket(), r, files...)
	if errors.Is(err, unixrpc.ErrUnreachable) {
		err = fmt.Errorf("the embedded cluster is gone: %w", err)
	}
	return answer, err
}

// Do is Call for a verb that has no answer.
func (c Client) Do(ctx context.Context, r Request) error {
	_, err := c.Call(ctx, r)
	return err
}

// Fetch is Call for a verb that delivers a file.
func (c Client) Fetch(ctx context.Context, verb Verb) (*os.File, error) {
	return unixrpc.Fetch(func(mailbox *os.File) error {
		_, err := c.Call(ctx, Request{Verb: verb}, mailbox)
		return err
	})
}

// StartTrial starts a trial's cluster, whose API server gets a port on the caller's loopback.
func (c Client) StartTrial(ctx context.Context, settings Settings, archives []string) (Machine, error) {
	port, err := listenOnLoopback()
	if err != nil {
		return Machine{}, err
	}
	defer func() { _ = port.Close() }()
	answer, err := c.Call(ctx, Request{Verb: Trial, Cluster: settings, Archives: archives}, port)
	return answer.Machine, err
}

// Join waits until the cluster is ready, and begins the run. The run ends with
// Leave, when the returned line is closed, or when this process dies.
func (c Client) Join(ctx context.Context, options JoinOptions) (io.Closer, error) {
	_, line, err := unixrpc.Hold[Response](ctx, c.Dir.socket(), Request{Verb: verbJoin, Run: c.Run, Join: options})
	return line, err
}
