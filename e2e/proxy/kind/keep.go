package kind

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/aftermath-e2e/aftermath/internal/filelock"
	"github.com/aftermath-e2e/aftermath/internal/provider/kind/kindcluster"
	"github.com/aftermath-e2e/aftermath/internal/provider/provision"
)

const (
	namePrefix  = "aftermath-"
	undoTimeout = 3 * time.Minute
)

// home holds the clusters that this user has on one engine. A cluster is in use
// while its lock is held, and the system drops the lock of a run that dies.
type home struct {
	// owner marks their objects. Others who share the engine have locks that we
	// cannot see, so their clusters are never ours to remove.
	owner   string
	dir     string
	options provision.Options
}

func (p *provider) home(ctx context.Context) (home, error) {
	engine, err := askEngine(ctx, enginePatience)
	if err != nil {
		return home{}, err
	}
	host, err := os.Hostname()
	if err != nil {
		return home{}, err
	}
	dir := filepath.Join(p.options.Programs.CacheDir(), "kind")
	owner := fmt.Sprintf("%.4x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", engine.ID, host, dir)))
	return home{owner: owner, dir: dir, options: p.options}, os.MkdirAll(dir, 0o700)
}

func newName() string           { return namePrefix + rand.String(6) }
func (h home) keptName() string { return namePrefix + "up-" + h.owner }

func (h home) cluster(name string) *kindcluster.Cluster {
	return kindcluster.At(filepath.Join(h.dir, name), h.options)
}

func (h home) lockFile(name string) string { return filepath.Join(h.dir, name+".lock") }

// release also removes the lock of a name that is never used again.
func (h home) release(name string, unlock func()) {
	if unlock(); name != h.keptName() {
		_ = os.Remove(h.lockFile(name))
	}
}

func (p *provider) Up(ctx context.Context) (string, error) {
	home, err := p.home(ctx)
	if err != nil {
		return "", err
	}
	settings, err := p.settings(ctx)
	if err != nil {
		return "", err
	}
	unlock, err := filelock.Take(ctx, home.lockFile(home.keptName()))
	if err != nil {
		return "", err
	}
	defer unlock()

	kept := home.cluster(home.keptName())
	if kept.Running(ctx) {
		if kept.Settings != settings {
			return "", fmt.Errorf("the kind cluster %s is up with another node image or rotation.reaper; run \"aftermath down\" first", kept.Name())
		}
		return kept.Kubeconfig(), nil
	}
	// An earlier one may have died half-way.
	if err := kept.Remove(ctx); err != nil {
		return "", err
	}
	if err := kept.Make(ctx, home.owner, settings); err != nil {
		return "", provision.Undo(ctx, undoTimeout, err, func(ctx context.Context) error { kept.SaveLogs(ctx); return kept.Remove(ctx) })
	}
	return kept.Kubeconfig(), nil
}

func (p *provider) Down(ctx context.Context) error {
	home, err := p.home(ctx)
	if err != nil {
		return err
	}
	names, err := kindcluster.Owned(ctx, home.owner)
	if err != nil {
		return err
	}
	var problems []error
	for _, name := range names {
		problems = append(problems, p.removeIfUnused(ctx, home, name))
	}
	return errors.Join(problems...)
}

func (p *provider) removeIfUnused(ctx context.Context, home home, name string) error {
	unlock, unused, err := filelock.TakeIfUnused(home.lockFile(name))
	if err != nil {
		return err
	}
	if !unused {
		p.options.Say("Leaving the kind cluster %s, which a live run is using", name)
		return nil
	}
	defer home.release(name, unlock)
	p.options.Say("Removing the kind cluster %s", name)
	return home.cluster(name).Remove(ctx)
}
