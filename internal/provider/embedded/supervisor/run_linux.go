package supervisor

import (
	"context"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// clusterLogs is the folder for the logs of what belongs to no run.
const clusterLogs = "_cluster"

// apiLimit bounds the clearing up of API objects, which no caller can cancel.
const apiLimit = 30 * time.Second

// run is a user of the cluster. Its machines go when it does.
type run struct {
	// companion makes its one machine beside the API server.
	companion func() (*machine, error)
	leave     func() error
}

// join waits until the cluster is ready. The run then lasts as long as ctx.
func (h *hub) join(ctx context.Context, id string, options JoinOptions) error {
	if !filepath.IsLocal(id) || filepath.Base(id) != id || id == clusterLogs {
		return fmt.Errorf("%q is no run ID", id)
	}
	select {
	case <-h.ready:
	case <-h.health.Done():
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := context.Cause(h.health); err != nil {
		return err
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.runs[id] != nil {
		return fmt.Errorf("a run named %s is using the cluster already", id)
	}
	joined := &run{}
	joined.companion = sync.OnceValues(func() (*machine, error) { return h.newCompanion(h.health, id) })
	joined.leave = sync.OnceValue(func() error { return h.clearUp(id, options) })
	h.runs[id] = joined
	context.AfterFunc(ctx, func() {
		if err := joined.leave(); err != nil {
			log.Printf("clearing up after run %s: %v", id, err)
		}
	})
	return nil
}

// run is nil once it has ended.
func (h *hub) run(id string) *run {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.runs[id]
}

func errEnded(run string) error { return fmt.Errorf("run %s has ended", run) }

func (h *hub) clearUp(id string, options JoinOptions) error {
	var releases errgroup.Group
	h.mutex.Lock()
	delete(h.runs, id)
	maps.DeleteFunc(h.imageStores, func(key imageStoreKey, _ func() (string, error)) bool { return key.run == id })
	for _, m := range h.machines {
		if m.run == id && !options.SkipCleanup {
			releases.Go(func() error { return h.release(m.id) })
		}
	}
	h.mutex.Unlock()
	if options.SkipCleanup {
		return nil
	}
	var err error
	if !h.MachinesOnly {
		ctx, cancel := context.WithTimeout(h.health, apiLimit)
		defer cancel()
		err = h.plane.API.DeleteNamespaces(ctx, options.Label, id)
	}
	return errors.Join(err, releases.Wait(), os.RemoveAll(h.Dir.state("logs", id)))
}

func (h *hub) logs(id string) ([]Log, error) {
	shared, sharedErr := collectLogs(h.Dir.state("logs", clusterLogs, "*"))
	own, ownErr := collectLogs(h.Dir.state("logs", filepath.Base(id), "*"))
	return append(shared, own...), errors.Join(sharedErr, ownErr)
}
