package nodeimage

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/capture"
)

// systemScript is a script because it is nothing but calls of Debian's tools.
//
//go:embed files/system.sh
var systemScript string

// systemLayer returns a tar file of a small system that boots with systemd.
func systemLayer(ctx context.Context, store *programs.Store, progress io.Writer) (string, error) {
	// The packages come from this machine's own release.
	release, err := os.ReadFile("/etc/os-release")
	if err != nil {
		return "", err
	}
	const file = "system.tar"
	dir, err := store.Cached(ctx, "kind-node-system", []string{systemScript, string(release), programs.Linux().String()}, func(dir string) error {
		_, _ = fmt.Fprintln(progress, "Fetching the node image's system packages with apt-get (once; they are cached)")
		work := filepath.Join(dir, "work")
		defer func() { _ = os.RemoveAll(work) }()
		_, err := capture.Command(exec.CommandContext(ctx, "bash", "-c", systemScript, "system.sh", work, filepath.Join(dir, file)))
		return err
	})
	if err != nil {
		return "", fmt.Errorf("making the node image's system: %w", err)
	}
	return filepath.Join(dir, file), nil
}
