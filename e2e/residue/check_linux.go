package residue

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	// grace is how long a process that was told to end may take to do so.
	grace     = 5 * time.Second
	gracePoll = 20 * time.Millisecond
)

// watchDescendants returns a function that ends the watch, and gives what was left.
func watchDescendants(t T) (finish func(tolerated []Rule) ([]Item, error), err error) {
	before, err := Take(context.Background(), Options{Kinds: []Kind{Process}})
	if err != nil {
		return nil, err
	}
	// The mount table has paths without links. The name is short to leave room for a socket's.
	shared, err := filepath.Abs(os.TempDir())
	if err == nil {
		shared, err = filepath.EvalSymlinks(shared)
	}
	if err != nil {
		return nil, err
	}
	// This panics in a parallel test, and so comes before anything is made.
	t.Setenv("TMPDIR", shared)
	folder, err := os.MkdirTemp(shared, "t")
	if err != nil {
		return nil, err
	}
	t.Setenv("TMPDIR", folder)
	var stopAdopting func() error
	if err = os.Chmod(folder, fs.ModeSticky|0o777); err == nil {
		stopAdopting, err = adoptOrphans()
	}
	if err != nil {
		return nil, errors.Join(err, os.Remove(folder))
	}

	return func(tolerated []Rule) ([]Item, error) {
		for deadline := time.Now().Add(grace); ; time.Sleep(gracePoll) {
			left, err := leftBehind(before, folder)
			if err != nil {
				return nil, errors.Join(err, stopAdopting())
			}
			items := Untolerated(left.Items(), tolerated)
			if len(items) > 0 && len(left.Processes) > 0 && time.Now().Before(deadline) {
				continue
			}
			// What a mount shows is not the test's to delete.
			if len(left.Mounts) == 0 {
				_ = os.RemoveAll(folder)
			}
			return items, stopAdopting()
		}
	}, nil
}

func leftBehind(before *Snapshot, folder string) (*Snapshot, error) {
	left, err := Take(context.Background(), Options{Kinds: []Kind{Process, Mount, File}, Folders: []Folder{{Path: folder, OneFilesystem: true}}})
	if err != nil {
		return nil, err
	}
	left.Processes = newDescendants(before.Processes, left.Processes, os.Getpid())
	left.Mounts = slices.DeleteFunc(left.Mounts, func(m MountInfo) bool { return !strings.HasPrefix(m.Path+"/", folder+"/") })
	left.Files = slices.DeleteFunc(left.Files, func(f FileInfo) bool { return f.Path == folder })
	if len(left.Processes) == 0 {
		return left, nil
	}
	sockets, err := Take(context.Background(), Options{Kinds: []Kind{Socket}})
	if err != nil {
		return nil, err
	}
	left.Sockets = slices.DeleteFunc(sockets.Sockets, func(s SocketInfo) bool {
		return !slices.ContainsFunc(left.Processes, func(p ProcessInfo) bool { return p.PID == s.PID })
	})
	return left, nil
}

// newDescendants leaves out those that were there before, and what they have started since.
func newDescendants(before, now []ProcessInfo, ancestor int) []ProcessInfo {
	listed := make(map[int]bool, len(now))
	for _, p := range now {
		listed[p.PID] = true
	}
	children := map[int][]ProcessInfo{}
	for _, p := range added(before, now) {
		// Its parent ended during the look, and it has another by now.
		if p.PPID != 0 && !listed[p.PPID] {
			p.PPID = parentOf(p.PID)
		}
		children[p.PPID] = append(children[p.PPID], p)
	}
	found := children[ancestor]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].PID]...)
		delete(children, found[i].PID)
	}
	return found
}
