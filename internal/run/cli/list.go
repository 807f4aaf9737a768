package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/aftermath-e2e/aftermath/internal/catalogue"
	"github.com/aftermath-e2e/aftermath/internal/run/suite"
)

func listCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "list",
		Short:   "List the requirements",
		Example: "  aftermath list\n  aftermath list --output json",
	}
	return listing(command, func() ([]catalogue.Requirement, error) { return catalogue.All(), nil }, func(r catalogue.Requirement) string {
		return fmt.Sprintf("%s\t%s\t%s", r.ID, r.Level, r.Promise)
	})
}

func imagesCommand(settings *suite.Settings) *cobra.Command {
	command := &cobra.Command{
		Use:   "images",
		Short: "List the images that a config pulls",
		Long: `Images lists what to mirror for a run with no internet. It follows KUBE_TEST_REPO_LIST
and the config's overrides. The embedded provider and an offline kind pull nothing.`,
		Example: "  aftermath images --config config/existing.yaml\n  USE_EXISTING_CLUSTER=true aftermath images --output json",
	}
	addConfigFlag(command, settings)
	addSudoFlag(command, settings)
	return listing(command, func() ([]string, error) { return suite.Images(command.Context(), *settings) }, func(image string) string { return image })
}

// listing makes a command print rows, as text or as JSON.
func listing[Row any](command *cobra.Command, rows func() ([]Row, error), line func(Row) string) *cobra.Command {
	output := command.Flags().StringP("output", "o", "text", "text or json")
	cobra.CheckErr(command.RegisterFlagCompletionFunc("output", cobra.FixedCompletions([]string{"text", "json"}, cobra.ShellCompDirectiveNoFileComp)))
	command.Args = cobra.NoArgs
	command.RunE = func(command *cobra.Command, _ []string) error {
		if *output != "text" && *output != "json" {
			return fmt.Errorf("--output is %q; use text or json", *output)
		}
		all, err := rows()
		if err != nil {
			return err
		}
		if *output == "json" {
			encoder := json.NewEncoder(command.OutOrStdout())
			encoder.SetIndent("", "  ")
			return encoder.Encode(append([]Row{}, all...))
		}
		table := tabwriter.NewWriter(command.OutOrStdout(), 0, 0, 2, ' ', 0)
		for _, row := range all {
			_, _ = io.WriteString(table, line(row)+"\n")
		}
		return table.Flush()
	}
	return command
}
