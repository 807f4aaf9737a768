// Package capture feeds the commands that the suite runs for itself, and takes their output.
package capture

import (
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"

	"github.com/aftermath-e2e/aftermath/internal/redact"
)

// shownBytes is how much of the end of a failed command's stderr an error carries.
const shownBytes = 4000

// Command is Output for a command on this machine, without the surrounding space.
func Command(command *exec.Cmd) (string, error) {
	output, err := Output(func(stdout, stderr io.Writer) error {
		command.Stdout, command.Stderr = stdout, stderr
		return command.Run()
	})
	return strings.TrimSpace(output), err
}

// Output returns what run wrote to stdout, even if it failed. An error ends with
// what it wrote to stderr, without secrets.
func Output(run func(stdout, stderr io.Writer) error) (string, error) {
	var stdout, stderr buffer
	err := run(&stdout, &stderr)
	if complaint := strings.TrimSpace(stderr.String()); err != nil && complaint != "" {
		complaint = redact.Text(complaint)
		err = fmt.Errorf("%w: %s", err, strings.ToValidUTF8(complaint[max(0, len(complaint)-shownBytes):], ""))
	}
	return stdout.String(), err
}

// buffer has a lock because the streams of a remote command that broke may still be writing.
type buffer struct {
	mutex   sync.Mutex
	content strings.Builder
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.content.Write(p)
}

func (b *buffer) String() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.content.String()
}
