// Package prove tests the suite itself, through whole runs: that each
// requirement can fail, that it finds real faults, that it does not flake, and
// how quick it is.
package prove

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/aftermath-e2e/aftermath/internal/report"
	"github.com/aftermath-e2e/aftermath/internal/run/driver"
	"github.com/aftermath-e2e/aftermath/internal/run/suite"
)

const runLimit = 2 * time.Hour

// ErrNotShown means that the runs took place and did not show what they should.
var ErrNotShown = errors.New("see the table above")

// Prover runs the suite again and again.
type Prover struct {
	Settings suite.Settings
	Out      io.Writer
}

// run gives one run a folder of its own among the artifacts. A run with no
// report comes back as a report of that problem, so that the others go on.
func (p Prover) run(ctx context.Context, folder, knownBad string, request driver.Request) (*report.Report, error) {
	request.Settings, request.Timeout = p.Settings, runLimit
	request.Settings.Artifacts = filepath.Join(p.Settings.Artifacts, folder)
	request.Settings.KnownBad = knownBad
	outcome, err := driver.Run(request, io.Discard)
	if err != nil {
		outcome = &report.Report{Problems: []string{err.Error()}}
	}
	return outcome, context.Cause(ctx)
}

// forget keeps an earlier run's results from passing for those of one that is interrupted.
func (p Prover) forget(name string) error {
	return os.RemoveAll(filepath.Join(p.Settings.Artifacts, name))
}

func writeJSON[T any](dir, name string, value T) error {
	encoded, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, name), append(encoded, '\n'), 0o644)
}
