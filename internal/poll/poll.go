// Package poll is the suite's one way to wait. It always looks once more after
// its time is up, so that a slow look cannot blame a subject for the past.
//
// Programs that run on nodes use it too, so it must not import e2e/config.
package poll

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Interval is how long to wait and how often to look. A config.Interval is one.
type Interval = struct{ Timeout, Poll time.Duration }

// lookGrace is how long a look may outlast its wait before it counts as hung.
const lookGrace = 2 * time.Minute

// ErrTimeUp tells a wait that ran out from one that was cancelled or could not look.
var ErrTimeUp = errors.New("the time is up")

// TimeUp is ErrTimeUp with the details.
type TimeUp struct {
	What, LastSeen string
	Waited         time.Duration
}

func (e *TimeUp) Error() string {
	return fmt.Sprintf("waited %s for %s: %s", e.Waited, e.What, e.LastSeen)
}

func (*TimeUp) Unwrap() error { return ErrTimeUp }

// For looks until look names no obstacle. It ends with a *TimeUp if the last
// look still names one, and with another error if a look fails or hangs.
func For(ctx context.Context, interval Interval, what string, look func(context.Context) (obstacle string, err error)) error {
	lastSeen, deadline := "nothing", time.Now().Add(interval.Timeout)
	err := Until(ctx, interval, 0, func() (bool, error) {
		ctx, cancel := context.WithTimeout(ctx, max(time.Until(deadline), 0)+lookGrace)
		defer cancel()
		obstacle, err := look(ctx)
		if obstacle == "" || err != nil {
			return true, err
		}
		if ctx.Err() == nil {
			lastSeen = obstacle
		}
		return false, context.Cause(ctx)
	})
	if err == nil {
		return nil
	}
	if err == ErrTimeUp { //nolint:errorlint // A wrapped one is that of a wait inside the look.
		return &TimeUp{What: what, LastSeen: lastSeen, Waited: interval.Timeout}
	}
	return fmt.Errorf("waiting for %s (last seen: %s): %w", what, lastSeen, err)
}

// Until is For for a caller that explains the outcome and bounds its looks itself.
// The pause grows with the time waited, from the interval's own up to maxPause.
func Until(ctx context.Context, interval Interval, maxPause time.Duration, look func() (done bool, err error)) error {
	return loop(ctx, interval, 0, maxPause, look)
}

// Settle looks until the answer has been yes for as long as hold. A no starts the
// hold again. What stays dirty is looked at less often, to spare the other specs' CPU.
func Settle(ctx context.Context, interval Interval, hold time.Duration, look func() (clean bool, err error)) error {
	return loop(ctx, interval, hold, interval.Timeout, look)
}

// loop gives ErrTimeUp for a no from a look that began after the interval had run out.
func loop(ctx context.Context, interval Interval, hold, maxPause time.Duration, look func() (bool, error)) error {
	var yesSince time.Time
	for started := time.Now(); ; {
		lookedAt := time.Now()
		yes, err := look()
		pause := interval.Poll
		switch waited := time.Since(started); {
		case err != nil:
			return err
		case !yes && lookedAt.Sub(started) >= interval.Timeout:
			return ErrTimeUp
		case !yes:
			yesSince, pause = time.Time{}, min(max(pause, min(waited/4, maxPause)), interval.Timeout-waited)
		case yesSince.IsZero():
			yesSince = lookedAt
		}
		if yes && lookedAt.Sub(yesSince) >= hold {
			return nil
		}
		if err := Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// Sleep lets time pass, unless ctx ends first.
func Sleep(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(length):
		return nil
	}
}

// IgnoreTimeUp serves a wait whose last look is the answer either way.
func IgnoreTimeUp(err error) error {
	if errors.Is(err, ErrTimeUp) {
		return nil
	}
	return err
}

// Obstacle makes an obstacle of an error that may pass.
func Obstacle(err error) (string, error) {
	if err == nil {
		return "", nil
	}
	return err.Error(), nil
}
