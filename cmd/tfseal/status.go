package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tfseal/tfseal/internal/ledger"
	"github.com/tfseal/tfseal/internal/local"
	"github.com/tfseal/tfseal/internal/status"
)

func (a *app) status() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Say which roots are in step, and what the others wait for",
		Long: `Say which roots are in step, and what the others wait for. It reads the ledger that
the workflow keeps on GitHub, and changes nothing.`,
		Example: `  tfseal status
  tfseal status --repository OWNER/NAME --format json`,
	}
	repository := repositoryFlag(cmd)
	format := choiceFlag(cmd, "format", "table or json.", "table", "json")
	return a.command(cmd, func(ctx context.Context, _ *local.Session, _ []string) error {
		api, err := a.github(ctx, *repository, ".")
		if err != nil {
			return err
		}
		state, err := ledger.New(api, a.sys.Now).Read(ctx)
		if err != nil {
			return err
		}
		if *format == "json" {
			return status.WriteJSON(a.stdout, status.Roots(state))
		}
		return status.WriteTable(a.stdout, status.Roots(state))
	})
}
