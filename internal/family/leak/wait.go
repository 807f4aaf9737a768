package leak

import (
	"context"
	"time"

	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
	"github.com/aftermath-e2e/aftermath/internal/poll"
)

func within(ctx context.Context, limit time.Duration, wait func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err := wait(limited)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		return poll.ErrTimeUp
	}
	return err
}

// awaitReady gives nil, remote.ErrEnded or poll.ErrTimeUp, unless something broke.
func (s *Scenario) awaitReady(ctx context.Context, run *remote.Process) error {
	return within(ctx, s.Interval("wait-start").Timeout, func(ctx context.Context) error {
		if !s.launcher.ReadyLine.IsZero() {
			return run.WaitLine(ctx, s.launcher.ReadyLine.Regexp)
		}
		exit, err := run.Wait(ctx)
		if err == nil && !exit.Success() {
			return remote.ErrEnded
		}
		return err
	})
}

func awaitExit(ctx context.Context, run *remote.Process, limit time.Duration) (exit remote.Exit, err error) {
	err = within(ctx, limit, func(ctx context.Context) (err error) {
		exit, err = run.Wait(ctx)
		return err
	})
	return exit, err
}

// catch polls at a steady rate, for a moment that may not last.
func (s *Scenario) catch(ctx context.Context, name string, done func() (bool, error)) error {
	interval := s.Interval(name)
	return poll.Until(ctx, interval, interval.Poll, done)
}
