package suite

import (
	"errors"

	"golang.org/x/sys/unix"
)

// awaitExit returns when one of the processes has ended, reaped or not.
func awaitExit(pids []int) {
	var watched []unix.PollFd
	for _, pid := range pids {
		fd, err := unix.PidfdOpen(pid, 0)
		if errors.Is(err, unix.ESRCH) {
			return
		}
		if err == nil {
			watched = append(watched, unix.PollFd{Fd: int32(fd), Events: unix.POLLIN})
		}
	}
	for {
		if ready, _ := unix.Poll(watched, -1); ready > 0 {
			return
		}
	}
}
