package subpath

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/internal/poll"
)

// timeout is a wait that used all its time.
type timeout struct {
	what, lastSeen string
	waited         time.Duration
}

func (e *timeout) Error() string {
	return fmt.Sprintf("waited %s for %s; last seen: %s", e.waited, e.what, e.lastSeen)
}

// await polls until look names no obstacle. An error ends it at once.
func await(ctx context.Context, interval config.Interval, what string, look func(context.Context) (obstacle string, err error)) error {
	var obstacle string
	err := poll.Until(ctx, interval, interval.Poll, func() (done bool, err error) {
		obstacle, err = look(ctx)
		return obstacle == "", err
	})
	switch {
	case errors.Is(err, poll.ErrTimeUp):
		return &timeout{what: what, lastSeen: obstacle, waited: interval.Timeout}
	case err != nil && ctx.Err() != nil:
		return fmt.Errorf("waiting for %s: %w; last seen: %s", what, err, obstacle)
	}
	return err
}
