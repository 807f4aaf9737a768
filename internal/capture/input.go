package capture

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
)

// Input copies a command's input, which may be nil, to a pipe. A command would take
// a failed read for the end, so finish reports one. It also closes the pipe.
func Input(input io.Reader) (pipe *os.File, finish func() error, err error) {
	pipe, feed, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	var failure atomic.Pointer[error]
	go func() {
		defer func() { _ = feed.Close() }()
		for chunk := make([]byte, 32<<10); input != nil; {
			n, err := input.Read(chunk)
			if err != nil && !errors.Is(err, io.EOF) {
				failure.Store(&err)
			}
			// A command need not read all its input.
			if _, unread := feed.Write(chunk[:n]); unread != nil || err != nil {
				return
			}
		}
	}()
	return pipe, func() error {
		_, _ = pipe.Close(), feed.Close()
		if err := failure.Load(); err != nil {
			return fmt.Errorf("reading the command's input: %w", *err)
		}
		return nil
	}, nil
}
