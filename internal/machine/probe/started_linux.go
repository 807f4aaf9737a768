package probe

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const followPoll = 5 * time.Millisecond

// Wait waits for the command to end.
func (s Started) Wait() (Exit, error) {
	status, err := s.status(unix.LOCK_SH)
	return status.Exit, err
}

// Status does not wait.
func (s Started) Status() (Status, error) { return s.status(unix.LOCK_SH | unix.LOCK_NB) }

func (s Started) status(how int) (Status, error) {
	dir, err := os.Open(s.Dir)
	if err != nil {
		return Status{}, err
	}
	defer func() { _ = dir.Close() }()
	if err := unix.Flock(int(dir.Fd()), how); errors.Is(err, unix.EWOULDBLOCK) {
		return Status{}, nil
	} else if err != nil {
		return Status{}, os.NewSyscallError("flock", err)
	}
	encoded, err := os.ReadFile(filepath.Join(s.Dir, exitFile))
	if errors.Is(err, fs.ErrNotExist) {
		return Status{}, fmt.Errorf("how pid %d ended is unknown: its parent was killed, or %s is full", s.PID, ToolDir)
	} else if err != nil {
		return Status{}, err
	}
	status := Status{Ended: true}
	return status, json.Unmarshal(encoded, &status.Exit)
}

// Signal signals the command. If there is no such process any more it gives ErrEnded.
func (s Started) Signal(signal Signal) error {
	number := unix.SignalNum(string(signal))
	if number == 0 || s.PID <= 1 {
		return fmt.Errorf("cannot send %q to pid %d", signal, s.PID)
	}
	ticks, err := startTicks(s.PID)
	if err == nil && ticks == s.StartTicks {
		err = os.NewSyscallError("kill", unix.Kill(s.PID, number))
	} else if err == nil {
		return ErrEnded
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ESRCH) {
		return ErrEnded
	}
	return err
}

// Output is the first and last 256 KiB of stdout and stderr together.
func (s Started) Output() ([]byte, error) {
	file, err := os.Open(filepath.Join(s.Dir, outputFile))
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return headAndTail(file)
}

// Lines gives the watched lines so far that match.
func (s Started) Lines(pattern *regexp.Regexp) ([]string, error) {
	content, err := os.ReadFile(filepath.Join(s.Dir, linesFile))
	var lines []string
	for line := range strings.Lines(string(content)) {
		if text, whole := strings.CutSuffix(line, "\n"); whole && pattern.MatchString(text) {
			lines = append(lines, text)
		}
	}
	return lines, err
}

// WaitLine is Lines once there is one. If the command ends first, it gives ErrEnded.
func (s Started) WaitLine(ctx context.Context, pattern *regexp.Regexp) ([]string, error) {
	for {
		// Asked first, so that all that it printed is read afterwards.
		status, statusErr := s.Status()
		if lines, err := s.Lines(pattern); len(lines) > 0 || err != nil || statusErr != nil {
			return lines, errors.Join(err, statusErr)
		}
		if status.Ended {
			return nil, ErrEnded
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(followPoll):
		}
	}
}
