package sweep

import (
	"runtime"
	"sync"
)

// Busy is how many points work at a time. Each spends about half of its time waiting.
func Busy() int { return min(2*runtime.GOMAXPROCS(0), 6) }

// Try calls try for each point, with at most limit under way. A try calls idle
// once all that it has left to do is to watch, which lets another begin its work.
func Try[P, Evidence any](points []P, limit int, try func(point P, idle func()) Evidence) []Evidence {
	evidence := make([]Evidence, len(points))
	underWay, busy := make(chan struct{}, limit), make(chan struct{}, Busy())
	var running sync.WaitGroup
	for i, point := range points {
		underWay <- struct{}{}
		busy <- struct{}{}
		running.Go(func() {
			idle := sync.OnceFunc(func() { <-busy })
			defer func() { idle(); <-underWay }()
			evidence[i] = try(point, idle)
		})
	}
	running.Wait()
	return evidence
}
