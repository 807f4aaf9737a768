package residue

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"golang.org/x/sys/unix"
)

// loops lists the loop devices whose file is on the machine. All machines on a
// kernel share the devices, and each may have a file at the same path, so the
// file's device and inode decide. A machine need have neither /sys nor the nodes.
func (l *look) loops() ([]Entry, error) {
	sys, err := privateMount("sysfs")
	if err != nil {
		return nil, err
	}
	defer func() { _ = unix.Close(sys) }()
	devices, err := namesIn(sys, "block")
	if err != nil && !absent(err) {
		return nil, err
	}
	var found []Entry
	nodes := -1
	defer func() { _ = unix.Close(nodes) }()
	buffer := make([]byte, 2*unix.PathMax)
	for _, device := range devices {
		if !strings.HasPrefix(device, "loop") {
			continue
		}
		file, err := readValue(sys, "block/"+device+"/loop/backing_file", buffer)
		var number string
		if err == nil {
			number, err = readValue(sys, "block/"+device+"/dev", buffer)
		}
		if err == nil && nodes < 0 {
			if nodes, err = privateMount("tmpfs"); err != nil {
				return nil, err
			}
		}
		var status *unix.LoopInfo64
		if err == nil {
			status, err = loopStatus(nodes, device, number)
		}
		if absent(err) || errors.Is(err, unix.ENXIO) || errors.Is(err, unix.ENODEV) {
			continue // It has no file, or has just lost it.
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", device, err)
		}
		if file, deleted := strings.CutSuffix(file, " (deleted)"); l.holds(file, deleted, status) {
			found = append(found, Entry{Kind: Loop, Name: "loop device backed by " + file, Path: file, Remedy: "losetup -d /dev/" + device})
		}
	}
	return found, nil
}

func loopStatus(nodes int, device, number string) (*unix.LoopInfo64, error) {
	var major, minor uint32
	if _, err := fmt.Sscanf(number, "%d:%d", &major, &minor); err != nil {
		return nil, err
	}
	if err := unix.Mknodat(nodes, device, unix.S_IFBLK|0o400, int(unix.Mkdev(major, minor))); err != nil {
		return nil, err
	}
	node, err := unix.Openat(nodes, device, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = unix.Close(node) }()
	return unix.IoctlLoopGetStatus64(node)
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
