package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/aftermath-e2e/aftermath/internal/capture"
	"github.com/aftermath-e2e/aftermath/internal/poll"
)

const (
	mkfs        = "/sbin/mkfs.ext4"
	loopControl = "/dev/loop-control"
	loopMajor   = 7
	// ext4Size takes memory only as it fills.
	ext4Size = 8 << 30

	// shutDown is EXT4_IOC_SHUTDOWN, which stops a file system at once.
	shutDown     = 0x8004587d
	flushJournal = 1
	flushNothing = 2
)

// CheckPowerCuts says what this machine lacks for a disk that can lose its power.
func CheckPowerCuts() error {
	for _, needed := range []string{mkfs, loopControl} {
		if _, err := os.Stat(needed); err != nil {
			return fmt.Errorf("this machine has no %s; power cuts need e2fsprogs and loop devices", needed)
		}
	}
	return nil
}

// ext4 is a real file system in a file. Its loop device is the host's, and is
// freed by the kernel once nothing has it mounted.
type ext4 struct {
	image, mountPoint string
	loop              int
}

func newExt4(dir string) (*ext4, error) {
	e := &ext4{image: filepath.Join(dir, "ext4.img"), mountPoint: filepath.Join(dir, "ext4")}
	if err := errors.Join(os.WriteFile(e.image, nil, 0o600), os.Truncate(e.image, ext4Size), os.Mkdir(e.mountPoint, 0o755)); err != nil {
		return nil, err
	}
	if _, err := capture.Command(exec.Command(mkfs, "-q", "-J", "size=16", "-E", "lazy_itable_init,lazy_journal_init,nodiscard", e.image)); err != nil {
		return nil, err
	}
	return e, e.mount()
}

func (e *ext4) mount() error {
	device, err := e.attach()
	// Another process may take a free device first.
	for errors.Is(err, unix.EBUSY) {
		device, err = e.attach()
	}
	if err != nil {
		return fmt.Errorf("attaching a loop device: %w", err)
	}
	defer func() { _ = device.Close() }()
	// With no timed commits, and no flush when a file is renamed over another, only a sync decides what outlasts a cut.
	return os.NewSyscallError("mounting ext4", unix.Mount(device.Name(), e.mountPoint, "ext4", 0, "commit=3600,noauto_da_alloc,noinit_itable"))
}

func (e *ext4) attach() (*os.File, error) {
	control, controlErr := os.Open(loopControl)
	image, imageErr := os.OpenFile(e.image, os.O_RDWR, 0)
	defer func() { _, _ = control.Close(), image.Close() }()
	err := errors.Join(controlErr, imageErr)
	if err == nil {
		e.loop, err = unix.IoctlRetInt(int(control.Fd()), unix.LOOP_CTL_GET_FREE)
	}
	if err != nil {
		return nil, err
	}
	// In a container, /dev gets no node for a new device.
	node := filepath.Join(filepath.Dir(e.image), fmt.Sprintf("loop%d", e.loop))
	if err := unix.Mknod(node, unix.S_IFBLK|0o600, int(unix.Mkdev(loopMajor, uint32(e.loop)))); err != nil && !errors.Is(err, unix.EEXIST) {
		return nil, err
	}
	device, err := os.OpenFile(node, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	settings := unix.LoopConfig{Fd: uint32(image.Fd()), Info: unix.LoopInfo64{Flags: unix.LO_FLAGS_AUTOCLEAR}}
	if err := unix.IoctlLoopConfigure(int(device.Fd()), &settings); err != nil {
		return nil, errors.Join(err, device.Close())
	}
	return device, nil
}

func (e *ext4) onRoot(do func(fd int) error) error {
	root, err := os.Open(e.mountPoint)
	if err != nil {
		return err
	}
	return errors.Join(do(int(root.Fd())), root.Close())
}

// remount waits until the stopped file system has let go of the image, and replays its journal.
func (e *ext4) remount(ctx context.Context) error {
	if err := unix.Unmount(e.mountPoint, unix.MNT_DETACH); err != nil {
		return os.NewSyscallError("unmounting ext4", err)
	}
	disk := filepath.Base(filepath.Dir(e.image))
	err := poll.For(ctx, poll.Interval{Timeout: time.Minute, Poll: 10 * time.Millisecond}, "the disk to be let go", func(context.Context) (string, error) {
		// A free device has no such file.
		if backing, _ := os.ReadFile(fmt.Sprintf("/sys/block/loop%d/loop/backing_file", e.loop)); strings.Contains(string(backing), disk) {
			return "its loop device is in use", nil
		}
		return "", nil
	})
	if err != nil {
		return err
	}
	return e.mount()
}

// Sync makes all that is on a disk with a real file system outlast a power cut.
func (d *Disk) Sync() error { return d.ext4.onRoot(unix.Syncfs) }

// CutPower stops a disk with a real file system, calls powerOff to end its
// sandbox, and leaves it as the next boot would find it.
func (d *Disk) CutPower(ctx context.Context, keepNames bool, powerOff func() error) error {
	flush := flushNothing
	if keepNames {
		flush = flushJournal
	}
	err := d.ext4.onRoot(func(fd int) error { return unix.IoctlSetPointerInt(fd, shutDown, flush) })
	if err := errors.Join(err, powerOff(), d.root.Close(), unix.Unmount(d.Path("/"), unix.MNT_DETACH)); err != nil {
		return err
	}
	if err := d.ext4.remount(ctx); err != nil {
		return err
	}
	if err := d.mountRoot(); err != nil {
		return err
	}
	for _, mount := range d.mounts {
		if err := mount(); err != nil {
			return err
		}
	}
	return nil
}
