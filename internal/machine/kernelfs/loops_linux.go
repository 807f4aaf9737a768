package kernelfs

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"golang.org/x/sys/unix"
)

// Loop is a loop device that has a file. All machines on a kernel share the devices.
type Loop struct {
	Name string
	// Number is its own device number.
	Number uint64
	// File is its file's path, with " (deleted)" if that is so.
	File   string
	Status *unix.LoopInfo64
	node   int
}

// Detach takes its file away, as soon as nothing uses the device. It is valid during the visit.
func (l Loop) Detach() error { return unix.IoctlSetInt(l.node, unix.LOOP_CLR_FD, 0) }

// EachLoop visits the kernel's loop devices.
func EachLoop(visit func(Loop) error) error {
	sys, err := PrivateMount("sysfs")
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(sys) }()
	devices, err := NamesIn(sys, "block")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	nodes, err := PrivateMount("tmpfs")
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(nodes) }()
	buffer := make([]byte, 2*unix.PathMax)
	for _, name := range devices {
		if !strings.HasPrefix(name, "loop") {
			continue
		}
		loop := Loop{Name: name, node: -1}
		if err = loop.open(sys, nodes, buffer); err == nil {
			err = visit(loop)
		}
		_ = unix.Close(loop.node)
		// These say that it has no file, or has just lost it.
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, unix.ENXIO) && !errors.Is(err, unix.ENODEV) {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (l *Loop) open(sys, nodes int, buffer []byte) (err error) {
	if l.File, err = ReadValue(sys, "block/"+l.Name+"/loop/backing_file", buffer); err != nil {
		return err
	}
	number, err := ReadValue(sys, "block/"+l.Name+"/dev", buffer)
	if err != nil {
		return err
	}
	var major, minor uint32
	if _, err := fmt.Sscanf(number, "%d:%d", &major, &minor); err != nil {
		return err
	}
	l.Number = unix.Mkdev(major, minor)
	if err := unix.Mknodat(nodes, l.Name, unix.S_IFBLK|0o400, int(l.Number)); err != nil {
		return err
	}
	if l.node, err = unix.Openat(nodes, l.Name, unix.O_RDONLY|unix.O_CLOEXEC, 0); err != nil {
		return err
	}
	l.Status, err = unix.IoctlLoopGetStatus64(l.node)
	return err
}
