// Package action is the GitHub Action. It has a file for each command, and wires
// the scheduler, the ledger, the flows and the gate together.
//
// A whole run is discover, plan (a matrix), report, verify and apply (a matrix
// for each environment), and conclude. A plan job that is given no order does
// the work of the first three for one root. Jobs pass files as artifacts and
// their digests as job outputs, because any job can replace an artifact.
package action

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/tfseal/tfseal/internal/evidence"
	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/flow"
	"github.com/tfseal/tfseal/internal/git"
	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/github/actions"
	"github.com/tfseal/tfseal/internal/github/artifact"
	"github.com/tfseal/tfseal/internal/ledger"
	"github.com/tfseal/tfseal/internal/options"
	"github.com/tfseal/tfseal/internal/publish"
	"github.com/tfseal/tfseal/internal/rules"
	"github.com/tfseal/tfseal/internal/store"
	"github.com/tfseal/tfseal/pkg/record"
)

// job is one step of one job, with everything that it talks to.
type job struct {
	sys    *flow.System
	runner *actions.Runner
	gh     actions.Context
	in     *options.Values

	api       *github.Client
	evidence  *evidence.Reader
	rules     *rules.Source
	policies  *rules.Policies
	ledger    *ledger.Ledger
	store     *store.Store
	publisher *publish.Publisher
}

var commands = map[string]func(context.Context, *job) error{
	"discover": discover,
	"plan":     plan,
	"report":   report,
	"verify":   apply,
	"apply":    apply,
	"conclude": conclude,
	"drift":    drift,
	"unlock":   unlock,
}

// Run does what the step's inputs ask, and logs to stdout. It reads the
// runner's variables from sys.Env. The user has seen any error that it returns.
func Run(ctx context.Context, sys *flow.System, stdout io.Writer) error {
	runner := actions.New(sys.Getenv, stdout)
	sys.Console = runner
	err := runCommand(ctx, sys, runner)
	if err != nil && !exit.Told(err) {
		runner.Error(actions.Annotation{Title: "tfseal", Message: err.Error()})
	}
	return exit.Quiet(exit.Code(err))
}

func runCommand(ctx context.Context, sys *flow.System, runner *actions.Runner) error {
	j := &job{sys: sys, runner: runner}
	if err := j.readInputs(); err != nil {
		return err
	}
	if err := j.connect(); err != nil {
		return &exit.Error{Code: exit.Usage, Err: err}
	}
	command := commands[j.in.Command]
	if command == nil {
		return exit.Errorf(exit.Usage, "command: it is empty; set it to plan, verify, apply, discover, report, conclude, drift or unlock")
	}
	temp, remove, err := sys.PrivateDir()
	if err != nil {
		return err
	}
	defer j.giveBack()
	defer remove()
	j.store.Temp = temp
	return command(ctx, j)
}

func (j *job) readInputs() (err error) {
	j.runner.Mask(j.runner.Input("encryption-key"))
	j.runner.Mask(j.runner.Input("notice-webhook"))
	j.in, err = options.Parse(j.runner.Input)
	if err != nil {
		return err
	}
	for _, pair := range j.in.TerraformEnv {
		// Masking a shorter value would garble the log, and so give it away.
		if _, value, _ := strings.Cut(pair, "="); len(value) >= 6 {
			j.runner.Mask(value)
		}
	}
	return nil
}

// connect makes the clients. It sends no request.
func (j *job) connect() (err error) {
	j.gh, err = j.runner.Context()
	if err != nil {
		return err
	}
	if err := j.gh.Supported(); err != nil {
		return err
	}
	j.api, err = github.New(github.Options{Repository: j.gh.Repository, Token: j.in.Token, APIURL: j.gh.APIURL, HTTP: j.sys.HTTP, Sleep: j.sys.Sleep})
	if err != nil {
		return err
	}
	service, err := artifact.New(j.sys.Getenv, artifact.Options{HTTP: j.sys.HTTP, Sleep: j.sys.Sleep, Now: j.sys.Now})
	j.store = &store.Store{Service: service, API: j.api}
	j.evidence = &evidence.Reader{API: j.api, Job: j.gh, Diff: j.diffInGit}
	j.rules = rules.NewSource(j.api)
	j.policies = &rules.Policies{Token: j.in.Token, Env: j.sys.Env}
	j.ledger = ledger.New(j.api, j.sys.Now)
	j.publisher = &publish.Publisher{API: j.api, Comments: j.in.Comment, Labels: j.in.Labels, Tolerate: j.tolerate}
	return err
}

func (j *job) diffInGit(ctx context.Context, from, to string) (files []string, err error) {
	defer func() { j.tolerate("compare more files than GitHub lists", err) }()
	repo, err := git.Open(ctx, j.path(j.in.WorkingDirectory), j.sys.Env)
	if err != nil {
		return nil, err
	}
	if err := repo.Fetch(ctx, j.in.Token, 1, from, to); err != nil {
		return nil, err
	}
	return repo.Changed(ctx, from, to)
}

// path places a user's path, which is relative to the workspace.
func (j *job) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(j.gh.Workspace, filepath.FromSlash(name))
}

func (j *job) self() record.Job {
	return record.Job{Repository: j.gh.Repository, RunID: j.gh.RunID, Attempt: j.gh.Attempt, URL: j.gh.RunURL()}
}

// tolerate turns the failure of something that decides nothing into a warning.
func (j *job) tolerate(what string, err error) {
	if err != nil {
		j.sys.Warn(fmt.Sprintf("Could not %s: %v", what, err))
	}
}

func (j *job) notice(message string) {
	j.runner.Notice(actions.Annotation{Title: "tfseal", Message: message})
}

// outputs sets step outputs from pairs of name and value.
func (j *job) outputs(pairs ...string) (err error) {
	for i := 0; i < len(pairs); i += 2 {
		err = errors.Join(err, j.runner.SetOutput(pairs[i], pairs[i+1]))
	}
	return err
}

// reportingTime is how long a job goes on reporting after a cancel or a failure.
const reportingTime = 5 * time.Minute

// detach returns a context for work that must be tried even after a cancel.
func detach(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), reportingTime)
}

// refusal turns the first failed check into an error with its exit code, or returns nil.
func refusal(checks ...record.Check) error {
	failed := record.Checks(checks).Failed()
	if len(failed) == 0 {
		return nil
	}
	c := failed[0]
	return exit.Errorf(c.Reason.ExitCode(), "%s: expected %.300s, found %.300s. %s", c.Name, c.Expected, c.Actual, strings.TrimSuffix(c.Next, "."))
}
