package driver

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/aftermath-e2e/aftermath/internal/report"
	"github.com/aftermath-e2e/aftermath/internal/run/suite"
)

// previousReport is where a baseline goes that the run's own report replaces.
const previousReport = "previous-report.json"

// baseline is the report that a run is compared with. The zero value is none.
type baseline struct {
	file    string
	content []byte
	report  *report.Report
}

func readBaseline(file string) (b baseline, err error) {
	if b.file = file; file == "" {
		return b, nil
	}
	if b.content, err = os.ReadFile(file); err == nil {
		b.report, err = report.Parse(file, b.content)
	}
	if err != nil {
		return b, fmt.Errorf("reading the baseline, which must be the %s of an earlier run: %w", report.JSONFile, err)
	}
	return b, nil
}

// rescue writes the baseline to a file if it was removed with the last run's results.
func (b *baseline) rescue(file string) error {
	if _, err := os.Stat(b.file); b.report == nil || !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	b.file = file
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, b.content, 0o644)); err != nil {
		return fmt.Errorf("keeping the baseline: %w", err)
	}
	return nil
}

// compare adds the comparison to a run's reports and to its log, and shows it.
func (b *baseline) compare(outcome *report.Report, settings suite.Settings, out io.Writer) error {
	if b.report == nil {
		return nil
	}
	outcome.Baseline = report.Compare(b.file, b.report, outcome)
	if err := suite.WriteReports(settings.Artifacts, outcome); err != nil {
		return fmt.Errorf("adding the comparison to the reports: %w", err)
	}
	log, err := os.OpenFile(settings.ProgressFile, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	summary := "\n" + outcome.Baseline.Summary(outcome)
	_, _ = io.WriteString(out, summary) // A terminal that is gone changes no verdict.
	_, err = io.WriteString(log, summary)
	return errors.Join(err, log.Close())
}
