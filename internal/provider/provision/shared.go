package provision

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/aftermath-e2e/aftermath/internal/redact"
)

// Say writes a line for the person who is waiting, if there is one.
func (o Options) Say(format string, args ...any) {
	if o.Progress != nil {
		_, _ = fmt.Fprintf(o.Progress, format+"\n", args...)
	}
}

// SaveFile writes a file, without its secrets, to a path within the artifacts folder.
func (o Options) SaveFile(name string, content []byte) error {
	path := filepath.Join(o.Artifacts, name)
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, redact.Bytes(content), 0o644))
}

// Undo gives back something that was obtained half-way, even if ctx has ended.
// It returns the cause, with any error of its own.
func Undo(ctx context.Context, limit time.Duration, cause error, release func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit)
	defer cancel()
	return errors.Join(cause, release(ctx))
}
