package kernelfs

import (
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// PrivateMount mounts a filesystem nowhere. Only the descriptor leads to it,
// and closing that unmounts it.
func PrivateMount(filesystem string) (int, error) {
	settings, err := unix.Fsopen(filesystem, unix.FSOPEN_CLOEXEC)
	if err == nil {
		defer func() { _ = unix.Close(settings) }()
		err = unix.FsconfigCreate(settings)
	}
	mount := -1
	if err == nil {
		mount, err = unix.Fsmount(settings, unix.FSMOUNT_CLOEXEC, 0)
	}
	if err != nil {
		return -1, fmt.Errorf("opening a private %s: %w", filesystem, err)
	}
	return mount, nil
}

// ReadValue reads a file of the kernel's that fits the buffer, without its line end.
func ReadValue(folder int, name string, buffer []byte) (string, error) {
	file, err := unix.Openat(folder, name, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return "", err
	}
	defer func() { _ = unix.Close(file) }()
	n, err := unix.Read(file, buffer)
	if err != nil {
		return "", err
	}
	if n > 0 && buffer[n-1] == '\n' {
		n--
	}
	return string(buffer[:n]), nil
}

// NamesIn lists a folder of a private mount.
func NamesIn(mount int, name string) ([]string, error) {
	descriptor, err := unix.Openat(mount, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	folder := os.NewFile(uintptr(descriptor), name)
	defer func() { _ = folder.Close() }()
	names, err := folder.Readdirnames(0)
	slices.Sort(names)
	return names, err
}
