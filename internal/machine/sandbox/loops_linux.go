package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/aftermath-e2e/aftermath/internal/machine/kernelfs"
)

// Loop devices are the host's, and outlive the sandbox that attached them. They
// are known by the file system that their file is on.

// loopNodes is how many loop devices get a node, since nothing makes one on demand.
const loopNodes = 256

// CheckLoopDevices says whether this machine has loop devices to lend.
func CheckLoopDevices() error {
	if _, err := os.Stat(loopControl); err != nil {
		return fmt.Errorf("this machine has no %s", loopControl)
	}
	return nil
}

func makeLoopNodes(spec Spec) error {
	if !spec.LoopDevices {
		return nil
	}
	failures := []error{unix.Mknod(loopControl, unix.S_IFCHR|0o600, int(unix.Mkdev(10, 237)))}
	for i := range uint32(loopNodes) {
		failures = append(failures, unix.Mknod(fmt.Sprint("/dev/loop", i), unix.S_IFBLK|0o600, int(unix.Mkdev(loopMajor, i))))
	}
	return os.NewSyscallError("mknod", errors.Join(failures...))
}

// recordFileSystems notes the device numbers of the sandbox's own file systems.
func (s *Sandbox) recordFileSystems() error {
	for _, folder := range []string{"/", "/run", "/dev", "/dev/shm"} {
		var stat unix.Stat_t
		if err := unix.Stat(fmt.Sprintf("/proc/%d/root%s", s.process.Pid, folder), &stat); err != nil {
			return os.NewSyscallError("stat "+folder, err)
		}
		s.fileSystems = append(s.fileSystems, stat.Dev)
	}
	record, err := json.Marshal(s.fileSystems)
	return errors.Join(err, os.WriteFile(s.spec.LoopRecord, record, 0o644))
}

func (s *Sandbox) freeLoops() error {
	if len(s.fileSystems) == 0 {
		return nil
	}
	if err := detachLoopsOn(s.fileSystems); err != nil {
		return fmt.Errorf("detaching the loop devices of %s: %w", s.spec.Hostname, err)
	}
	s.fileSystems = nil
	return os.Remove(s.spec.LoopRecord)
}

// FreeLoops detaches the loop devices of sandboxes that ended with the process
// that booted them. It takes each one's Spec.LoopRecord.
func FreeLoops(records ...string) error {
	var fileSystems []uint64
	for _, record := range records {
		content, err := os.ReadFile(record)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		// A record that is cut short was being written, so nothing had run yet.
		var numbers []uint64
		if json.Unmarshal(content, &numbers) == nil {
			fileSystems = append(fileSystems, numbers...)
		}
	}
	if len(fileSystems) == 0 {
		return nil
	}
	// A number that is mounted now has gone to somebody else's file system since.
	processes, err := procfs.AllProcs()
	for _, process := range processes {
		mounts, _ := process.MountInfo() // It may have ended.
		for _, mount := range mounts {
			fileSystems = slices.DeleteFunc(fileSystems, func(number uint64) bool {
				return mount.MajorMinorVer == fmt.Sprintf("%d:%d", unix.Major(number), unix.Minor(number))
			})
		}
	}
	if err != nil {
		return err
	}
	return detachLoopsOn(fileSystems)
}

// detachLoopsOn goes on to those whose file is on a device that it has detached.
func detachLoopsOn(fileSystems []uint64) error {
	var detached []uint64
	err := kernelfs.EachLoop(func(loop kernelfs.Loop) error {
		if !slices.Contains(fileSystems, loop.Status.Device) {
			return nil
		}
		detached = append(detached, loop.Number)
		return loop.Detach()
	})
	if err != nil || len(detached) == 0 {
		return err
	}
	return detachLoopsOn(detached)
}
