package pod

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
	"github.com/aftermath-e2e/aftermath/internal/poll"
)

var attachedLine = regexp.MustCompile("^" + trace.AttachedLine + "$")

// follow records the daemons' steps from begin until done names no obstacle, or
// until the point's fault has landed.
func (s *scenario) follow(ctx context.Context, p Point, begin func(context.Context) error, wait string, done func(context.Context) (string, error)) (followed trace.Followed, err error) {
	interval := s.Trial.Interval(wait)
	request := trace.Following{
		PIDs: map[trace.Daemon]int{}, Aliases: s.ledger.aliases, After: p.After, Victim: p.Victim,
		Limit: 2*interval.Timeout + s.Trial.Interval("wait-collection").Timeout,
	}
	for _, daemon := range []trace.Daemon{trace.Kubelet, trace.Runtime, trace.Shim} {
		if process, err := s.daemon(daemon); err == nil {
			request.PIDs[daemon] = process.PID
		} else if daemon != trace.Shim {
			return followed, err
		}
	}
	encoded, err := json.Marshal(request)
	if err != nil {
		return followed, err
	}
	follower, err := s.host.Start(ctx, remote.Command{Args: s.host.ProbeArgs(trace.FollowSubcommand, string(encoded)), Watch: []string{attachedLine.String()}})
	if err != nil {
		return followed, err
	}
	if err = follower.WaitLine(ctx, attachedLine); err == nil {
		err = begin(ctx)
	}
	if err == nil && p.After == nil {
		err = poll.For(ctx, interval, "the pod", done)
	} else if err == nil {
		landed, stop := context.WithCancel(ctx)
		go func() {
			_, _ = follower.Wait(landed) // It also ends where the way into the node led through the victim.
			stop()
		}()
		if err = poll.For(landed, interval, "the pod", done); landed.Err() != nil && ctx.Err() == nil {
			err = nil
		}
		stop()
	}
	followed, failure := s.stopFollowing(ctx, follower)
	return followed, errors.Join(err, failure)
}

func (s *scenario) stopFollowing(ctx context.Context, follower *remote.Process) (followed trace.Followed, _ error) {
	var output []byte
	err := s.reach(ctx, func(ctx context.Context) error {
		err := follower.Signal(ctx, remote.SIGTERM)
		if err == nil || errors.Is(err, remote.ErrEnded) {
			_, err = follower.Wait(ctx)
		}
		if err == nil {
			output, err = follower.Output(ctx)
		}
		return err
	})
	if err != nil {
		return followed, err
	}
	if lines := bytes.Split(bytes.TrimSpace(output), []byte("\n")); json.Unmarshal(lines[len(lines)-1], &followed) != nil {
		return followed, fmt.Errorf("following kubelet and the runtime%s", remote.Quote(output))
	}
	return followed, nil
}

// reach does something on a node that may be out of reach while a daemon is down.
func (s *scenario) reach(ctx context.Context, do func(context.Context) error) error {
	return poll.For(ctx, s.Trial.Interval("wait-node"), "an answer from "+s.node.Name(), func(ctx context.Context) (string, error) {
		return poll.Obstacle(do(ctx))
	})
}
