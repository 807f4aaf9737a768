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

func (c Client) call(ctx context.Context, r request) (response, error) {
	r.Run = c.Run
	answer, err := unixrpc.Call[response](ctx, c.Dir.socket(), r)
	if errors.Is(err, unixrpc.ErrUnreachable) {
		err = fmt.Errorf("the embedded cluster is gone: %w", err)
	}
	return answer, err
}

func (c Client) machine(ctx context.Context, r request) (Machine, error) {
	answer, err := c.call(ctx, r)
	return answer.Machine, err
}

func (c Client) do(ctx context.Context, r request) error {
	_, err := c.call(ctx, r)
	return err
}

// Join waits until the cluster is ready, and begins the run. The run ends with
// Leave, when the returned line is closed, or when this process dies.
func (c Client) Join(ctx context.Context, options JoinOptions) (io.Closer, error) {
	_, line, err := unixrpc.Hold[response](ctx, c.Dir.socket(), request{Verb: verbJoin, Run: c.Run, Join: options})
	return line, err
}

// Leave ends the run, and returns once its machines are gone.
func (c Client) Leave(ctx context.Context) error { return c.do(ctx, request{Verb: verbLeave}) }

// Keep lets the cluster outlive its owner. Dir.Kept gives the fingerprint back.
func (c Client) Keep(ctx context.Context, fingerprint string) error {
	return c.do(ctx, request{Verb: verbKeep, Fingerprint: fingerprint})
}

// Watch returns when the cluster fails, with the cause, or when ctx ends.
func (c Client) Watch(ctx context.Context) error { return c.do(ctx, request{Verb: verbWatch}) }

// Logs returns those of the cluster and of the run's machines, released ones too.
func (c Client) Logs(ctx context.Context) ([]Log, error) {
	answer, err := c.call(ctx, request{Verb: verbLogs})
	return answer.Logs, err
}

// Find returns the live machine with a name.
func (c Client) Find(ctx context.Context, name string) (Machine, error) {
	return c.machine(ctx, request{Verb: verbFind, Name: name})
}

// InstanceID identifies the machine behind a node's name. It is empty if there is none.
func (c Client) InstanceID(ctx context.Context, name string) (string, error) {
	answer, err := c.call(ctx, request{Verb: verbInstanceID, Name: name})
	return answer.InstanceID, err
}

// Preload imports images ahead of the first machine that needs them.
func (c Client) Preload(ctx context.Context, software Software) error {
	return c.do(ctx, request{Verb: verbPreload, Software: software})
}

// Scratch makes a machine that is no part of the cluster.
func (c Client) Scratch(ctx context.Context, software Software) (Machine, error) {
	return c.machine(ctx, request{Verb: verbScratch, Software: software})
}

// Companion returns the run's one machine in the API server's network namespace.
func (c Client) Companion(ctx context.Context) (Machine, error) {
	return c.machine(ctx, request{Verb: verbCompanion})
}

// Claim adds a node, and waits until it is Ready.
func (c Client) Claim(ctx context.Context, options NodeOptions) (Machine, error) {
	return c.machine(ctx, request{Verb: verbClaim, Node: options})
}

// Reboot cuts a claimed node's power and boots it again.
func (c Client) Reboot(ctx context.Context, id int, newCertificate bool) error {
	return c.do(ctx, request{Verb: verbReboot, ID: id, NewCertificate: newCertificate})
}

// Destroy ends a claimed node's instance, and tells the API nothing.
func (c Client) Destroy(ctx context.Context, id int) error {
	return c.do(ctx, request{Verb: verbDestroy, ID: id})
}

// Recreate boots a new instance for a claimed node.
func (c Client) Recreate(ctx context.Context, id int, name string) (Machine, error) {
	return c.machine(ctx, request{Verb: verbRecreate, ID: id, Name: name})
}

// Release removes a machine, with the Nodes, pods and certificate requests of
// all the names that it has had.
func (c Client) Release(ctx context.Context, id int) error {
	return c.do(ctx, request{Verb: verbRelease, ID: id})
}
