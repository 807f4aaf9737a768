package suite

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/aftermath-e2e/aftermath/internal/harness"
	"github.com/aftermath-e2e/aftermath/internal/report"
)

const (
	signOfLife   = 30 * time.Second
	shownRunning = 4
)

// progressWriter appends to a file that all processes share, since Ginkgo holds
// their own output back until a spec ends.
type progressWriter struct {
	file string
}

func (w progressWriter) Write(line []byte) (int, error) {
	if w.file == "" {
		return os.Stdout.Write(line)
	}
	file, err := os.OpenFile(w.file, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return 0, err
	}
	written, err := file.Write(line)
	return written, errors.Join(err, file.Close())
}

func (r *run) specLedger() ledger[specEntry] {
	return ledger[specEntry]{filepath.Join(r.options.RunDir, "specs")}
}

func (r *run) specStarted(c harness.Case) {
	died := r.specs.Unfinished(c, report.Error, "the process that ran it ended first")
	must(r.specLedger().put(c.Title(), specEntry{Title: c.Title(), Running: true, Records: []report.Record{died}}))
}

func (r *run) specFinished(c harness.Case, records []report.Record) {
	must(r.specLedger().put(c.Title(), specEntry{Title: c.Title(), Records: records}))
	if r.plan.ProgressFile == "" {
		return
	}
	done, _ := r.tally()
	for _, record := range records {
		r.options.Say("[%3d/%d] %-9s %s %.1fs", done, len(r.selected), record.Status, record.Title(), record.Seconds)
	}
}

func (r *run) tally() (done int, running []string) {
	entries, _ := r.specLedger().all()
	for _, entry := range entries {
		if entry.Running {
			running = append(running, entry.Title)
		}
	}
	return len(entries) - len(running), running
}

func (r *run) showSignsOfLife() {
	if r.plan.ProgressFile == "" {
		return
	}
	for range time.Tick(signOfLife) {
		if done, running := r.tally(); len(running) > 0 {
			if more := len(running) - shownRunning; more > 0 {
				running = append(running[:shownRunning], fmt.Sprintf("and %d more", more))
			}
			r.options.Say("%d left; running %s", len(r.selected)-done, strings.Join(running, "; "))
		}
	}
}
