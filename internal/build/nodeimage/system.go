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
	return store.CachedFile(ctx, "kind-node-system", "system.tar", []string{systemScript, string(release), programs.Linux().String()}, func(path string) error {
		_, _ = fmt.Fprintln(progress, "Fetching the node image's system packages with apt-get (once; they are cached)")
		work := filepath.Join(filepath.Dir(path), "work")
		defer func() { _ = os.RemoveAll(work) }()
		_, err := capture.Command(exec.CommandContext(ctx, "bash", "-c", systemScript, "system.sh", work, path))
		return err
	})
}
