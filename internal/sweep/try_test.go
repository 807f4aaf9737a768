package sweep

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

type oneTurn chan struct{}

func (o oneTurn) Turn(context.Context, string, int) func() {
	o <- struct{}{}
	return func() { <-o }
}

func TestATryKeepsItsTurnUntilItIsIdleOrStalled(t *testing.T) {
	for neverIdle, want := range map[bool][]float64{false: {0, 2, 12, 102}, true: {0, 102, 252, 353}} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			pace := Pace{Turns: make(oneTurn, 1), Most: 3, Patience: 10 * time.Second, NeverIdle: neverIdle}
			// Each works for so many seconds, and then watches for 100.
			began := Try(t.Context(), pace, []time.Duration{2, 50, 1, 1}, func(work time.Duration, idle func()) float64 {
				began := time.Since(start).Seconds()
				time.Sleep(work * time.Second)
				idle()
				time.Sleep(100 * time.Second)
				return began
			})
			if !slices.Equal(began, want) {
				t.Errorf("with NeverIdle %t they began at %v, want %v", neverIdle, began, want)
			}
		})
	}
}
