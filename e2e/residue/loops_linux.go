package residue

import (
	"path"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/aftermath-e2e/aftermath/internal/machine/kernelfs"
)

// loops lists the loop devices whose file is on the machine. All machines on a
// kernel share the devices, and each may have a file at the same path, so the
// file's device and inode decide.
func (l *look) loops() (found []Entry, err error) {
	err = kernelfs.EachLoop(func(loop kernelfs.Loop) error {
		if file, deleted := strings.CutSuffix(loop.File, " (deleted)"); l.holds(file, deleted, loop.Status) {
			found = append(found, Entry{Kind: Loop, Name: "loop device backed by " + file, Path: file, Remedy: "losetup -d /dev/" + loop.Name})
		}
		return nil
	})
	return found, err
}

// holds reports whether a loop device's file is the machine's: it is at its
// path, or was deleted from there, or is on a filesystem that is all the machine's.
func (l *look) holds(file string, deleted bool, status *unix.LoopInfo64) bool {
	for _, m := range l.mounts {
		if m.Root == "/" && unix.Mkdev(uint32(m.Major), uint32(m.Minor)) == status.Device {
			return true
		}
	}
	if deleted {
		file = path.Dir(file)
	}
	for {
		var stat unix.Stat_t
		located, err := l.locate(file)
		if err == nil {
			err = unix.Stat(located, &stat)
		}
		if err == nil {
			return unix.Mkdev(unix.Major(stat.Dev), unix.Minor(stat.Dev)) == status.Device && (deleted || stat.Ino == status.Inode)
		}
		if !deleted || file == path.Dir(file) {
			return false
		}
		file = path.Dir(file) // Its folder may have gone with it.
	}
}
