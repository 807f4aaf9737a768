package trace

import (
	"errors"
	"io"

	"golang.org/x/sys/unix"
)

// readOutput reads what the output holds now, and deals the fault if that makes it due.
func (r *run) readOutput() error {
	size, err := r.output.Seek(0, io.SeekEnd)
	if err != nil || size == r.read {
		return err
	}
	// `echo >/dev/stderr` empties the file.
	if size < r.read {
		r.read, r.freed = 0, 0
	}
	stages := len(r.transcript.stages)
	for r.read < size {
		n, err := r.output.ReadAt(r.buffer[:min(size-r.read, readSize)], r.read)
		r.transcript.write(r.buffer[:n], r.now())
		r.read += int64(n)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		// A flood must not fill the machine. Where holes cannot be made, it only costs space.
		if r.read-r.freed > 16*readSize {
			_ = unix.Fallocate(int(r.output.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, 0, r.read)
			r.freed = r.read
		}
	}
	r.nap = 0
	if len(r.transcript.stages) > stages {
		r.rein()
	}
	r.afterOutput()
	return nil
}

// rein brings the threads that flooded the output back in step.
func (r *run) rein() {
	for tid := range r.flooding {
		if task := r.tasks[tid]; task != nil {
			task.printed = 0
			_ = ptrace(unix.PTRACE_INTERRUPT, tid, 0) // It may be ending.
		}
	}
	clear(r.flooding)
}
