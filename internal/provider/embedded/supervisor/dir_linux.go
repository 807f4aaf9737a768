package supervisor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/aftermath-e2e/aftermath/internal/filelock"
	"github.com/aftermath-e2e/aftermath/internal/machine/cgrouptree"
	"github.com/aftermath-e2e/aftermath/internal/machine/sandbox"
	"github.com/aftermath-e2e/aftermath/internal/poll"
)

// Live reports whether the cluster's warden runs.
func (d Dir) Live() bool {
	unused, err := filelock.Unused(string(d))
	return !unused && err == nil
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
	if err := poll.For(ctx, poll.Interval{Timeout: starting.Timeout, Poll: 10 * time.Millisecond}, "the cluster in "+string(d)+" to go", d.askToStop); err != nil {
		return err
	}
	if _, err := os.Stat(string(d)); err == nil {
		return fmt.Errorf("the cluster in %s was not removed in full; \"aftermath down\" tries again:\n%s", d, tailOf(log))
	}
	return nil
}

func (d Dir) askToStop(context.Context) (obstacle string, _ error) {
	if !d.Live() {
		return "", nil
	}
	// A warden that has only just started has no pipe yet.
	if pipe, err := os.OpenFile(d.stopPipe(), os.O_WRONLY|syscall.O_NONBLOCK, 0); err == nil {
		_, _ = pipe.Write([]byte{0})
		_ = pipe.Close()
	}
	return "its supervisor still runs", nil
}

// claim makes the folder and locks it, unseen by any sweep in between.
func (d Dir) claim() (unlock func(), err error) {
	unguard, err := filelock.Take(context.Background(), runtimeDir)
	if err != nil {
		return nil, err
	}
	defer unguard()
	if err := os.Mkdir(string(d), 0o755); err != nil {
		return nil, err
	}
	return filelock.Take(context.Background(), string(d))
}

// Sweep removes what is left of clusters whose warden was killed.
func Sweep() error {
	unguard, err := filelock.Take(context.Background(), runtimeDir)
	if err != nil {
		return err
	}
	defer unguard()
	for _, dir := range Dirs() {
		if !dir.Live() {
			err = errors.Join(err, dir.remove())
		}
	}
	return err
}

// remove deletes the cluster's cgroups and loop devices, and then the folder that records them.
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
		if err := poll.For(context.Background(), poll.Interval{Timeout: 5 * time.Second, Poll: 20 * time.Millisecond}, "its cgroups to go",
			func(context.Context) (string, error) { group.Thaw(); return poll.Obstacle(group.Remove()) }); err != nil {
			return err
		}
	}
	return d.discard()
}

// discard is for a cluster whose processes have all ended.
func (d Dir) discard() error {
	// The patterns are valid.
	own, _ := filepath.Glob(d.loopRecord("*"))
	trials, _ := filepath.Glob(Dir(d.file("trial-*")).loopRecord("*"))
	if err := sandbox.FreeLoops(append(own, trials...)...); err != nil {
		return err
	}
	return os.RemoveAll(string(d))
}
