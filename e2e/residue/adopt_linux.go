package residue

import (
	"os"
	"os/signal"
	"strconv"
	"strings"
	"unsafe"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// adoptOrphans makes this process the parent of any descendant that loses its
// own, so that no daemon can leave the family. It reaps them as PID 1 would:
// whoever stops a daemon may wait for its PID to go.
func adoptOrphans() (stop func() error, err error) {
	var was int32
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_GET_CHILD_SUBREAPER, uintptr(unsafe.Pointer(&was)), 0); errno != 0 {
		return nil, os.NewSyscallError("prctl", errno)
	}
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return nil, os.NewSyscallError("prctl", err)
	}
	ended, done := make(chan os.Signal, 1), make(chan struct{})
	signal.Notify(ended, unix.SIGCHLD)
	go func() {
		defer close(done)
		for range ended {
			reapOrphans()
		}
		reapOrphans()
	}()
	return func() error {
		err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, uintptr(was), 0, 0, 0)
		signal.Stop(ended)
		close(ended)
		<-done
		return os.NewSyscallError("prctl", err)
	}, nil
}

// reapOrphans spares the children that os/exec has yet to wait for, which it
// knows by their pidfds. If it cannot tell, it reaps none.
func reapOrphans() {
	// This process's own handle shows whether the kernel gives any.
	self, err := os.FindProcess(os.Getpid())
	if err != nil {
		return
	}
	defer func() { _ = self.Release() }()
	all, _ := procfs.AllProcs()
	var zombies []int
	for _, p := range all {
		if stat, err := p.Stat(); err == nil && stat.State == "Z" && stat.PPID == self.Pid {
			zombies = append(zombies, p.PID)
		}
	}
	if len(zombies) == 0 {
		return
	}
	awaited := pidfdTargets()
	for _, pid := range zombies {
		if awaited[self.Pid] && !awaited[pid] {
			_, _ = unix.Wait4(pid, nil, unix.WNOHANG, nil)
		}
	}
}

func pidfdTargets() map[int]bool {
	targets := map[int]bool{}
	descriptors, _ := os.ReadDir("/proc/self/fdinfo")
	for _, descriptor := range descriptors {
		info, _ := os.ReadFile("/proc/self/fdinfo/" + descriptor.Name())
		_, rest, _ := strings.Cut(string(info), "\nPid:\t")
		number, _, _ := strings.Cut(rest, "\n")
		if pid, err := strconv.Atoi(number); err == nil {
			targets[pid] = true
		}
	}
	return targets
}

// parentOf gives 0 for a process that has ended.
func parentOf(pid int) int {
	p, err := procfs.NewProc(pid)
	if err != nil {
		return 0
	}
	stat, _ := p.Stat()
	return stat.PPID
}
