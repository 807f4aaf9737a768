// Package filelock locks files and folders between processes. The system drops
// the locks of a process that dies, so a lock also shows that its holder lives.
package filelock

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"
)

const retry = 20 * time.Millisecond

// Take waits to be the only holder. It makes a file if there is nothing at the
// path. The lock lasts only while unlock is reachable.
func Take(ctx context.Context, path string) (unlock func(), err error) {
	return take(ctx, path, (*flock.Flock).TryLockContext)
}

// Share is Take for one of several holders.
func Share(ctx context.Context, path string) (unlock func(), err error) {
	return take(ctx, path, (*flock.Flock).TryRLockContext)
}

func take(ctx context.Context, path string, try func(*flock.Flock, context.Context, time.Duration) (bool, error)) (func(), error) {
	lock := flock.New(path)
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		lock = flock.New(path, flock.SetFlag(os.O_RDONLY))
	}
	if _, err := try(lock, ctx, retry); err != nil {
		return nil, fmt.Errorf("waiting for %s: %w", path, err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// TakeAny is Take for the first of the files to come free.
func TakeAny(ctx context.Context, paths ...string) (unlock func(), err error) {
	for {
		for _, path := range paths {
			lock := flock.New(path)
			if taken, err := lock.TryLock(); taken || err != nil {
				return func() { _ = lock.Unlock() }, err
			}
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("waiting for one of %q: %w", paths, ctx.Err())
		case <-time.After(retry):
		}
	}
}

// TakeIfUnused is Take, unless a live process holds the lock. It makes no file.
func TakeIfUnused(path string) (unlock func(), unused bool, err error) {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	if unused, err = lock.TryLock(); errors.Is(err, os.ErrNotExist) {
		unused, err = true, nil
	}
	return func() { _ = lock.Unlock() }, unused, err
}

// Unused reports whether no live process holds the lock.
func Unused(path string) (bool, error) {
	unlock, unused, err := TakeIfUnused(path)
	unlock()
	return unused, err
}
