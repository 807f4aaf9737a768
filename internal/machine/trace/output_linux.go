package trace

import (
	"golang.org/x/sys/unix"
)

// readOutput reads what the output holds now, and deals the fault if that makes it due.
func (r *run) readOutput() error {
	data, err := r.output.Next(r.buffer)
	if len(data) == 0 {
		return err
	}
	stages := len(r.transcript.stages)
	r.transcript.write(data, r.now())
	r.nap = 0
	if len(r.transcript.stages) > stages {
		r.rein()
	}
	r.afterOutput()
	return nil
}

// floods reports whether a thread has printed too much to be kept in step, and notes it for rein.
func (r *run) floods(tid int) bool {
	if r.tasks[tid].printed > floodSize {
		r.flooding[tid] = true
	}
	return r.flooding[tid]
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
