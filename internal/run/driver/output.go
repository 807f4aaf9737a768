package driver

import (
	"io"
	"os"
	"strings"
	"time"

	"github.com/aftermath-e2e/aftermath/internal/redact"
)

const (
	followEvery  = 100 * time.Millisecond
	maxGinkgoLog = 16 << 20
	tailLines    = 30
)

// follow starts a file afresh, and copies to out whatever is added to it.
func follow(path string, out io.Writer) (stop func(), err error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		defer file.Close()
		for last := false; !last; {
			select {
			case <-stopping:
				last = true
			case <-time.After(followEvery):
			}
			_, _ = io.Copy(out, file)
		}
	}()
	return func() { close(stopping); <-stopped }, nil
}

// ginkgoOutput keeps the end of Ginkgo's output in memory, so that it reaches the
// artifacts only after its secrets are removed.
type ginkgoOutput struct {
	path    string
	echo    io.Writer
	content []byte
}

func (o *ginkgoOutput) Write(chunk []byte) (int, error) {
	if o.echo != nil {
		_, _ = o.echo.Write(chunk)
	}
	if o.content = append(o.content, chunk...); len(o.content) > maxGinkgoLog {
		o.content = o.content[maxGinkgoLog/2:]
	}
	return len(chunk), nil
}

func (o *ginkgoOutput) save() error { return os.WriteFile(o.path, redact.Bytes(o.content), 0o644) }

func (o *ginkgoOutput) tail() string {
	lines := strings.Split(strings.TrimSpace(string(o.content)), "\n")
	return redact.Text(strings.Join(lines[max(0, len(lines)-tailLines):], "\n"))
}
