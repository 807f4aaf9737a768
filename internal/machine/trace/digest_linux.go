package trace

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// digestKept follows symbolic links, and takes a folder for all the files in it.
func digestKept(paths []string) (Digests, error) {
	digests := Digests{}
	for _, kept := range paths {
		root := kept
		if info, err := os.Stat(kept); err == nil && info.IsDir() {
			root += "/"
		}
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return unlessAbsent(err)
			}
			target, err := filepath.EvalSymlinks(path)
			if err != nil {
				return unlessAbsent(err)
			}
			sum, err := digest(target)
			if sum != "" {
				digests[path] = sum
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return digests, nil
}

// digest sums up a file's type, permissions and content. It is empty if there is no file.
func digest(path string) (string, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return "", unlessAbsent(err)
	}
	var content io.Reader = strings.NewReader("")
	switch info.Mode().Type() {
	case fs.ModeSymlink:
		target, err := os.Readlink(path)
		if err != nil {
			return "", unlessAbsent(err)
		}
		content = strings.NewReader(target)
	case 0:
		file, err := os.Open(path)
		if err != nil {
			return "", unlessAbsent(err)
		}
		defer func() { _ = file.Close() }()
		content = file
	}
	sum := sha256.New()
	// A mounted namespace looks like a file, and cannot be read.
	if _, err := io.Copy(sum, content); err != nil && !errors.Is(err, unix.EINVAL) {
		return "", err
	}
	return fmt.Sprintf("%s %.8x", info.Mode(), sum.Sum(nil)), nil
}

func unlessAbsent(err error) error {
	for _, absent := range []error{unix.ENOENT, unix.ENOTDIR, unix.ENAMETOOLONG, unix.ELOOP} {
		if errors.Is(err, absent) {
			return nil
		}
	}
	return err
}
