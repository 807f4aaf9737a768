package trackrecord

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const lockRetry = time.Second

// installConda returns the bin folder of the packages, which it installs once for each list.
func installConda(ctx context.Context, packages []string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is no cache folder to install packages into: %w; set XDG_CACHE_HOME", err)
	}
	list := strings.Join(slices.Sorted(slices.Values(packages)), " ")
	prefix := filepath.Join(cache, "aftermath", "conda", fmt.Sprintf("%.8x", sha256.Sum256([]byte(list))))
	if err := os.MkdirAll(filepath.Dir(prefix), 0o755); err != nil {
		return "", err
	}
	lock := flock.New(prefix + ".lock")
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return "", err
	}
	defer func() { _ = lock.Unlock() }()

	// Packages have their prefix written into them, so a finished one is marked, not renamed.
	bin, finished := filepath.Join(prefix, "bin"), filepath.Join(prefix, "aftermath-installed")
	if _, err := os.Stat(finished); err == nil {
		return bin, nil
	}
	micromamba, err := exec.LookPath("micromamba")
	if err != nil {
		return "", fmt.Errorf("there is no micromamba on PATH to install %s from conda-forge; see https://mamba.readthedocs.io", list)
	}
	if err := os.RemoveAll(prefix); err != nil {
		return "", err
	}
	args := append([]string{"create", "--quiet", "--yes", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"}, packages...)
	if output, err := exec.CommandContext(ctx, micromamba, args...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("installing %s from conda-forge: %w\n%s", list, err, output)
	}
	return bin, os.WriteFile(finished, []byte(list+"\n"), 0o644)
}
