package probe

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

const maxFileRead = 64 << 20

// at runs a function in the root that the path belongs to. In a probe pod,
// ToolDir is the pod's and all else is the node's.
func at(path string, do func() error) error {
	switch {
	case !filepath.IsAbs(path):
		return fmt.Errorf("%q is not an absolute path", path)
	case isWithin(filepath.Clean(path), ToolDir):
		return do()
	default:
		return InRoot(do)
	}
}

func isWithin(path, folder string) bool {
	return path == folder || strings.HasPrefix(path, folder+"/")
}

// Open opens a file or a folder for reading.
func Open(path string) (file *os.File, err error) {
	err = at(path, func() (err error) {
		file, err = os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
		return err
	})
	return file, err
}

// ReadFile reads a file of at most 64 MiB.
func ReadFile(path string) ([]byte, error) {
	file, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	content, err := io.ReadAll(io.LimitReader(file, maxFileRead+1))
	if len(content) > maxFileRead {
		return nil, fmt.Errorf("%s is larger than %d bytes", path, maxFileRead)
	}
	return content, err
}

// WriteFile replaces a file in one step, and makes the folders on the way.
func WriteFile(file File) error {
	return at(file.Path, func() error {
		if err := os.MkdirAll(filepath.Dir(file.Path), 0o755); err != nil {
			return err
		}
		temporary, err := os.CreateTemp(filepath.Dir(file.Path), ".aftermath-")
		if err != nil {
			return err
		}
		_, err = temporary.Write(file.Content)
		if err = errors.Join(err, temporary.Chmod(file.Mode), temporary.Close()); err == nil {
			err = os.Rename(temporary.Name(), file.Path)
		}
		if err != nil {
			return errors.Join(err, os.Remove(temporary.Name()))
		}
		return nil
	})
}

// Remove removes a tree. It unmounts what is mounted there first, and deletes
// nothing unless all of that is gone. A link is removed, not followed.
func Remove(path string) error {
	return at(path, func() error {
		path := filepath.Clean(path)
		parent, err := filepath.EvalSymlinks(filepath.Dir(path))
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		if path = filepath.Join(parent, filepath.Base(path)); path == "/" {
			return errors.New("refusing to remove the root")
		}
		if err := unmountWithin(path); err != nil {
			return err
		}
		return os.RemoveAll(path)
	})
}

// unmountWithin goes round for as long as it gets anywhere, because one mount
// can cover another.
func unmountWithin(path string) error {
	for {
		mounts, err := mountinfo.GetMounts(func(m *mountinfo.Info) (skip, stop bool) { return !isWithin(m.Mountpoint, path), false })
		if err != nil || len(mounts) == 0 {
			return err
		}
		var failures []error
		for _, m := range slices.Backward(mounts) {
			if err := unix.Unmount(m.Mountpoint, unix.UMOUNT_NOFOLLOW); err != nil {
				failures = append(failures, fmt.Errorf("unmounting %s: %w", m.Mountpoint, err))
			}
		}
		if len(failures) == len(mounts) {
			return errors.Join(failures...)
		}
	}
}
