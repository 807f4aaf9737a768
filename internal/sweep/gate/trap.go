package gate

import (
	"context"
	"strconv"
	"sync"
	"time"
)

// patience is how long a request waits for the outcome of the one before. The API
// server asks again about a write that it retries, and that would wait for itself.
const patience = 2 * time.Second

// trap lets a client's writes pass until the one of a point is done.
type trap struct {
	client Client
	point  Point
	// reached is closed once that write is done, and over once the client is dead.
	reached, over chan struct{}

	mutex   sync.Mutex
	seen    int
	tickets int
	// undecided is closed when the log has the write with the last ticket. It is nil after that.
	undecided chan struct{}
	// late are the steps that got through between the point and the kill.
	late []Write
}

func newTrap(client Client, point Point) *trap {
	return &trap{client: client, point: point, reached: make(chan struct{}), over: make(chan struct{})}
}

func isClosed(signal chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// hear takes a line of the audit log.
func (t *trap) hear(w Write, stored bool, ticket string) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	switch {
	case !stored || !t.client.Made(w) || !w.isStep() || isClosed(t.over):
	case isClosed(t.reached):
		t.late = append(t.late, w)
	case t.point.isLike(w):
		if t.seen++; t.seen == t.point.ordinal {
			close(t.reached)
		}
	}
	if t.undecided != nil && ticket == strconv.Itoa(t.tickets) {
		close(t.undecided)
		t.undecided = nil
	}
}

// admit decides on a request. One that may be the point's gets a ticket, by which
// the log shows how it ended: until then no other may pass.
func (t *trap) admit(ctx context.Context, w Write) (ticket string, allowed bool) {
	if !t.client.Made(w) || !w.isStep() || !isStored(w.Resource) || isClosed(t.over) {
		return "", true
	}
	for {
		t.mutex.Lock()
		reached, undecided := isClosed(t.reached), t.undecided
		if !reached && undecided == nil && w.Resource == t.point.write.Resource {
			t.tickets++
			ticket, t.undecided = strconv.Itoa(t.tickets), make(chan struct{})
		}
		t.mutex.Unlock()

		if reached {
			select {
			case <-t.over:
			case <-ctx.Done():
			}
			return "", false
		}
		if undecided == nil {
			return ticket, true
		}
		select {
		case <-undecided:
		case <-t.reached:
		case <-time.After(patience):
			return "", true
		}
	}
}
