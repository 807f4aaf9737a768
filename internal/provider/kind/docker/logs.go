package docker

import (
	"bufio"
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
)

// AwaitLine waits until a container with a terminal has printed a matching line
// since it last started. It stops early if the container does.
func AwaitLine(ctx context.Context, name string, line *regexp.Regexp) error {
	container, err := Inspect(ctx, name)
	if err != nil {
		return err
	}
	following, stop := context.WithCancel(ctx)
	defer stop()
	command := exec.CommandContext(following, "docker", "logs", "--follow", "--since", container.State.StartedAt, name)
	output, err := command.StdoutPipe()
	if err != nil {
		return err
	}
	command.Stderr = command.Stdout
	if err := command.Start(); err != nil {
		return err
	}
	defer func() {
		stop()
		_ = command.Wait()
	}()

	const shown = 15
	var seen []string
	for scanner := bufio.NewScanner(output); scanner.Scan(); {
		if line.Match(scanner.Bytes()) {
			return nil
		}
		seen = append(seen[max(0, len(seen)-shown):], scanner.Text())
	}
	if ctx.Err() != nil {
		return fmt.Errorf("waiting for %s to print %q: %w; its last lines:\n%s", name, line, ctx.Err(), strings.Join(seen, "\n"))
	}
	return fmt.Errorf("%s stopped before it printed %q; its last lines:\n%s", name, line, strings.Join(seen, "\n"))
}
