package prove

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/report"
	"github.com/aftermath-e2e/aftermath/internal/run/driver"
	"github.com/aftermath-e2e/aftermath/internal/run/suite"
	"github.com/aftermath-e2e/aftermath/internal/selftest/trackrecord"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
)

const trackRecordJSON = "track-record.json"

// TrackRecord runs the entries whose names match focus on their faulty and fixed releases.
func (p Prover) TrackRecord(ctx context.Context, focus *regexp.Regexp) error {
	entries, err := trackrecord.Load(trackrecord.Folder, focus)
	if err != nil {
		return err
	}
	if err := p.forget(trackRecordJSON); err != nil {
		return err
	}

	var file trackrecord.File
	caught := 0
	for i, entry := range entries {
		_, _ = fmt.Fprintf(p.Out, "[%2d/%d] %s ... ", i+1, len(entries), entry.Name)
		started := time.Now()
		record, err := p.tryEntry(ctx, entry)
		if err != nil {
			return err
		}
		_, _ = fmt.Fprintf(p.Out, "%s (%.0f s)\n", record, time.Since(started).Seconds())
		if record.Holds() {
			caught++
		}
		file.Results = append(file.Results, record.Result())
		if err := writeJSON(p.Settings.Artifacts, trackRecordJSON, file); err != nil {
			return err
		}
	}
	_, _ = fmt.Fprintf(p.Out, "\n%d of %d entries were caught. The runs are in %s.\n", caught, len(entries), filepath.Join(p.Settings.Artifacts, trackrecord.Folder))
	if caught < len(entries) {
		return ErrNotShown
	}
	return nil
}

func (p Prover) tryEntry(ctx context.Context, entry trackrecord.Entry) (trackrecord.Record, error) {
	faulty, err := entry.TryFaulty(p.setUpRelease(ctx, entry, entry.Faulty, "faulty", suite.FaultyRelease))
	record := trackrecord.Record{Entry: entry, Faulty: faulty}
	if err != nil || entry.Fixed == nil {
		return record, err
	}
	fixed, err := entry.TryFixed(p.setUpRelease(ctx, entry, *entry.Fixed, "fixed", ""), faulty)
	record.Fixed = &fixed
	return record, err
}

// setUpRelease gives a failed set-up as each try's problem, so that the other entries go on.
func (p Prover) setUpRelease(ctx context.Context, entry trackrecord.Entry, release trackrecord.Release, side, knownBad string) trackrecord.Run {
	folder := filepath.Join(trackrecord.Folder, entry.Name, side)
	workspace, err := entry.SetUp(ctx, release, filepath.Join(p.Settings.Artifacts, folder))
	if err != nil {
		return func(int) (*report.Report, error) {
			return &report.Report{Problems: []string{err.Error()}}, context.Cause(ctx)
		}
	}
	// The entry alone says what runs, and on which cluster.
	p.Settings.ConfigFile, p.Settings.Require, p.Settings.UseExisting = workspace.ConfigFile, "", false
	return func(try int) (*report.Report, error) {
		// The driver's checks read this process's environment, and the run inherits it.
		defer os.Setenv("PATH", os.Getenv("PATH")) //nolint:errcheck // It was a valid value before.
		if err := errors.Join(os.Setenv("PATH", workspace.Path), os.Setenv(sweep.PointVariable, entry.Point),
			os.Setenv(programs.ReleasesVariable, strings.Join(release.Modules, ","))); err != nil {
			return nil, err
		}
		request := driver.Request{Focus: []string{entry.SpecFocus()}}
		return p.run(ctx, filepath.Join(folder, fmt.Sprint(try)), knownBad, request)
	}
}
