package supervisor

import (
	"context"
	"log"
	"time"

	"github.com/aftermath-e2e/aftermath/internal/poll"
	"github.com/aftermath-e2e/aftermath/internal/provider/embedded/controlplane"
)

const (
	discoveryPause = 250 * time.Millisecond
	// standInTime is twice the period at which the garbage collector looks for new resources.
	standInTime = time.Minute
)

// collectNewResources starts a second garbage collector whenever resources have
// appeared. The first learns of them only at its next look, which no flag hastens,
// and until then the children of a deleted custom object would stay.
func (h *hub) collectNewResources(discovery *controlplane.Discovery) {
	stop, pending := func() {}, false
	for poll.Sleep(h.health, discoveryPause) == nil {
		switch grew, err := discovery.Grew(h.health); {
		case err != nil:
			log.Print(err)
		case grew:
			pending = true // More may follow from the same chart.
		case pending:
			stop()
			stop, pending = h.startCollector(), false
		}
	}
}

func (h *hub) startCollector() (stop func()) {
	ctx, stop := context.WithTimeout(h.health, standInTime)
	if err := h.runComponentUntil(ctx, "garbage-collector", h.ControllerManager, h.plane.GarbageCollectorArgs()); err != nil {
		h.fail(err)
	}
	return stop
}
