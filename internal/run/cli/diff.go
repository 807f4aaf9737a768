package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/aftermath-e2e/aftermath/internal/redact"
	"github.com/aftermath-e2e/aftermath/internal/report"
)

func diffCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Compare two report.json files",
		Long: `Diff lists the results that differ between two runs. A subject's crash points count as one result.

Exit codes:
  0  no result got worse, and all that were judged still are
  1  a result got worse, or is no longer judged
  2  it could not read one of the files`,
		Example: "  aftermath diff last-release.json artifacts/report.json",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 {
				return errors.New("diff takes two report.json files, the old one first")
			}
			return nil
		},
		RunE: func(command *cobra.Command, files []string) error {
			baseline, oldErr := report.Read(files[0])
			run, newErr := report.Read(files[1])
			if err := errors.Join(oldErr, newErr); err != nil {
				return err
			}
			for i, r := range []*report.Report{baseline, run} {
				warnOfGaps(command.ErrOrStderr(), files[i], r)
			}
			comparison := report.Compare(files[0], baseline, run)
			if _, err := io.WriteString(command.OutOrStdout(), comparison.Summary(run)); err != nil {
				return err
			}
			if comparison.Regressions() > 0 {
				return exit(report.ExitFailed)
			}
			return nil
		},
	}
}

// warnOfGaps tells what no result shows.
func warnOfGaps(out io.Writer, file string, r *report.Report) {
	for _, problem := range r.Problems {
		_, _ = fmt.Fprintln(out, redact.Line(fmt.Sprintf("Warning: the run of %s itself failed: %s", file, problem)))
	}
	if r.NothingJudged() {
		_, _ = fmt.Fprintln(out, redact.Line(fmt.Sprintf("Warning: the run of %s judged nothing", file)))
	}
}
