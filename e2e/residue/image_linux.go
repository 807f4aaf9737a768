package residue

import (
	"encoding/binary"
	"errors"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// recordImage notes the names in a folder that an overlay shows from its image.
//
// A folder in several layers is searched anyway. Each untouched one in it is
// read too, as that is where the next write will be: /usr/bin, say. Deeper ones
// are read only for Options.WholeImage.
func (f *fileList) recordImage(parent int, name, path string, stat *unix.Stat_t, merged bool) error {
	folder, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if errors.Is(err, unix.EACCES) && !merged {
		return nil // Nobody has written to it, so nothing is missed.
	} else if err != nil {
		return err
	}
	defer func() { _ = unix.Close(folder) }()
	record := ImageFolder{FileInfo: fileInfo(path, stat), Merged: merged}
	prefix := strings.TrimSuffix(path, "/") + "/"
	shown, position, err := readFolder(folder, f.scratch, func(name string, isFolder bool) {
		if len(f.options.Skip) == 0 || !f.skips(prefix+name) {
			record.Names = append(record.Names, name+when(isFolder, "/"))
		}
	})
	if err != nil {
		return err
	}
	// An overlay numbers a merged folder's entries from 0, the deleted ones among
	// them. That is the only sign of those without a way into the layers.
	if deleted := position - shown; merged && deleted > 0 && deleted < maxDeleted {
		record.Deleted = int(deleted)
	}
	f.image = append(f.image, record)
	if merged || !f.options.WholeImage {
		return nil
	}
	for _, entry := range record.Names {
		name, isFolder := strings.CutSuffix(entry, "/")
		if !isFolder || f.mountPoints[prefix+name] {
			continue
		}
		var stat unix.Stat_t
		err := unix.Fstatat(folder, name, &stat, unix.AT_SYMLINK_NOFOLLOW)
		if err == nil {
			err = f.recordImage(folder, name, prefix+name, &stat, false)
		}
		if err != nil && !absent(err) {
			return err
		}
	}
	return nil
}

// maxDeleted tells a count from the hash that other filesystems give as a position.
const maxDeleted = 1 << 24

// readFolder gives how many entries it read, with "." and "..", and the position after them.
func readFolder(folder int, buffer []byte, each func(name string, isFolder bool)) (count, position int64, err error) {
	for {
		n, err := unix.Getdents(folder, buffer)
		if errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil || n == 0 {
			return count, position, err
		}
		// linux_dirent64: an inode, the next position, a length, a type and a name.
		for rest := attributes(buffer[:n]); len(rest) > 0; rest = rest[rest[16:18].native():] {
			count, position = count+1, int64(binary.NativeEndian.Uint64(rest[8:]))
			if name := rest[19:].text(); !slices.Contains([]string{".", ".."}, name) {
				each(name, rest[18] == unix.DT_DIR)
			}
		}
	}
}
