package testmachine

import (
	"errors"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// Inside calls a function on a thread that has the machine's files, /proc and
// network. The function must not hand work to other goroutines.
func (m *Machine) Inside(do func() error) error {
	done := make(chan error)
	go func() {
		// Never unlocked, so the changed thread ends with this goroutine.
		runtime.LockOSThread()
		err := errors.Join(unix.Unshare(unix.CLONE_FS), m.join("net"), m.join("mnt"))
		if err == nil {
			err = do()
		}
		done <- err
	}()
	return <-done
}

// The main thread cannot end, and /proc/self shows its mounts, so no goroutine
// but the first may have it.
func init() { runtime.LockOSThread() }

func (m *Machine) join(kind string) error {
	namespace, err := os.Open("/proc/" + m.pid + "/ns/" + kind)
	if err != nil {
		return err
	}
	return errors.Join(unix.Setns(int(namespace.Fd()), 0), namespace.Close())
}
