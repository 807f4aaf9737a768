package programs

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
)

// shownErrorLines is how much of a failed tool's output an error carries.
const shownErrorLines = 30

func goCommand(ctx context.Context, dir string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, "go", args...)
	command.Dir = dir
	command.Env = append(command.Environ(), "GOWORK=off")
	return command
}

// run returns what a command prints.
func run(command *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	command.Stderr = &stderr
	endWithParent(command)
	output, err := command.Output()
	if err != nil {
		lines := slices.DeleteFunc(strings.Split(stderr.String(), "\n"), func(line string) bool {
			return line == "" || strings.HasPrefix(line, "go: downloading")
		})
		return "", fmt.Errorf("%s: %w\n%s", command.Args[0], err, strings.Join(lines[max(0, len(lines)-shownErrorLines):], "\n"))
	}
	return strings.TrimSpace(string(output)), nil
}
