// Package sonobuoy hands a run's artifacts to Sonobuoy's worker.
package sonobuoy

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"

	"github.com/aftermath-e2e/aftermath/internal/redact"
	"github.com/aftermath-e2e/aftermath/internal/report"
)

// ResultsVariable names the folder that a plugin shares with the worker.
const ResultsVariable = "SONOBUOY_RESULTS_DIR"

// Artifacts is where a plugin's run puts its artifacts.
func Artifacts(results string) string { return filepath.Join(results, "artifacts") }

// Finish packs the artifacts and writes the done file, which names the archive.
// It does so for a run that could not start too, or Sonobuoy would wait for hours.
func Finish(results, artifacts string, runErr error) error {
	if runErr != nil {
		if err := reportFailure(artifacts, runErr); err != nil {
			return err
		}
	}
	archive := filepath.Join(results, "results.tar.gz")
	file, err := os.Create(archive)
	if err != nil {
		return err
	}
	compressed := gzip.NewWriter(file)
	packed := tar.NewWriter(compressed)
	if err := errors.Join(packed.AddFS(os.DirFS(artifacts)), packed.Close(), compressed.Close(), file.Close()); err != nil {
		return err
	}
	// The worker reads the done file as soon as it exists.
	done := filepath.Join(results, "done")
	if err := os.WriteFile(done+".partial", []byte(archive), 0o644); err != nil {
		return err
	}
	return os.Rename(done+".partial", done)
}

func reportFailure(artifacts string, cause error) error {
	if err := os.MkdirAll(artifacts, 0o755); err != nil {
		return err
	}
	file, err := os.Create(filepath.Join(artifacts, report.JUnitFile))
	if err != nil {
		return err
	}
	return errors.Join(report.WriteJUnit(file, &report.Report{Problems: []string{redact.Text(cause.Error())}}), file.Close())
}
