// Command live is one job of the live check, which asks the real GitHub what it
// has not documented. See docs/live-check.md.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/github/actions"
	"github.com/tfseal/tfseal/internal/github/artifact"
)

const statusPrefix = "live check/"

func main() {
	if run(context.Background(), system{getenv: os.Getenv, stdout: os.Stdout, transport: http.DefaultTransport}) != nil {
		os.Exit(1)
	}
}

// system is what tests replace.
type system struct {
	getenv    func(string) string
	stdout    io.Writer
	transport http.RoundTripper
	sleep     func(context.Context, time.Duration) error
	now       func() time.Time
}

// check is one job's view of GitHub.
type check struct {
	system
	job         actions.Context
	runner      *actions.Runner
	environment string
	openAttempt string
	api         *github.Client
	store       *artifact.Client
}

// question is something to find out. An error is an answer that tfseal cannot work with, or none.
type question struct {
	name string
	ask  func(*check, context.Context) (string, error)
}

// round is the gated job's part in one attempt.
type round struct {
	openAttempt int // the attempt in which the open job must last have run
	questions   []question
	next        string
}

var openQuestions = []question{
	{"environment", (*check).environmentRules},
	{"access", (*check).access},
	{"run", (*check).runRecord},
	{"pull-request-run", (*check).pullRequestRun},
	{"oidc-without-environment", func(c *check, ctx context.Context) (string, error) { return c.claims(ctx, "") }},
	{"oidc-subject", (*check).subject},
	{"unchanged-read", (*check).unchangedRead},
	{"activity", (*check).activity},
	{"dispatch", (*check).dispatch},
	{"statuses", (*check).statuses},
	{"upload", (*check).firstUpload},
	{"taken-name", (*check).takenName},
	{"lost-reply", (*check).lostReply},
}

var rounds = []round{
	{1, []question{
		{"approval", (*check).approval},
		{"oidc-with-environment", func(c *check, ctx context.Context) (string, error) { return c.claims(ctx, c.environment) }},
		{"job-deployment", (*check).jobDeployment},
		{"deployments", (*check).deployments},
		{"large-payload", (*check).largePayload},
		{"download", (*check).download},
		{"delete", (*check).deletion},
	}, `choose "Re-run failed jobs", and approve with the comment "attempt 2"`},
	{1, []question{
		{"partial-rerun-approvals", (*check).approvalsAfterRerun},
		{"partial-rerun-artifacts", (*check).artifactsAfterRerun},
		{"partial-rerun-name", (*check).nameAfterRerun},
		{"partial-rerun-run", (*check).runRecord},
	}, `choose "Re-run all jobs", and approve with the comment "attempt 3"`},
	{3, []question{
		{"whole-rerun-approvals", (*check).approvalsAfterRerun},
		{"whole-rerun-artifacts", (*check).artifactsAfterRerun},
	}, `choose "Re-run failed jobs", and as an administrator "Start all waiting jobs" with the comment "attempt 4"`},
	{3, []question{{"bypass", (*check).bypass}}, ""},
}

// run tells the user of any error before it returns it.
func run(ctx context.Context, sys system) error {
	runner := actions.New(sys.getenv, sys.stdout)
	c, err := newCheck(sys, runner)
	if err == nil {
		err = c.play(ctx)
	}
	if err != nil {
		runner.Error(actions.Annotation{Title: "Live check", Message: err.Error()})
	}
	return err
}

func newCheck(sys system, runner *actions.Runner) (c *check, err error) {
	c = &check{system: sys, runner: runner, environment: runner.Input("environment"), openAttempt: runner.Input("open-attempt")}
	c.job, err = runner.Context()
	if err != nil {
		return nil, err
	}
	c.api, err = github.New(github.Options{
		Repository: c.job.Repository, Token: runner.Input("github-token"), APIURL: c.job.APIURL,
		HTTP: &http.Client{Transport: sys.transport}, Sleep: sys.sleep,
	})
	if err != nil {
		return nil, err
	}
	c.store, err = c.storeThrough(sys.transport)
	return c, err
}

func (c *check) play(ctx context.Context) error {
	attempt := c.job.Attempt
	if c.runner.Input("stage") == "open" {
		if attempt > 1 {
			return nil
		}
		if e, err := c.api.Environment(ctx, c.environment); err != nil || e.Reviewers == nil {
			return errors.Join(fmt.Errorf("create the environment %s with required reviewers, then start a new run", c.environment), err)
		}
		c.runner.Notice(actions.Annotation{Title: "Live check", Message: `Next: approve with the comment "attempt 1".`})
		return c.ask(ctx, openQuestions)
	}
	if attempt < 1 || attempt > len(rounds) || c.openAttempt != strconv.Itoa(rounds[attempt-1].openAttempt) {
		return fmt.Errorf("attempt %d is not the kind of re-run that was asked for; start a new run", attempt)
	}
	r := rounds[attempt-1]
	if err := c.ask(ctx, r.questions); err != nil {
		return err
	}
	broken, err := c.report(ctx)
	switch {
	case err != nil:
		return err
	case r.next != "":
		return fmt.Errorf("attempt %d of %d is done, and fails so that it can be re-run; now %s", attempt, len(rounds), r.next)
	case len(broken) > 0:
		return fmt.Errorf("GitHub does not behave as tfseal expects: %s", strings.Join(broken, ", "))
	}
	return nil
}

// ask keeps each answer as a commit status, since those outlive re-runs.
func (c *check) ask(ctx context.Context, questions []question) error {
	for _, q := range questions {
		status := github.Status{Context: statusPrefix + q.name, State: "success", TargetURL: c.job.RunURL()}
		var err error
		status.Description, err = q.ask(c, ctx)
		if err != nil {
			status.State, status.Description = "failure", err.Error()
			c.runner.Print(q.name + ": " + err.Error())
		}
		if _, err := c.api.CreateStatus(ctx, c.job.SHA, status); err != nil {
			return err
		}
	}
	return nil
}

// report shows the answers so far, and returns the questions whose answer is bad or missing.
func (c *check) report(ctx context.Context) (broken []string, err error) {
	statuses, err := c.api.Statuses(ctx, c.job.SHA)
	if err != nil {
		return nil, err
	}
	asked := slices.Clone(openQuestions)
	for _, r := range rounds[:c.job.Attempt] {
		asked = append(asked, r.questions...)
	}
	var lines strings.Builder
	for _, q := range asked {
		answer, verdict := github.Status{Description: "the answer was not kept"}, "ok"
		if i := slices.IndexFunc(statuses, func(s github.Status) bool {
			return s.Context == statusPrefix+q.name && s.TargetURL == c.job.RunURL()
		}); i >= 0 {
			answer = statuses[i]
		}
		if answer.State != "success" {
			broken, verdict = append(broken, q.name), "BROKEN"
		}
		fmt.Fprintf(&lines, "    %-6s %-24s %s\n", verdict, q.name, strings.Join(strings.Fields(answer.Description), " "))
	}
	c.runner.Print(lines.String())
	return broken, c.runner.Summary("## What GitHub did\n\n" + lines.String())
}
