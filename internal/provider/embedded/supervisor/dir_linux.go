package supervisor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/aftermath-e2e/aftermath/internal/machine/cgrouptree"
)

// lockFolder takes a flock, which lasts until the file is closed or its holders die.
func lockFolder(path string, how int) (*os.File, error) {
	folder, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(folder.Fd()), how); err != nil {
		_ = folder.Close()
		return nil, err
	}
	return folder, nil
}

// Live reports whether the cluster's warden runs.
func (d Dir) Live() bool {
	lock, err := lockFolder(string(d), syscall.LOCK_SH|syscall.LOCK_NB)
	if err == nil {
		_ = lock.Close()
	}
	return errors.Is(err, syscall.EWOULDBLOCK)
}

// Kept reports whether this user has kept the cluster, and with what fingerprint.
func (d Dir) Kept() (fingerprint string, kept bool) {
	content, err := os.ReadFile(d.keptMarker())
	var pipe syscall.Stat_t
	return string(content), err == nil && syscall.Stat(d.stopPipe(), &pipe) == nil && int(pipe.Uid) == os.Getuid() && d.Live()
}

// Stop has the warden remove the cluster, and waits for that. It needs no root.
func (d Dir) Stop(ctx context.Context) error {
	log, logErr := os.Open(d.Log())
	if logErr == nil {
		defer func() { _ = log.Close() }()
	}
	for d.Live() {
		// A warden that has only just started has no pipe yet.
		if pipe, err := os.OpenFile(d.stopPipe(), os.O_WRONLY|syscall.O_NONBLOCK, 0); err == nil {
			_, _ = pipe.Write([]byte{0})
			_ = pipe.Close()
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for the cluster in %s to go: %w", d, ctx.Err())
		case <-time.After(10 * time.Millisecond):
		}
	}
	if _, err := os.Stat(string(d)); err == nil {
		return fmt.Errorf("the cluster in %s was not removed in full; \"aftermath down\" tries again:\n%s", d, tailOf(log))
	}
	return nil
}

// claim makes the folder and locks it, unseen by any sweep in between.
func (d Dir) claim() (*os.File, error) {
	guard, err := lockFolder(runtimeDir, syscall.LOCK_EX)
	if err != nil {
		return nil, err
	}
	defer func() { _ = guard.Close() }()
	if err := os.Mkdir(string(d), 0o755); err != nil {
		return nil, err
	}
	return lockFolder(string(d), syscall.LOCK_EX)
}

// Sweep removes what is left of clusters whose warden was killed.
func Sweep() error {
	guard, err := lockFolder(runtimeDir, syscall.LOCK_EX)
	if err != nil {
		return err
	}
	defer func() { _ = guard.Close() }()
	for _, dir := range Dirs() {
		if !dir.Live() {
			err = errors.Join(err, dir.remove())
		}
	}
	return err
}

// remove deletes the cluster's cgroups, and then the folder that records them.
// No mount is beneath the folder outside the hub's namespace.
func (d Dir) remove() error {
	record, err := os.ReadFile(d.cgroupRecord())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// A record that is cut short was being written, so no cgroup was made yet.
	var group cgrouptree.Group
	if json.Unmarshal(record, &group) == nil {
		// The processes of a warden that was just killed may still be dying.
		for deadline := time.Now().Add(5 * time.Second); ; time.Sleep(20 * time.Millisecond) {
			if err = group.Remove(); err == nil {
				break
			} else if time.Now().After(deadline) {
				return err
			}
			group.Thaw()
		}
	}
	return os.RemoveAll(string(d))
}
