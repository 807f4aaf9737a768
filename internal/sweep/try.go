package sweep

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"
)

// Busy is how many points of a run work at a time. Each spends about half of its time waiting.
func Busy() int { return min(2*runtime.GOMAXPROCS(0), 6) }

// Turns is what the sweeps of one run share, whatever process they are in.
type Turns interface {
	// Turn waits to be one of at most holders, or for ctx to end.
	Turn(ctx context.Context, name string, holders int) (end func())
}

// Pace bounds what a sweep asks of its machine.
type Pace struct {
	// Turns is nil if the points mostly wait.
	Turns Turns
	// Most is how many of its points may be under way.
	Most int
	// Group, if set, makes Most count the points of all sweeps that name it.
	Group string
	// Patience is how long a try keeps its turn at least. One that takes longer, and
	// three times as long as is usual, is stalled and costs little.
	Patience time.Duration
	// NeverIdle makes a try keep its turn to its end, for machines that cost much even then.
	NeverIdle bool
}

// Try calls try for each point, in its turn. A try calls idle once all that it
// has left to do is to watch, which lets another begin its work.
func Try[P, Evidence any](ctx context.Context, pace Pace, points []P, try func(point P, idle func()) Evidence) []Evidence {
	evidence := make([]Evidence, len(points))
	underWay := make(chan struct{}, pace.Most)
	var running sync.WaitGroup
	var worked durations
	for i, point := range points {
		underWay <- struct{}{}
		endTurn, leaveGroup := func() {}, func() {}
		if pace.Turns != nil && pace.Group != "" {
			leaveGroup = pace.Turns.Turn(ctx, pace.Group, pace.Most)
		}
		if pace.Turns != nil {
			endTurn = sync.OnceFunc(pace.Turns.Turn(ctx, "points", Busy()))
		}
		lendTurn := endTurn
		if pace.NeverIdle {
			lendTurn = func() {}
		}
		began := time.Now()
		stalled := time.AfterFunc(max(pace.Patience, 3*worked.median()), lendTurn)
		idle := sync.OnceFunc(func() {
			worked.add(time.Since(began))
			stalled.Stop()
			lendTurn()
		})
		running.Go(func() {
			defer func() { idle(); endTurn(); leaveGroup(); <-underWay }()
			evidence[i] = try(point, idle)
		})
	}
	running.Wait()
	return evidence
}

type durations struct {
	mutex  sync.Mutex
	sorted []time.Duration
}

func (d *durations) add(took time.Duration) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	i, _ := slices.BinarySearch(d.sorted, took)
	d.sorted = slices.Insert(d.sorted, i, took)
}

func (d *durations) median() time.Duration {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if len(d.sorted) == 0 {
		return 0
	}
	return d.sorted[len(d.sorted)/2]
}
