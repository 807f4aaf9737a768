package sandbox

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// MountMemory mounts a new tmpfs at dir, which it creates.
func MountMemory(dir string) error { return mountNew("tmpfs", dir, 0, "mode=755") }

func mountNew(kind, dir string, flags uintptr, options string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if err := unix.Mount(kind, dir, kind, flags, options); err != nil {
		return fmt.Errorf("mounting %s on %s: %w", kind, dir, err)
	}
	return nil
}

func bind(source, target string, flags uintptr) error {
	if err := unix.Mount(source, target, "", unix.MS_BIND|flags, ""); err != nil {
		return fmt.Errorf("binding %s to %s: %w", source, target, err)
	}
	return nil
}

func bindReadOnly(source, target string) error {
	if err := bind(source, target, 0); err != nil {
		return err
	}
	return bind("", target, unix.MS_REMOUNT|unix.MS_RDONLY)
}

func propagate(mode uintptr) error {
	return os.NewSyscallError("changing mount propagation", unix.Mount("", "/", "", unix.MS_REC|mode, ""))
}

// Detach prepares a process that is the first in new mount and PID namespaces
// to make sandboxes: its mounts stay off the host, and /proc shows its children.
func Detach() error {
	if err := propagate(unix.MS_SLAVE); err != nil {
		return err
	}
	return mountNew("proc", "/proc", 0, "")
}
