package poll

import (
	"context"
	"time"
)

// Settle looks until the answer has been yes for as long as hold. A no starts the
// hold again, or gives ErrTimeUp if the interval had run out when that look began.
func Settle(ctx context.Context, interval Interval, hold time.Duration, look func() (clean bool, err error)) error {
	var cleanSince time.Time
	for started := time.Now(); ; {
		lookedAt := time.Now()
		clean, err := look()
		pause := interval.Poll
		switch {
		case err != nil:
			return err
		case !clean && lookedAt.Sub(started) >= interval.Timeout:
			return ErrTimeUp
		case !clean:
			// What has stayed for long is looked at less often, to spare the other specs' CPU.
			cleanSince, pause = time.Time{}, min(max(pause, time.Since(started)/10), interval.Timeout-time.Since(started))
		case cleanSince.IsZero():
			cleanSince = lookedAt
		}
		if clean && lookedAt.Sub(cleanSince) >= hold {
			return nil
		}
		if err := Sleep(ctx, pause); err != nil {
			return err
		}
	}
}
