package suite

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/aftermath-e2e/aftermath/internal/catalogue"
	"github.com/aftermath-e2e/aftermath/internal/provider/provision"
	"github.com/aftermath-e2e/aftermath/internal/report"
)

// The logs that a driven run adds to its artifacts.
const (
	ProgressLog = "progress.log"
	GinkgoLog   = "ginkgo.log"
)

// ErrArtifactsInUse means that the folder is another run's, and must be left alone.
var ErrArtifactsInUse = errors.New("another run is using it")

// ClaimArtifacts keeps other runs out of the folder. It removes an earlier run's
// results, so that none can be taken for this run's. Other files stay.
func ClaimArtifacts(dir string) (release func(), err error) {
	lock := flock.New(filepath.Join(dir, ".aftermath.lock"), flock.SetPermissions(0o644))
	locked := false
	if err = os.MkdirAll(dir, 0o755); err == nil {
		locked, err = lock.TryLock()
	}
	if err == nil && !locked {
		err = ErrArtifactsInUse
	}
	if err != nil {
		return nil, fmt.Errorf("the artifacts folder %s: %w; choose another with --artifacts or ARTIFACTS", dir, err)
	}
	release = func() { _ = lock.Unlock() }

	names := []string{report.JSONFile, report.JUnitFile, report.HTMLFile, ProgressLog, GinkgoLog}
	for _, requirement := range catalogue.All() {
		names = append(names, string(requirement.ID))
	}
	for _, name := range names {
		err = errors.Join(err, os.RemoveAll(filepath.Join(dir, name)))
	}
	if err := errors.Join(err, provision.RemoveLogs(dir)); err != nil {
		release()
		return nil, fmt.Errorf("removing the last run's results: %w", err)
	}
	return release, nil
}

// ClearArtifacts is for a run that may yet be refused: it makes no folder.
func ClearArtifacts(dir string) error {
	if _, err := os.Stat(dir); errors.Is(err, os.ErrNotExist) {
		return nil
	}
	release, err := ClaimArtifacts(dir)
	if err == nil {
		release()
	}
	return err
}
