package cli

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/aftermath-e2e/aftermath/internal/run/driver"
	"github.com/aftermath-e2e/aftermath/internal/run/suite"
)

func upCommand(settings *suite.Settings) *cobra.Command {
	var kubeconfig string
	command := &cobra.Command{
		Use:     "up",
		Short:   "Keep a cluster for quick reruns",
		Long:    `Up starts a cluster that stays until "aftermath down". Runs with the same config reuse it.`,
		Example: "  aftermath up --kubeconfig ./kubeconfig\n  aftermath run --focus subpath.node-clean\n  aftermath down",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := driver.Authorise(*settings); err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			return suite.Up(ctx, *settings, kubeconfig, command.OutOrStdout())
		},
	}
	addConfigFlag(command, settings)
	addSudoFlag(command, settings)
	command.Flags().StringVar(&kubeconfig, "kubeconfig", "", "also write the cluster's kubeconfig to this `file`")
	return command
}

func downCommand(settings *suite.Settings) *cobra.Command {
	command := &cobra.Command{
		Use:     "down",
		Short:   "Remove the kept cluster, and whatever dead runs left",
		Long:    "Down removes what \"aftermath up\" made and what killed runs left, and nothing else.\nIt looks at an existing cluster only if the config names that provider.",
		Example: "  aftermath down\n  aftermath down --config config/existing.yaml",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := driver.Authorise(*settings); err != nil {
				return err
			}
			return suite.Down(command.Context(), *settings, command.OutOrStdout())
		},
	}
	addConfigFlag(command, settings)
	addSudoFlag(command, settings)
	return command
}
