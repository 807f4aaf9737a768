package probe

import (
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// InRoot runs a function in PID 1's root and mount namespace, which in a probe
// pod are not the probe's own. A command that it starts stays there. It must
// not hand work to other goroutines.
func InRoot(do func() error) error {
	done := make(chan error)
	go func() {
		// Never unlocked, so the changed thread ends with this goroutine.
		runtime.LockOSThread()
		if err := enterRoot(); err != nil {
			done <- fmt.Errorf("entering the machine's root: %w", err)
			return
		}
		done <- do()
	}()
	return <-done
}

func enterRoot() error {
	root, err := os.Open("/proc/1/root")
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	namespace, err := os.Open("/proc/1/ns/mnt")
	if err != nil {
		return err
	}
	defer func() { _ = namespace.Close() }()

	// Threads share their root, and the kernel lets none of those change namespace.
	if err := unix.Unshare(unix.CLONE_FS); err != nil {
		return os.NewSyscallError("unshare", err)
	}
	if err := unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNS); err != nil {
		return os.NewSyscallError("setns", err)
	}
	if err := unix.Fchdir(int(root.Fd())); err != nil {
		return os.NewSyscallError("fchdir", err)
	}
	return os.NewSyscallError("chroot", unix.Chroot("."))
}
