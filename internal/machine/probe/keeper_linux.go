package probe

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// The files in a Started.Dir. The keeper locks the folder until the command has ended.
const (
	outputFile = "output"
	linesFile  = "lines"
	exitFile   = "exit"
)

// KeepSubcommand is the subcommand that must call Keep.
const KeepSubcommand = "keep"

// Start starts a command that outlives the caller. Its parent is a keeper,
// another probe in a session of its own, which records its output and its end. A command
// whose program is the probe stays in the probe's root.
func Start(command Command) (Started, error) {
	self, err := os.Executable()
	if err != nil {
		return Started{}, err
	}
	var request bytes.Buffer
	if err := gob.NewEncoder(&request).Encode(command); err != nil {
		return Started{}, err
	}
	keeper := exec.Command(self, KeepSubcommand)
	keeper.Stdin, keeper.Dir = &request, "/"
	keeper.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	answer, err := keeper.StdoutPipe()
	if err != nil {
		return Started{}, err
	}
	if err := keeper.Start(); err != nil {
		return Started{}, err
	}
	started, err := ReadAnswer[Started](answer)
	go func() { _ = keeper.Wait() }()
	return started, err
}

// keeper is the parent of one detached command.
type keeper struct {
	recorder
	Started
	cmd *exec.Cmd
	// lock is a bare descriptor, which no finalizer closes.
	lock int
}

// Keep is the keeper. It lives for as long as a process can write to the command's output.
func Keep() error {
	var command Command
	if err := gob.NewDecoder(os.Stdin).Decode(&command); err != nil {
		return err
	}
	k := &keeper{recorder: recorder{matches: map[*regexp.Regexp]int{}}}
	err := k.open(command.Watch)
	if err == nil {
		err = k.launch(command)
	}
	if err := errors.Join(err, writeAnswer(os.Stdout, k.Started, err)); err != nil {
		return err
	}
	ended, err := NewPipe()
	if err != nil {
		return err
	}
	waited := make(chan error, 1)
	go func() { waited <- errors.Join(k.cmd.Wait(), ended.Writer.Close()) }()
	return k.record(ended.reader, func() error {
		if err := <-waited; k.cmd.ProcessState == nil {
			return err
		}
		encoded, err := json.Marshal(exitOf(k.cmd.ProcessState))
		if err := errors.Join(err, k.failure); err != nil {
			return err
		}
		return errors.Join(os.WriteFile(filepath.Join(k.Dir, exitFile), encoded, 0o600), unix.Close(k.lock))
	})
}

func (k *keeper) open(watch []string) (err error) {
	for _, expression := range watch {
		pattern, err := regexp.Compile(expression)
		if err != nil {
			return err
		}
		k.watched = append(k.watched, pattern)
	}
	if k.Dir, err = os.MkdirTemp(ToolDir, "process-"); err != nil {
		return err
	}
	if k.lock, err = unix.Open(k.Dir, unix.O_RDONLY|unix.O_CLOEXEC, 0); err != nil {
		return err
	}
	var failures [4]error
	k.output, failures[0] = os.Create(filepath.Join(k.Dir, outputFile))
	k.lines, failures[1] = os.Create(filepath.Join(k.Dir, linesFile))
	k.streams[0].Pipe, failures[2] = NewPipe()
	k.streams[1].Pipe, failures[3] = NewPipe()
	return errors.Join(unix.Flock(k.lock, unix.LOCK_EX), errors.Join(failures[:]...))
}

func (k *keeper) launch(command Command) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	stdout, stderr := k.streams[0].Writer, k.streams[1].Writer
	start := func() (err error) {
		if k.cmd, err = prepare(context.Background(), command, stdout, stderr); err != nil {
			return err
		}
		return explainStart(k.cmd, k.cmd.Start())
	}
	if len(command.Args) > 0 && command.Args[0] == self {
		err = start()
	} else {
		err = InRoot(start)
	}
	if err != nil {
		return err
	}
	// It is not reaped yet, so this is still its PID.
	k.PID = k.cmd.Process.Pid
	k.StartTicks, err = startTicks(k.PID)
	return errors.Join(err, stdout.Close(), stderr.Close())
}

func startTicks(pid int) (uint64, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return 0, err
	}
	stat, err := process.Stat()
	return stat.Starttime, err
}
