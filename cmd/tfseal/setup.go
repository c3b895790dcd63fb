package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/tfseal/tfseal/internal/doctor"
	"github.com/tfseal/tfseal/internal/local"
	"github.com/tfseal/tfseal/internal/scaffold"
)

func (a *app) discover() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "discover [--base REV]",
		Short: "List the repository's roots, or those that a change touches",
		Long: `List the repository's roots, or those that a change touches. The change is what
differs from the merge base with REV, uncommitted files included.`,
		Example: `  tfseal discover
  tfseal discover --base origin/main --format json`,
	}
	base := cmd.Flags().String("base", "", "The `revision` that the change starts from. If empty, every root is listed.")
	format := choiceFlag(cmd, "format", "text or json.", "text", "json")
	return a.command(cmd, func(ctx context.Context, s *local.Session, _ []string) error { return s.Discover(ctx, *base, *format) })
}

func (a *app) init() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init --uses OWNER/REPO@REF",
		Short: "Write the caller workflow and .tfseal.yml for this repository",
		Long: `Write the caller workflow and .tfseal.yml for this repository, and print what it
guessed, what cannot be planned yet, and the gh commands that create the
environments and the key. It changes nothing on GitHub.`,
		Example: `  tfseal init --uses your-org/tfseal@v1
  tfseal init --uses your-org/tfseal@v1 --approval command --force
  tfseal init --uses your-org/tfseal@COMMIT --vendor`,
		PreRunE: require("uses"),
	}
	var o scaffold.Options
	cmd.Flags().StringVar(&o.Uses, "uses", "", "Where tfseal is published, as `OWNER/REPO@REF`.")
	cmd.Flags().StringVar(&o.Branch, "branch", "", "The `branch` that is applied. If empty, the repository's default branch.")
	cmd.Flags().BoolVar(&o.Vendor, "vendor", false, "Copy tfseal's workflows into this repository, pinned to the commit in --uses. Run it again to upgrade them.")
	cmd.Flags().StringVar(&o.Runtime, "runtime", "", "With --vendor, where the action runs: `container` or host. If empty, the copies keep theirs.")
	cmd.Flags().BoolVar(&o.Force, "force", false, "Replace the caller workflow and .tfseal.yml if they exist.")
	return a.command(cmd, func(ctx context.Context, s *local.Session, _ []string) error { return s.Init(ctx, o) })
}

func (a *app) keygen() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "keygen [--key-file FILE]",
		Short: "Make the age key pair that encrypts saved plans",
		Long: `Make the age key pair that encrypts saved plans. The recipient is public, and is
all that plan needs. The key is a secret of the protected environment.`,
		Example: `  tfseal keygen
  gh variable set TFSEAL_RECIPIENT --body "$(tfseal keygen --key-file tfseal.key)"`,
	}
	file := cmd.Flags().String("key-file", "", "A new `file` for the key. Only the recipient is then printed.")
	return a.command(cmd, func(_ context.Context, s *local.Session, _ []string) error { return s.Keygen(*file) })
}

func (a *app) doctor() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the repository's set-up, and say how to fix each fault",
		Long: `Check the repository's set-up, and say how to fix each fault: the workflows'
permissions, the environments with their reviewers, self-review and admin bypass,
encryption, code owners, follow-up runs, HCP Terraform workspaces and the OIDC
subjects to trust. It only reads. A fault gives exit code 64, and a warning none.`,
		Example: `  tfseal doctor
  tfseal doctor --repository OWNER/NAME --encryption-key tfseal.key`,
	}
	repository := repositoryFlag(cmd)
	return a.command(cmd, func(ctx context.Context, s *local.Session, _ []string) error {
		checkout, err := a.sys.Locate(ctx, cmp.Or(s.In.WorkingDirectory, "."))
		if err != nil {
			return err
		}
		client, err := a.github(ctx, *repository, checkout.Top)
		if err != nil {
			return err
		}
		report, err := doctor.Examine(ctx, client, checkout, doctor.Options{Environment: s.In.Environment, Keys: s.In.Keys, Getenv: a.sys.Getenv})
		if err != nil {
			return err
		}
		if err := report.Write(a.stdout); err != nil {
			return err
		}
		return report.Err()
	})
}
