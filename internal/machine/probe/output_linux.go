package probe

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	keptAtEachEnd = 256 << 10
	// PipeSize is the most that an output pipe holds, so one read of that size empties it.
	PipeSize = 1 << 20
	// DrainSubcommand is the subcommand that must read its stdin to the end.
	DrainSubcommand = "drain"
)

// Pipe carries a command's output. A file would lose what came before each
// "> /dev/stderr", and would grow without bound.
type Pipe struct {
	// Writer is for the command. Close it once that has started.
	Writer *os.File
	reader int
	// closed means that no process can write to it any more.
	closed bool
}

// NewPipe makes a pipe.
func NewPipe() (*Pipe, error) {
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		return nil, os.NewSyscallError("pipe", err)
	}
	pipe := &Pipe{reader: ends[0], Writer: os.NewFile(uintptr(ends[1]), "output")}
	_, _ = unix.FcntlInt(uintptr(pipe.reader), unix.F_SETPIPE_SZ, PipeSize) // A smaller one is only slower.
	// The mode lets a program that has changed its user open /dev/stderr.
	return pipe, errors.Join(unix.SetNonblock(pipe.reader, true), pipe.Writer.Chmod(0o666))
}

// Next gives what the pipe holds now, which may be nothing.
func (p *Pipe) Next(buffer []byte) ([]byte, error) {
	n, err := unix.Read(p.reader, buffer)
	if errors.Is(err, unix.EAGAIN) {
		return nil, nil
	}
	p.closed = n == 0
	return buffer[:max(n, 0)], os.NewSyscallError("read", err)
}

// Abandon leaves the pipe to a probe that discards the rest, so that a daemon
// which still writes to it neither blocks nor gets SIGPIPE.
func (p *Pipe) Abandon() error {
	if p.closed {
		return unix.Close(p.reader)
	}
	if err := unix.SetNonblock(p.reader, false); err != nil {
		return err
	}
	return Linger(DrainSubcommand, os.NewFile(uintptr(p.reader), "output"))
}

// Linger starts another probe, which outlives this one.
func Linger(subcommand string, stdin *os.File) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	lingering := exec.Command(self, subcommand)
	lingering.Stdin, lingering.Dir = stdin, "/"
	lingering.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return lingering.Start()
}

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
