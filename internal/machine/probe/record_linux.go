package probe

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"regexp"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// A longer line is given in pieces, which overlap so that no match is cut in two.
	maxLine     = 16 << 10
	lineOverlap = 1 << 10
	// maxMatches bounds the lines that are kept for one pattern.
	maxMatches = 100
	// quietLine is how long a line with no end must stay as it is to count.
	quietLine = 250 * time.Millisecond
)

// recorder keeps the start and the end of a command's output, and the lines
// that match what its caller watches for.
type recorder struct {
	streams       [2]stream
	output, lines *os.File
	size          int64
	watched       []*regexp.Regexp
	matches       map[*regexp.Regexp]int
	failure       error
}

// stream is stdout or stderr. Each has its own open line.
type stream struct {
	*Pipe
	lineSplitter
	grew time.Time
}

// record reads until no process can write any more. Once the ended descriptor
// is readable and all that was printed until then is kept, it calls atEnd.
func (r *recorder) record(ended int, atEnd func() error) error {
	buffer := make([]byte, PipeSize)
	polled := []unix.PollFd{{Fd: int32(ended)}, {Fd: int32(r.streams[0].reader)}, {Fd: int32(r.streams[1].reader)}}
	for polled[0].Fd >= 0 || polled[1].Fd >= 0 || polled[2].Fd >= 0 {
		for i := range polled {
			polled[i].Events, polled[i].Revents = unix.POLLIN, 0
		}
		if _, err := unix.Poll(polled, int(quietLine.Milliseconds())); err != nil && !errors.Is(err, unix.EINTR) {
			return os.NewSyscallError("poll", err)
		}
		ending := polled[0].Revents != 0
		for i := range r.streams {
			s := &r.streams[i]
			data, err := s.Next(buffer)
			if err != nil {
				return err
			}
			if len(data) > 0 {
				s.grew = time.Now()
				r.keep(data)
				s.write(data, r.match)
			}
			if ending || s.closed || time.Since(s.grew) >= quietLine {
				s.offerPartial(r.match)
			}
			if s.closed {
				polled[1+i].Fd = -1
			}
		}
		if ending {
			polled[0].Fd = -1
			if err := atEnd(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *recorder) keep(data []byte) {
	n, err := r.output.Write(data)
	r.size += int64(n)
	r.fail(err)
	// The margin serves a reader that took the size a moment ago.
	if middle := r.size - 2*keptAtEachEnd - 4*PipeSize; middle > 0 {
		// Where holes cannot be made, it only costs space.
		_ = unix.Fallocate(int(r.output.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, keptAtEachEnd, middle)
	}
}

func (r *recorder) match(line []byte) {
	for _, pattern := range r.watched {
		if r.matches[pattern] < maxMatches && pattern.Match(line) {
			r.matches[pattern]++
			_, err := fmt.Fprintf(r.lines, "%s\n", line)
			r.fail(err)
			return
		}
	}
}

// fail keeps the first error. Reading goes on, or the command would block.
func (r *recorder) fail(err error) {
	if r.failure == nil {
		r.failure = err
	}
}

// lineSplitter cuts a stream at LF, CRLF and the lone CR of a progress bar.
type lineSplitter struct {
	pending []byte
	afterCR bool
	offered bool
}

func (s *lineSplitter) write(data []byte, visit func(line []byte)) {
	for len(data) > 0 {
		if s.afterCR && data[0] == '\n' {
			s.afterCR, data = false, data[1:]
			continue
		}
		if len(s.pending) == maxLine && data[0] != '\n' && data[0] != '\r' {
			visit(s.pending)
			s.pending = append(s.pending[:0], s.pending[maxLine-lineOverlap:]...)
		}
		room := data[:min(len(data), maxLine-len(s.pending))]
		text, _, _ := bytes.Cut(room, []byte("\n"))
		text, _, _ = bytes.Cut(text, []byte("\r"))
		s.pending, data = append(s.pending, text...), data[len(text):]
		s.afterCR, s.offered = false, false
		if len(data) > 0 && (data[0] == '\n' || data[0] == '\r') {
			s.afterCR, data = data[0] == '\r', data[1:]
			visit(s.pending)
			s.pending = s.pending[:0]
		}
	}
}

// offerPartial gives the line that has no end yet, once for each length of it.
func (s *lineSplitter) offerPartial(visit func(line []byte)) {
	if len(s.pending) > 0 && !s.offered {
		s.offered = true
		visit(s.pending)
	}
}
