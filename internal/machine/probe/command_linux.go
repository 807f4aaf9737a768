package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// prepare makes a command that will lead a session of its own. Call it in the
// root where the command is to run.
func prepare(ctx context.Context, command Command, stdout, stderr *os.File) (*exec.Cmd, error) {
	if len(command.Args) == 0 {
		return nil, errors.New("the command is empty")
	}
	dir := cmp.Or(command.Dir, "/")
	env := environment(os.Environ(), append([]string{"PWD=" + dir}, command.Env...))
	program := command.Args[0]
	if !strings.Contains(program, "/") {
		folders := filepath.SplitList(lookUp(env, "PATH"))
		i := slices.IndexFunc(folders, func(folder string) bool {
			_, err := exec.LookPath(filepath.Join(folder, program))
			return filepath.IsAbs(folder) && err == nil
		})
		if i < 0 {
			return nil, fmt.Errorf("%q is not on the machine's PATH; for a file in the working folder, write ./%s", program, program)
		}
		program = filepath.Join(folders[i], program)
	}

	// A signal that is ignored here would be ignored by the command, and a shell
	// could not even trap it. One that is handled goes back to its default.
	for _, inherited := range []os.Signal{unix.SIGINT, unix.SIGHUP} {
		if signal.Ignored(inherited) {
			signal.Notify(make(chan os.Signal, 1), inherited)
		}
	}
	cmd := exec.CommandContext(ctx, program)
	cmd.Args, cmd.Dir, cmd.Env = command.Args, dir, env
	cmd.Stdout, cmd.Stderr = stdout, stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return unix.Kill(-cmd.Process.Pid, unix.SIGKILL) }
	return cmd, nil
}

// explainStart words the two failures whose errno misleads.
func explainStart(cmd *exec.Cmd, err error) error {
	program := cmd.Path
	if !filepath.IsAbs(program) {
		program = filepath.Join(cmd.Dir, program)
	}
	if _, missing := os.Stat(program); missing == nil && errors.Is(err, unix.ENOENT) {
		return fmt.Errorf("%s is there, but not its interpreter or loader; check its #! line, and that its lines do not end in CRLF", program)
	}
	if errors.Is(err, unix.ENOEXEC) {
		return fmt.Errorf("%s has no #! line, and is no program for this machine", program)
	}
	return err
}

func exitOf(state *os.ProcessState) Exit {
	if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
		return Exit{Code: -1, Signal: Signal(cmp.Or(unix.SignalName(status.Signal()), status.Signal().String()))}
	}
	return Exit{Code: state.ExitCode()}
}

func namelessFile() (*os.File, error) {
	temporary, err := os.CreateTemp(ToolDir, "output-")
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(temporary.Name(), os.O_RDWR|os.O_APPEND, 0)
	return file, errors.Join(err, temporary.Close(), os.Remove(temporary.Name()))
}

// Run runs one of the suite's own commands to its end. Its output goes to a file, so a daemon that
// it starts neither holds the call up nor dies of a closed pipe.
func Run(ctx context.Context, command Command) (Result, error) {
	output, err := namelessFile()
	if err != nil {
		return Result{}, err
	}
	defer func() { _ = output.Close() }()

	var result Result
	err = InRoot(func() error {
		cmd, err := prepare(ctx, command, output, output)
		if err != nil {
			return err
		}
		cmd.SysProcAttr.Pdeathsig = unix.SIGKILL
		if err := cmd.Run(); cmd.ProcessState == nil {
			return explainStart(cmd, err)
		}
		result.Exit = exitOf(cmd.ProcessState)
		return ctx.Err()
	})
	if err != nil {
		return Result{}, err
	}
	result.Output, err = headAndTail(output)
	return result, err
}
