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
	"time"

	"golang.org/x/sys/unix"
)

const (
	followPoll = 5 * time.Millisecond
	// quietLine is how long a line with no end must stay as it is to count.
	quietLine = 250 * time.Millisecond
	maxLines  = 1000
)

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

// Signal signals the command, or every process in its group. If there is no
// such process any more it gives ErrEnded.
func (s Started) Signal(signal Signal, group bool) error {
	number := unix.SignalNum(string(signal))
	if number == 0 || s.PID <= 1 {
		return fmt.Errorf("cannot send %q to pid %d", signal, s.PID)
	}
	// The kernel gives out no PID that a group still goes by, so a group with
	// no leader is still this one.
	ticks, err := startTicks(s.PID)
	gone := errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ESRCH)
	switch {
	case err != nil && !gone:
		return err
	case gone && !group, !gone && ticks != s.StartTicks:
		return ErrEnded
	}
	target := s.PID
	if group {
		target = -s.PID
	}
	if err := unix.Kill(target, number); !errors.Is(err, unix.ESRCH) {
		return os.NewSyscallError("kill", err)
	}
	return ErrEnded
}

// Output is stdout and then stderr, each cut to its first and last 256 KiB.
func (s Started) Output() ([]byte, error) {
	var output []byte
	err := s.withStreams(func(streams []*lineReader) error {
		for _, stream := range streams {
			part, err := headAndTail(stream.file)
			if err != nil {
				return err
			}
			if len(part) > 0 && len(output) > 0 && output[len(output)-1] != '\n' {
				output = append(output, '\n')
			}
			output = append(output, part...)
		}
		return nil
	})
	return output, err
}

// Follow gives each line of stdout and stderr to visit, from the first on, until
// visit says stop. If the command ends before that, it gives ErrEnded.
func (s Started) Follow(ctx context.Context, visit func(Line) (stop bool)) error {
	return s.withStreams(func(streams []*lineReader) error {
		for {
			// Asked first, so that all that it printed is read afterwards.
			status, err := s.Status()
			if err != nil {
				return err
			}
			for _, stream := range streams {
				stop, err := stream.read(ctx, visit)
				if !stop && err == nil && (status.Ended || time.Since(stream.grew) >= quietLine) {
					stop = stream.offerPartial(visit)
				}
				if stop || err != nil {
					return err
				}
			}
			if status.Ended {
				return ErrEnded
			}
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-time.After(followPoll):
			}
		}
	})
}

// Lines gives the first 1,000 lines so far that match: stdout's, then stderr's.
func (s Started) Lines(ctx context.Context, pattern *regexp.Regexp) ([]Line, error) {
	var lines []Line
	collect := func(line Line) bool {
		if pattern.MatchString(line.Text) {
			lines = append(lines, line)
		}
		return len(lines) == maxLines
	}
	err := s.withStreams(func(streams []*lineReader) error {
		for _, stream := range streams {
			if full, err := stream.read(ctx, collect); full || err != nil || stream.offerPartial(collect) {
				return err
			}
		}
		return nil
	})
	return lines, err
}

func (s Started) withStreams(use func([]*lineReader) error) error {
	var streams []*lineReader
	for _, name := range []string{stdoutFile, stderrFile} {
		file, err := os.Open(filepath.Join(s.Dir, name))
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		streams = append(streams, &lineReader{file: file})
	}
	return use(streams)
}
