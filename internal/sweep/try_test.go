package sweep

import (
	"context"
	"slices"
	"sync"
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

// groupTurns has one turn for a group, and any number for the rest.
type groupTurns struct{ oneTurn }

func (g groupTurns) Turn(ctx context.Context, name string, holders int) func() {
	if name != "group" {
		return func() {}
	}
	return g.oneTurn.Turn(ctx, name, holders)
}

func TestSweepsOfOneGroupShareItsBoundEvenWhileIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, pace := time.Now(), Pace{Turns: groupTurns{make(oneTurn, 1)}, Most: 1, Group: "group"}
		var sweeps sync.WaitGroup
		for range 2 {
			sweeps.Go(func() {
				Try(t.Context(), pace, []time.Duration{time.Second, time.Second}, func(watch time.Duration, idle func()) bool {
					idle()
					time.Sleep(watch)
					return true
				})
			})
		}
		if sweeps.Wait(); time.Since(start) != 4*time.Second {
			t.Errorf("four points of a second took %s", time.Since(start))
		}
	})
}
