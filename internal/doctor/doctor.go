// Package doctor checks a repository's set-up for tfseal, in its files and on
// GitHub, and says how to fix each fault. It changes nothing.
package doctor

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/config"
	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/flow"
	"github.com/tfseal/tfseal/internal/github"
	md "github.com/tfseal/tfseal/internal/markdown"
)

// Level says how much a finding matters.
type Level string

// A Fault stops plans from applying or leaves them unguarded. A Warning
// weakens the guard. Unknown is what the files or the token did not show.
const (
	OK      Level = "ok"
	Unknown Level = "unknown"
	Warning Level = "warning"
	Fault   Level = "FAULT"
)

// Finding is the result of one check of a workflow, an environment or the repository.
type Finding struct {
	Level          Level
	Subject, Check string
	Found, Fix     string
}

// Report lists findings, those of one subject together.
type Report []Finding

// Options are what the repository's files do not say.
type Options struct {
	// Environment is checked besides those that the files name.
	Environment string
	// Keys, if any, must open what is encrypted to the workflows' recipient.
	Keys bundle.Keys
	// Getenv gives the tokens for HCP Terraform. It may be nil.
	Getenv func(string) string
}

type examination struct {
	Options
	client     *github.Client
	repository github.Repository
	report     Report
}

// Examine checks the checkout's workflows and .tfseal.yml against GitHub.
func Examine(ctx context.Context, client *github.Client, checkout *flow.Checkout, o Options) (Report, error) {
	x := &examination{Options: o, client: client}
	repository, err := client.Repository(ctx)
	if err != nil {
		return nil, err
	}
	x.repository = repository
	cfg, err := checkout.Config()
	if err != nil {
		x.about(config.FileName, "settings")(Fault, "the file is invalid", err.Error())
		cfg = &config.File{}
	}
	callers := x.callers(checkout.Path(workflowsDir))
	for _, c := range callers {
		x.permissions(c)
		x.followUps(c)
		x.encryption(ctx, c)
	}
	stages := x.stages(checkout, cfg, callers)
	for _, s := range stages {
		x.environment(ctx, s)
	}
	x.exposedKey(ctx, stages)
	x.services(ctx, checkout, cfg)
	x.codeOwners(checkout, cfg, callers)
	x.subjects(ctx, callers, stages)
	return x.report, ctx.Err()
}

// about returns a function that records the result of one check.
func (x *examination) about(subject, check string) func(level Level, found string, fix ...string) {
	return func(level Level, found string, fix ...string) {
		f := Finding{level, subject, check, found, strings.Join(fix, "\n")}
		if !slices.Contains(x.report, f) {
			x.report = append(x.report, f)
		}
	}
}

func (r Report) count(level Level) (n int) {
	for _, f := range r {
		if f.Level == level {
			n++
		}
	}
	return n
}

// Write prints the report for a terminal.
func (r Report) Write(out io.Writer) error {
	w := bufio.NewWriter(out)
	first := func(f Finding) int {
		return slices.IndexFunc(r, func(g Finding) bool { return g.Subject == f.Subject })
	}
	var subject string
	for _, f := range slices.SortedStableFunc(slices.Values(r), func(a, b Finding) int { return cmp.Compare(first(a), first(b)) }) {
		if f.Subject != subject {
			subject = f.Subject
			fmt.Fprintln(w, md.Plain(subject))
		}
		fmt.Fprintf(w, "  %-8s %s: %s\n", f.Level, f.Check, md.Plain(f.Found))
		for line := range strings.Lines(f.Fix) {
			fmt.Fprintf(w, "%11s%s\n", "", md.Plain(strings.TrimSuffix(line, "\n")))
		}
	}
	fmt.Fprintf(w, "\nFaults: %d. Warnings: %d. Not checked: %d.\n", r.count(Fault), r.count(Warning), r.count(Unknown))
	return w.Flush()
}

// Err gives the exit code of a wrong set-up if there is a fault.
func (r Report) Err() error {
	if r.count(Fault) == 0 {
		return nil
	}
	return exit.Quiet(exit.Usage)
}
