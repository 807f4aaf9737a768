package harness

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/filelock"
)

// Lock excludes all other holders of the name in this run, in any process.
func (t *Trial) Lock(ctx context.Context, name string) (unlock func()) {
	return t.lock(ctx, name, filelock.Take)
}

// RLock excludes only those who Lock.
func (t *Trial) RLock(ctx context.Context, name string) (unlock func()) {
	return t.lock(ctx, name, filelock.Share)
}

// Turn is Lock for one of several holders. Once ctx has ended it waits no longer.
func (t *Trial) Turn(ctx context.Context, name string, holders int) (end func()) {
	return t.lock(ctx, name, func(ctx context.Context, path string) (func(), error) {
		paths := make([]string, holders)
		for i := range paths {
			paths[i] = fmt.Sprint(path, "-", i)
		}
		end, err := filelock.TakeAny(ctx, paths...)
		if ctx.Err() != nil && err != nil {
			return func() {}, nil
		}
		return end, err
	})
}

func (t *Trial) lock(ctx context.Context, name string, take func(context.Context, string) (func(), error)) func() {
	dir := filepath.Join(cmp.Or(t.suite.RunDir, t.suite.Artifacts), "locks")
	t.Must(os.MkdirAll(dir, 0o700), "making the folder for locks")
	unlock, err := take(ctx, filepath.Join(dir, fileName(name)))
	t.Must(err, "locking "+name)
	t.Always(func(context.Context) error { unlock(); return nil })
	return unlock
}

type sharedOutcome[T any] struct {
	Value       T
	Error       string
	Unsupported *proxy.Unsupported
	Story       Story
}

// Shared computes a value once in a run, so that several requirements can judge
// one costly scenario. An error is shared too: trying again could hide a flake.
func Shared[T any](ctx context.Context, t *Trial, key string, compute func() (T, error)) (T, error) {
	if t.suite.RunDir == "" {
		return compute()
	}
	defer t.Lock(ctx, "shared-"+key)()
	file := filepath.Join(t.suite.RunDir, "shared-"+fileName(key)+".json")

	encoded, err := os.ReadFile(file)
	reused := err == nil
	if errors.Is(err, os.ErrNotExist) {
		var computed sharedOutcome[T]
		computed.Story = t.storyOf(func() { computed.Value, err = compute() })
		if err != nil {
			computed.Error = err.Error()
			computed.Unsupported, _ = errors.AsType[*proxy.Unsupported](err)
		}
		if encoded, err = json.Marshal(computed); err == nil {
			err = os.WriteFile(file, encoded, 0o600)
		}
	}
	// The process that computed it decodes it too, so that all judge the same thing.
	var outcome sharedOutcome[T]
	if err == nil {
		err = json.Unmarshal(encoded, &outcome)
	}
	if reused {
		t.Retell(outcome.Story)
	}
	switch {
	case outcome.Unsupported != nil:
		err = outcome.Unsupported
	case outcome.Error != "":
		err = errors.New(outcome.Error)
	}
	return outcome.Value, err
}
