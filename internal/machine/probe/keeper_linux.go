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
	"syscall"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// The files in a Started.Dir. The keeper locks the folder for as long as it lives.
const (
	stdoutFile = "stdout"
	stderrFile = "stderr"
	exitFile   = "exit"
)

// KeepSubcommand is the subcommand that must call Keep.
const KeepSubcommand = "keep"

// Start starts a command that outlives the caller. Its parent is a keeper,
// another probe in a session of its own, which records how it ends. A command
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

// Keep is the keeper.
func Keep() error {
	var command Command
	if err := gob.NewDecoder(os.Stdin).Decode(&command); err != nil {
		return err
	}
	cmd, started, err := launch(command)
	if err := errors.Join(err, writeAnswer(os.Stdout, started, err)); err != nil {
		return err
	}
	if err := cmd.Wait(); cmd.ProcessState == nil {
		return err
	}
	encoded, err := json.Marshal(exitOf(cmd.ProcessState))
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(started.Dir, exitFile), encoded, 0o600)
}

func launch(command Command) (*exec.Cmd, Started, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, Started{}, err
	}
	dir, err := os.MkdirTemp(ToolDir, "process-")
	if err != nil {
		return nil, Started{}, err
	}
	// A bare descriptor, which no finalizer closes: only the keeper's end unlocks it.
	lock, err := unix.Open(dir, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err == nil {
		err = unix.Flock(lock, unix.LOCK_EX)
	}
	const flags = os.O_CREATE | os.O_WRONLY | os.O_APPEND
	stdout, stdoutErr := os.OpenFile(filepath.Join(dir, stdoutFile), flags, 0o600)
	stderr, stderrErr := os.OpenFile(filepath.Join(dir, stderrFile), flags, 0o600)
	if err := errors.Join(err, stdoutErr, stderrErr); err != nil {
		return nil, Started{}, err
	}

	var cmd *exec.Cmd
	start := func() (err error) {
		if cmd, err = prepare(context.Background(), command, stdout, stderr); err != nil {
			return err
		}
		return explainStart(cmd, cmd.Start())
	}
	if len(command.Args) > 0 && command.Args[0] == self {
		err = start()
	} else {
		err = InRoot(start)
	}
	if err != nil {
		return nil, Started{}, err
	}
	// It is not reaped yet, so this is still its PID.
	ticks, err := startTicks(cmd.Process.Pid)
	return cmd, Started{Dir: dir, PID: cmd.Process.Pid, StartTicks: ticks}, err
}

func startTicks(pid int) (uint64, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return 0, err
	}
	stat, err := process.Stat()
	return stat.Starttime, err
}
