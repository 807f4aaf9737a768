package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/aftermath-e2e/aftermath/internal/catalogue"
	"github.com/aftermath-e2e/aftermath/internal/run/driver"
	"github.com/aftermath-e2e/aftermath/internal/run/sonobuoy"
	"github.com/aftermath-e2e/aftermath/internal/run/suite"
)

func runCommand(settings *suite.Settings) *cobra.Command {
	var request driver.Request
	var required []string
	command := &cobra.Command{
		Use:   "run [flags] [-- ginkgo flags]",
		Short: "Run the suite and write its reports",
		Long: `Run sets a cluster up, runs the specs, writes the reports and removes the cluster.
It reuses a cluster that "aftermath up" made.

Exit codes:
  0  something was judged and nothing failed
  1  a requirement failed, or a required one did not pass
  2  it could not run, or judged nothing

With --baseline, a failure or an error that the baseline has too does not count,
and a result that got worse or is no longer judged gives 1.`,
		Example: `  aftermath run
  aftermath run --focus leak.failed-start
  aftermath run --baseline known-failures.json
  aftermath run --config my-bootstrap.yaml --label-filter 'bootstrap-retry && Slow'
  USE_EXISTING_CLUSTER=true aftermath run --label-filter read-only --require orphans.none`,
		Args: func(command *cobra.Command, args []string) error {
			if len(args) > 0 && command.ArgsLenAtDash() != 0 {
				return fmt.Errorf("run takes no argument; to choose specs, use --focus %q", args[0])
			}
			return nil
		},
		RunE: func(command *cobra.Command, ginkgoArgs []string) error {
			request.Settings, request.GinkgoArgs = *settings, ginkgoArgs
			request.Settings.Require = strings.Join(required, ",")
			request.Settings.Installed = len(settings.Owners) == 0
			results := os.Getenv(sonobuoy.ResultsVariable)
			if results != "" && !command.Flags().Changed("artifacts") {
				request.Settings.Artifacts = sonobuoy.Artifacts(results)
			}

			outcome, err := driver.Run(request, command.OutOrStdout())
			if results != "" && !errors.Is(err, suite.ErrArtifactsInUse) {
				err = errors.Join(err, sonobuoy.Finish(results, request.Settings.Artifacts, err))
			}
			if err != nil {
				return err
			}
			return exit(outcome.ExitCode())
		},
	}
	addConfigFlag(command, settings)
	addSudoFlag(command, settings)
	flags := command.Flags()
	flags.StringArrayVar(&request.Focus, "focus", nil, "run only the specs whose name matches this `regexp`")
	flags.StringArrayVar(&request.Skip, "skip", nil, "leave out the specs whose name matches this `regexp`")
	flags.StringVar(&request.LabelFilter, "label-filter", "", "run only the specs whose labels match this `expression`; Slow ones run only if it names Slow")
	flags.StringArrayVar(&required, "require", strings.Fields(settings.Require), "fail unless these pass: a comma-separated `list` of levels, families, IDs or starts of IDs")
	flags.StringVar(&request.Baseline, "baseline", "", "an earlier run's report.json: fail only on what has got worse since that `file`")
	cobra.CheckErr(command.MarkFlagFilename("baseline", "json"))
	flags.StringVar(&settings.Artifacts, "artifacts", settings.Artifacts, "`folder` for the reports and evidence")
	flags.BoolVar(&settings.SkipCleanup, "skip-cleanup", settings.SkipCleanup, "keep the cluster and what the specs made, for debugging")
	flags.IntVar(&request.Procs, "procs", 0, "how many specs run at once (default: by the number of cores)")
	flags.DurationVar(&request.Timeout, "timeout", 3*time.Hour, "give up after this long")
	flags.BoolVarP(&request.Verbose, "verbose", "v", false, "show Ginkgo's own output too")

	var ids []string
	for _, requirement := range catalogue.All() {
		ids = append(ids, string(requirement.ID))
	}
	for flag, choices := range map[string][]string{"focus": ids, "skip": ids, "require": append([]string{"core"}, ids...)} {
		cobra.CheckErr(command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
	}
	return command
}
