package main

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/tfseal/tfseal/internal/audit"
	"github.com/tfseal/tfseal/internal/local"
)

func (a *app) review() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "review FILE|BUNDLE|-",
		Short: "Say what a plan does, and what is dangerous about it",
		Long: `Say what a plan does, and what is dangerous about it. It reads the JSON of a saved
plan under the rules in .tfseal.yml, or shows the review that a bundle holds.`,
		Example: `  terraform show -json tfplan | tfseal review -
  tfseal review plan.json --format markdown --details names
  tfseal review ../plan --fail-on do-not-apply`,
		Args: oneArgument("a plan's JSON file, a bundle's folder, or - for standard input"),
	}
	format := choiceFlag(cmd, "format", "text, markdown or json. Text has colour on a terminal, unless $NO_COLOR is set.", "text", "markdown", "json")
	return a.command(cmd, func(ctx context.Context, s *local.Session, args []string) error {
		return s.Review(ctx, args[0], a.stdin, *format)
	})
}

func (a *app) open() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "open --bundle DIR --output DIR | --receipt FILE",
		Short: "Decrypt a bundle's payload, a rescued state, or the output in a receipt",
		Long: `Decrypt a bundle's payload, or a rescued state, into a new private folder. What it
writes holds state and variables in clear, so remove it when you have read it.
Given a receipt, it prints what Terraform printed during that apply.`,
		Example: `  tfseal open --bundle ../plan --encryption-key tfseal.key --output ../opened
  tfseal open --bundle errored.tfstate.age --encryption-key tfseal.key --output ../rescued
  tfseal open --receipt receipt.json --encryption-key tfseal.key`,
	}
	from := cmd.Flags().String("bundle", "", "The bundle's `folder`, its artifact's zip, or a rescued state.")
	to := cmd.Flags().String("output", "", "The new or empty `folder` to write to.")
	receipt := cmd.Flags().String("receipt", "", "A receipt's `file`, or its artifact's zip.")
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case *receipt == "":
			return require("bundle", "output")(cmd, args)
		case *from != "" || *to != "":
			return errors.New("--receipt prints to standard output, and takes neither --bundle nor --output")
		default:
			return nil
		}
	}
	return a.command(cmd, func(_ context.Context, s *local.Session, _ []string) error {
		if *receipt != "" {
			return s.ShowOutput(*receipt)
		}
		return s.Open(*from, *to)
	})
}

func (a *app) audit() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Check bundles and receipts, and list the applies and refusals",
		Long: `Check bundles and receipts, and list the applies and refusals. Files
need no network and no key; with the key, the plan's own bytes are checked too.
Given a run, a pull request or dates, it collects the receipts from GitHub.`,
		Example: `  tfseal audit --bundle ../plan
  tfseal audit --bundle ../plan --receipt receipt.json --encryption-key tfseal.key
  tfseal audit --pull-request 12
  tfseal audit --repository OWNER/NAME --from 2026-01-01 --to 2026-03-31 --format csv`,
	}
	var bundles, receipts []string
	var q audit.Query
	flags := cmd.Flags()
	flags.StringArrayVar(&bundles, "bundle", nil, "A bundle's `folder`, or its artifact's zip. Repeatable.")
	flags.StringArrayVar(&receipts, "receipt", nil, "A receipt's `file`, a folder of them, or an artifact's zip. The default is those in the bundle's folder. Repeatable.")
	flags.Int64Var(&q.Run, "run", 0, "The `id` of a workflow run.")
	flags.IntVar(&q.PullRequest, "pull-request", 0, "The `number` of a pull request, open or merged.")
	flags.Var(moment{&q.From, 0}, "from", "The first day, as 2026-01-31 in UTC, or a time as RFC 3339 writes it.")
	flags.Var(moment{&q.To, 24*time.Hour - time.Second}, "to", "The last day or time, which is included.")
	repository := repositoryFlag(cmd)
	format := choiceFlag(cmd, "format", "table, json or csv.", "table", "json", "csv")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		files := len(bundles)+len(receipts) > 0
		switch {
		case flags.Changed("run") && q.Run < 1 || flags.Changed("pull-request") && q.PullRequest < 1:
			return errors.New("--run and --pull-request take a number of at least 1")
		case files == (q != audit.Query{}):
			return errors.New("audit takes either files (--bundle, --receipt) or what to collect from GitHub (--run, --pull-request, --from, --to)")
		case !q.To.IsZero() && q.To.Before(q.From):
			return errors.New("--to lies before --from")
		}
		return nil
	}
	return a.command(cmd, func(ctx context.Context, s *local.Session, _ []string) error {
		temp, remove, err := a.sys.PrivateDir()
		if err != nil {
			return err
		}
		defer remove()
		auditor := &audit.Auditor{Temp: temp, Keys: s.In.Keys, Now: a.sys.Now()}
		if q == (audit.Query{}) {
			err = auditor.Files(bundles, receipts)
		} else {
			err = a.collect(ctx, auditor, *repository, q)
		}
		if err != nil {
			return err
		}
		report := auditor.Report()
		if err := report.Write(a.stdout, *format); err != nil {
			return err
		}
		if *format != "table" {
			for _, note := range report.Notes() {
				a.sys.Warn(note)
			}
		}
		return report.Err()
	})
}

func (a *app) collect(ctx context.Context, auditor *audit.Auditor, repository string, q audit.Query) error {
	client, err := a.github(ctx, repository, ".")
	if err != nil {
		return err
	}
	return auditor.Collect(ctx, client, q)
}

// moment is a flag for a time. A day alone means intoDay after its start.
type moment struct {
	value   *time.Time
	intoDay time.Duration
}

func (m moment) Set(text string) (err error) {
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		*m.value = day.Add(m.intoDay)
		return nil
	}
	*m.value, err = time.Parse(time.RFC3339, text)
	if err != nil {
		return errors.New("write a day as 2026-01-31, or a time as 2026-01-31T17:00:00Z")
	}
	return nil
}

func (moment) String() string { return "" }
func (moment) Type() string   { return "date" }
