package residue

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"
)

// entries reads the wanted ones of the kinds that are entries.
func (l *look) entries(ctx context.Context, wanted []Kind) ([]Entry, error) {
	var parts [][]Entry
	add := func(kind Kind, what string, read func() ([]Entry, error)) error {
		if err := ctx.Err(); err != nil || !slices.Contains(wanted, kind) {
			return err
		}
		entries, err := untilWhole(read)
		if err != nil {
			return fmt.Errorf("%s: %w", what, err)
		}
		parts = append(parts, entries)
		return nil
	}
	err := l.inNamespaces(func() error {
		return errors.Join(
			add(Firewall, "firewall", firewall),
			add(Route, "routes", routes),
			add(Address, "addresses", addressesAndAttachments),
			add(Sysctl, "sysctls", func() ([]Entry, error) { return sysctls(ctx) }),
			add(IPC, "IPC objects", ipcObjects),
		)
	})
	if err := errors.Join(err, add(Loop, "loop devices", l.loops)); err != nil {
		return nil, err
	}
	found := slices.Concat(parts...)
	copies := make(map[entryKey]int, len(found))
	for i := range found {
		first := found[i].key()
		found[i].Copy = copies[first]
		copies[first]++
	}
	return found, nil
}

// inNamespaces runs a function on a thread in the machine's network, IPC and UTS namespaces.
func (l *look) inNamespaces(do func() error) error {
	if !l.options.FromInit {
		return do()
	}
	theirs, err := openNamespaces(l.viewer)
	if err != nil {
		return err
	}
	defer theirs.close()
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		ours, err := openNamespaces("/proc/thread-self")
		if err == nil {
			if err = theirs.enter(); err == nil {
				err = do()
			}
			// A thread that cannot go back stays locked, and so ends with this goroutine.
			if ours.enter() == nil {
				runtime.UnlockOSThread()
			}
			ours.close()
		}
		done <- err
	}()
	return <-done
}

type namespaceFiles []*os.File

func openNamespaces(dir string) (namespaceFiles, error) {
	var files namespaceFiles
	for _, name := range []string{"net", "ipc", "uts"} {
		file, err := os.Open(dir + "/ns/" + name)
		if err != nil {
			files.close()
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

func (n namespaceFiles) enter() error {
	for _, file := range n {
		if err := unix.Setns(int(file.Fd()), 0); err != nil {
			return fmt.Errorf("entering %s: %w", file.Name(), err)
		}
	}
	return nil
}

func (n namespaceFiles) close() {
	for _, file := range n {
		_ = file.Close()
	}
}
