package suite

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/aftermath-e2e/aftermath/internal/filelock"
	"github.com/aftermath-e2e/aftermath/internal/provider/provision"
)

const aliveLock = "alive.lock"

// OpenRun gives the options an ID and a private folder. The folder is in the
// cache, where a later run finds and removes it if this one is killed.
func OpenRun(options *provision.Options) (closeRun func() error, err error) {
	runs := filepath.Join(options.Programs.CacheDir(), "runs")
	if err := os.MkdirAll(runs, 0o700); err != nil {
		return nil, err
	}
	// Held so that no sweep sees a new folder before its own lock is taken.
	unlock, err := filelock.Take(context.Background(), runs+".lock")
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := removeDeadRuns(runs); err != nil {
		return nil, err
	}

	options.RunID = "r" + strings.ToLower(rand.Text()[:7])
	dir := filepath.Join(runs, options.RunID)
	options.RunDir = dir
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	release, err := filelock.Take(context.Background(), filepath.Join(dir, aliveLock))
	if err != nil {
		return nil, err
	}
	return func() error { release(); return os.RemoveAll(dir) }, nil
}

func removeDeadRuns(runs string) error {
	entries, err := os.ReadDir(runs)
	for _, entry := range entries {
		dir := filepath.Join(runs, entry.Name())
		if dead, _ := filelock.Unused(filepath.Join(dir, aliveLock)); dead {
			err = errors.Join(err, os.RemoveAll(dir))
		}
	}
	return err
}
