// Package cli defines the commands and flags of the aftermath binary.
package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/aftermath-e2e/aftermath/internal/build/release"
	"github.com/aftermath-e2e/aftermath/internal/redact"
	"github.com/aftermath-e2e/aftermath/internal/report"
	"github.com/aftermath-e2e/aftermath/internal/run/suite"
)

// exit ends the program with a code, when all has been said.
type exit int

func (e exit) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

// Main runs a command line and returns its exit code.
func Main(args []string, stdout, stderr io.Writer) int {
	root := rootCommand(new(suite.SettingsFromEnvironment()))
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.Execute()
	if code, ok := errors.AsType[exit](err); ok {
		return int(code)
	}
	if err != nil {
		_, _ = fmt.Fprintf(stderr, "aftermath: %s\n", redact.Text(err.Error()))
		return report.ExitNotJudged
	}
	return 0
}

func rootCommand(settings *suite.Settings) *cobra.Command {
	root := &cobra.Command{
		Use:   "aftermath",
		Short: "Check that Kubernetes leaves nothing behind",
		Long: `Aftermath is a conformance suite for the Kubernetes lifecycle. It kills, replaces,
retries and hands over real programs, and then checks that nothing was left behind.`,
		Example: `  aftermath run --sudo
  aftermath run --focus subpath.node-clean
  aftermath list`,
		Version:       release.Version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see \"%s --help\"", err, command.CommandPath())
	})
	root.AddCommand(runCommand(settings), diffCommand(), listCommand(), imagesCommand(settings), upCommand(settings), downCommand(settings), &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(command.OutOrStdout(), "aftermath version", release.Version())
			return err
		},
	})
	return root
}

func addConfigFlag(command *cobra.Command, settings *suite.Settings) {
	command.Flags().StringVar(&settings.ConfigFile, "config", settings.ConfigFile, "config `file` ($E2E_CONF_FILE)")
	cobra.CheckErr(command.MarkFlagFilename("config", "yaml", "yml"))
}

func addSudoFlag(command *cobra.Command, settings *suite.Settings) {
	command.Flags().BoolVar(&settings.Sudo, "sudo", settings.Sudo, "run the embedded cluster's supervisor, and nothing else, through sudo")
}
