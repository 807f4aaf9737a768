package kindcluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"sigs.k8s.io/kind/pkg/cluster/nodes"
	kindexec "sigs.k8s.io/kind/pkg/exec"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/build/images"
	"github.com/aftermath-e2e/aftermath/internal/capture"
	"github.com/aftermath-e2e/aftermath/internal/provider/kind/docker"
)

const bootTimeout = 2 * time.Minute

var bootedLine = regexp.MustCompile(`Reached target .*Multi-User System`)

// machine is a node container. Releasing it leaves it as it is.
type machine struct {
	name string
	arch string
	node nodes.Node
}

func (m *machine) Name() string                  { return m.name }
func (m *machine) Platform() proxy.Platform      { return proxy.Platform{OS: "linux", Arch: m.arch} }
func (m *machine) Release(context.Context) error { return nil }
func (m *machine) container() string             { return m.node.String() }

func (m *machine) Exec(ctx context.Context, command proxy.Command) error {
	if len(command.Args) == 0 {
		return errors.New("the command is empty")
	}
	// Through env, a missing program is reported on stderr. Docker would use stdout.
	process := m.node.CommandContext(ctx, "env", append([]string{"--"}, command.Args...)...)
	process.SetStdout(command.Stdout).SetStderr(command.Stderr)
	// Given anything but a file, Run would wait for the input to end.
	input, finish, err := capture.Input(command.Stdin)
	if err != nil {
		return err
	}
	if command.Stdin != nil {
		process.SetStdin(input)
	}
	err = process.Run()
	return cmp.Or(finish(), m.explain(ctx, err))
}

// explain tells a command's failure from docker's own, which has an exit code too.
func (m *machine) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	var exit *exec.ExitError
	if run := kindexec.RunErrorForError(err); run == nil || !errors.As(run.Inner, &exit) || exit.ExitCode() < 0 {
		return fmt.Errorf("running a command on %s: %w", m.name, err)
	}
	container, err := docker.Inspect(ctx, m.container())
	if err != nil {
		return fmt.Errorf("running a command on %s: %w", m.name, err)
	}
	if !container.State.Running {
		return fmt.Errorf("running a command on %s: it is not running", m.name)
	}
	return &proxy.ExitError{Code: exit.ExitCode()}
}

// output runs one of the provider's own commands.
func (m *machine) output(ctx context.Context, stdin io.Reader, args ...string) ([]byte, error) {
	output, err := capture.Output(func(stdout, stderr io.Writer) error {
		return m.Exec(ctx, proxy.Command{Args: args, Stdin: stdin, Stdout: stdout, Stderr: stderr})
	})
	if err != nil {
		err = fmt.Errorf("%s on %s: %w", strings.Join(args, " "), m.name, err)
	}
	return []byte(output), err
}

func (m *machine) run(ctx context.Context, args ...string) error {
	_, err := m.output(ctx, nil, args...)
	return err
}

func (m *machine) write(ctx context.Context, files ...images.File) error {
	archive := images.Tar(files)
	defer func() { _ = archive.Close() }()
	_, err := m.output(ctx, archive, "tar", "--extract", "--touch", "--no-overwrite-dir", "--directory=/")
	return err
}

// awaitBoot reads the console, because on cgroup v2 a command that is run too
// early keeps systemd from setting its controllers up.
func (m *machine) awaitBoot(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, bootTimeout)
	defer cancel()
	return docker.AwaitLine(ctx, m.container(), bootedLine)
}
