// Package hub is the GitHub Action: it gives the flows their evidence from
// GitHub, and tells people there what happened.
//
// A whole run is discover, plan (a matrix), report, verify and apply (a matrix
// for each environment), and conclude. A plan job that is given no order does
// the work of the first three for one root. Jobs pass files as artifacts and
// their digests as job outputs, because any job can replace an artifact.
package hub

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/flow"
	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/github/actions"
	"github.com/tfseal/tfseal/internal/github/artifact"
	"github.com/tfseal/tfseal/internal/options"
)

// job is one step of one job.
type job struct {
	sys    *flow.System
	runner *actions.Runner
	gh     actions.Context
	in     *options.Values
	api    *github.Client
	store  *artifact.Client
	// temp is a private folder that goes when the step ends.
	temp string
	// writers says who has write access, so that a stranger's many comments cost one request.
	writers map[string]bool
}

// Run does what the step's inputs ask, and logs to stdout. It reads the
// runner's variables from sys.Env. The user has seen any error that it returns.
func Run(ctx context.Context, sys *flow.System, stdout io.Writer) error {
	runner := actions.New(sys.Getenv, stdout)
	sys.Console = runner
	j := &job{sys: sys, runner: runner, writers: map[string]bool{}}
	err := j.run(ctx)
	if err != nil && !exit.Told(err) {
		runner.Error(actions.Annotation{Title: "tfseal", Message: err.Error()})
	}
	return exit.Quiet(exit.Code(err))
}

func (j *job) run(ctx context.Context) (err error) {
	if err := j.connect(); err != nil {
		return err
	}
	var remove func()
	if j.temp, remove, err = j.sys.PrivateDir(); err != nil {
		return err
	}
	defer j.giveBack()
	defer remove()

	switch j.in.Command {
	case "discover":
		return j.discover(ctx)
	case "plan":
		return j.plan(ctx)
	case "report":
		return j.report(ctx)
	case "verify", "apply":
		return j.apply(ctx)
	case "conclude":
		return j.conclude(ctx)
	case "drift":
		return j.drift(ctx)
	default:
		return exit.Errorf(exit.Usage, "command: it is empty; set it to plan, verify, apply, discover, report, conclude or drift")
	}
}

// connect reads the inputs and makes the clients. It sends no request.
func (j *job) connect() (err error) {
	j.runner.Mask(j.runner.Input("encryption-key"))
	if j.in, err = options.Parse(j.runner.Input); err != nil {
		return err
	}
	for _, pair := range j.in.TerraformEnv {
		// Masking a shorter value would garble the log, and so give it away.
		if _, value, _ := strings.Cut(pair, "="); len(value) >= 6 {
			j.runner.Mask(value)
		}
	}
	if j.gh, err = j.runner.Context(); err == nil {
		err = j.gh.Supported()
	}
	if err == nil {
		j.api, err = github.New(github.Options{Repository: j.gh.Repository, Token: j.in.Token, APIURL: j.gh.APIURL, HTTP: j.sys.HTTP, Sleep: j.sys.Sleep})
	}
	if err == nil {
		j.store, err = artifact.New(j.sys.Getenv, artifact.Options{HTTP: j.sys.HTTP, Sleep: j.sys.Sleep, Now: j.sys.Now})
	}
	if err != nil {
		return &exit.Error{Code: exit.Usage, Err: err}
	}
	return nil
}

// path places a user's path, which is relative to the workspace.
func (j *job) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(j.gh.Workspace, filepath.FromSlash(name))
}

func (j *job) scratch() (string, error) { return os.MkdirTemp(j.temp, "") }

// tolerate turns the failure of something that decides nothing into a warning.
func (j *job) tolerate(what string, err error) {
	if err != nil {
		j.sys.Warn(fmt.Sprintf("Could not %s: %v", what, err))
	}
}

func (j *job) notice(message string) {
	j.runner.Notice(actions.Annotation{Title: "tfseal", Message: message})
}

func (j *job) sleep(ctx context.Context, d time.Duration) error {
	if j.sys.Sleep != nil {
		return j.sys.Sleep(ctx, d)
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// outputs sets step outputs from pairs of name and value.
func (j *job) outputs(pairs ...string) (err error) {
	for i := 0; i < len(pairs); i += 2 {
		err = errors.Join(err, j.runner.SetOutput(pairs[i], pairs[i+1]))
	}
	return err
}
