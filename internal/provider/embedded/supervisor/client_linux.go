package supervisor

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/aftermath-e2e/aftermath/internal/machine/unixrpc"
)

// Client calls a cluster's hub for a run. It is safe for concurrent use.
type Client struct {
	Dir Dir
	Run string
}

// Call sends a request in the run's name.
func (c Client) Call(ctx context.Context, r Request) (Response, error) {
	r.Run = c.Run
	answer, err := unixrpc.Call[Response](ctx, c.Dir.socket(), r)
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

// Join waits until the cluster is ready, and begins the run. The run ends with
// Leave, when the returned line is closed, or when this process dies.
func (c Client) Join(ctx context.Context, options JoinOptions) (io.Closer, error) {
	_, line, err := unixrpc.Hold[Response](ctx, c.Dir.socket(), Request{Verb: verbJoin, Run: c.Run, Join: options})
	return line, err
}
