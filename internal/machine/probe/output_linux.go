package probe

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"
)

const (
	keptAtEachEnd = 256 << 10
	// A longer line is given in pieces, which overlap so that no match is cut in two.
	maxLine     = 16 << 10
	lineOverlap = 1 << 10
	readSize    = 256 << 10
	markSize    = 256
)

func headAndTail(file *os.File) ([]byte, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	size := info.Size()
	if size <= 2*keptAtEachEnd {
		return io.ReadAll(io.NewSectionReader(file, 0, size))
	}
	return io.ReadAll(io.MultiReader(
		io.NewSectionReader(file, 0, keptAtEachEnd),
		bytes.NewReader(fmt.Appendf(nil, "\n[%d bytes left out]\n", size-2*keptAtEachEnd)),
		io.NewSectionReader(file, size-keptAtEachEnd, keptAtEachEnd),
	))
}

// lineSplitter cuts a stream at LF, CRLF and the lone CR of a progress bar.
type lineSplitter struct {
	offset  int64
	pending []byte
	afterCR bool
	offered bool
}

func (s *lineSplitter) write(data []byte, visit func(Line) bool) (stop bool) {
	for len(data) > 0 {
		if s.afterCR && data[0] == '\n' {
			s.afterCR, s.offset, data = false, s.offset+1, data[1:]
			continue
		}
		if len(s.pending) == maxLine && data[0] != '\n' && data[0] != '\r' {
			if visit(Line{Text: string(s.pending), End: s.offset}) {
				return true
			}
			s.pending = append(s.pending[:0], s.pending[maxLine-lineOverlap:]...)
		}
		room := data[:min(len(data), maxLine-len(s.pending))]
		text, _, _ := bytes.Cut(room, []byte("\n"))
		text, _, _ = bytes.Cut(text, []byte("\r"))
		s.pending, s.offset, data = append(s.pending, text...), s.offset+int64(len(text)), data[len(text):]
		s.afterCR, s.offered = false, false
		if len(data) == 0 || data[0] != '\n' && data[0] != '\r' {
			continue
		}
		s.afterCR, s.offset, data = data[0] == '\r', s.offset+1, data[1:]
		line := Line{Text: string(s.pending), End: s.offset}
		s.pending = s.pending[:0]
		if visit(line) {
			return true
		}
	}
	return false
}

// offerPartial gives the line that has no end yet, once for each length of it.
func (s *lineSplitter) offerPartial(visit func(Line) bool) (stop bool) {
	if len(s.pending) == 0 || s.offered {
		return false
	}
	s.offered = true
	return visit(Line{Text: string(s.pending), End: s.offset, Partial: true})
}

// lineReader reads the lines of a file that is still being written.
type lineReader struct {
	lineSplitter
	file *os.File
	// mark is the last bytes read. A script's "> /dev/stderr" empties the file,
	// which shows as those bytes being gone.
	mark   []byte
	grew   time.Time
	buffer []byte
}

// read goes as far as the file went when it began, so that a stream that never
// rests does not starve the other.
func (r *lineReader) read(ctx context.Context, visit func(Line) bool) (stop bool, err error) {
	info, err := r.file.Stat()
	if err != nil {
		return false, err
	}
	if r.buffer == nil {
		r.buffer = make([]byte, readSize)
	}
	for {
		n, err := r.file.ReadAt(r.buffer, r.offset-int64(len(r.mark)))
		if err != nil && !errors.Is(err, io.EOF) {
			return false, err
		}
		fresh, intact := bytes.CutPrefix(r.buffer[:n], r.mark)
		if !intact {
			r.lineSplitter, r.mark = lineSplitter{}, nil
			continue
		}
		if len(fresh) == 0 {
			return false, nil
		}
		r.grew, r.mark = time.Now(), append(r.mark[:0], r.buffer[max(0, n-markSize):n]...)
		if r.write(fresh, visit) {
			return true, nil
		}
		if r.offset >= info.Size() || ctx.Err() != nil {
			return false, ctx.Err()
		}
	}
}
