package probe

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"
)

// Request is what a subcommand reads from stdin. Its arguments stay off the
// command line, where a subject's "pkill -f" would find them.
type Request[T any] struct {
	Value T
	// Timeout ends the call if the caller cannot: not every way into a machine
	// kills a command that is abandoned. Zero is no limit.
	Timeout time.Duration
}

// Answer is what a subcommand writes to stdout.
type Answer[T any] struct {
	Value   T
	Failure *Failure
}

// Failure is an error that has crossed from the machine.
type Failure struct {
	Message       string
	Ended, Absent bool
}

func (f *Failure) Error() string { return f.Message }

// Is keeps ErrEnded and fs.ErrNotExist recognisable.
func (f *Failure) Is(target error) bool {
	return target == ErrEnded && f.Ended || target == fs.ErrNotExist && f.Absent
}

// Serve answers one request.
func Serve[In, Out any](in io.Reader, out io.Writer, handle func(context.Context, In) (Out, error)) error {
	var request Request[In]
	if err := gob.NewDecoder(in).Decode(&request); err != nil {
		return fmt.Errorf("reading the request: %w", err)
	}
	ctx := context.Background()
	if request.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, request.Timeout)
		defer cancel()
	}
	value, err := handle(ctx, request.Value)
	return writeAnswer(out, value, err)
}

func writeAnswer[T any](out io.Writer, value T, err error) error {
	answer := Answer[T]{Value: value}
	if err != nil {
		answer = Answer[T]{Failure: &Failure{Message: err.Error(), Ended: errors.Is(err, ErrEnded), Absent: errors.Is(err, fs.ErrNotExist)}}
	}
	return gob.NewEncoder(out).Encode(answer)
}

// ReadAnswer reads what Serve wrote. An answer that is cut short is an error.
func ReadAnswer[T any](in io.Reader) (T, error) {
	var answer Answer[T]
	if err := gob.NewDecoder(in).Decode(&answer); err != nil {
		var nothing T
		return nothing, fmt.Errorf("reading the probe's answer: %w", err)
	}
	if answer.Failure != nil {
		return answer.Value, answer.Failure
	}
	return answer.Value, nil
}
