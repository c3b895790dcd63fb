// Package runtest plays tfseal's workflows in-process against githubtest. It
// reads the real workflow files, so each job has the conditions, permissions
// and inputs that GitHub would give it, and the action's steps call action.Run.
//
//	w := runtest.New(t, githubtest.Config{}, runtest.Example(t, "one-root"))
//	caller := runtest.LoadCaller("one-root")
//	pull := w.Propose("topic", testrig.Files{"infra/more.tf": "..."})
//	w.Start(caller, githubtest.Trigger{Event: "pull_request", Pull: pull}).Play()
//	w.Merge(pull, githubtest.Squash)
//	run := w.Start(caller, githubtest.Trigger{Event: "push"}).Play() // until it waits
//	err := run.Approve("reviewer", "production", "")
//	step := run.Play().Step("apply") // Code, Outputs, Log, Summary
//
// New brings real git and real Terraform. A Runner alone needs neither: give it
// a Checkout, and a Before that replaces the System's OpenTool and OpenRepo.
//
// Jobs run one at a time. A hook may play other jobs while its own stands
// still, which stages a race. Misuse and a broken workflow file panic.
package runtest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/tfseal/tfseal/internal/action"
	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/flow"
	"github.com/tfseal/tfseal/internal/terraform"
	"github.com/tfseal/tfseal/internal/testing/githubtest"
)

// Runner is the machine that runs a repository's jobs.
type Runner struct {
	Hub *githubtest.Server
	// Dir is an existing folder, for the workspace and temporary files.
	Dir string
	// Env is the machine's environment.
	Env []string
	// Vars and Secrets are the repository's. EnvironmentSecrets, by environment, win over Secrets.
	Vars, Secrets      map[string]string
	EnvironmentSecrets map[string]map[string]string
	// DependabotSecrets take the place of all of those secrets in a run that Dependabot starts.
	DependabotSecrets map[string]string
	// Inputs fill in the action's inputs that a workflow leaves empty, such as terraform-path.
	Inputs map[string]string

	// Checkout fills the empty folder dir with a commit. Depth 0 means all history.
	Checkout func(dir, commit string, depth int) error
	// Before, if set, is called ahead of each of the action's steps. It may
	// change the step's Inputs, Env and System, and the workspace.
	Before func(*Step)
	// After, if set, is called once such a step has ended.
	After func(*Step)

	// busy counts the jobs that have started and not ended.
	busy int
}

// Workspace is every job's GITHUB_WORKSPACE. It holds what the last job left.
func (r *Runner) Workspace() string { return filepath.Join(r.Dir, "workspace") }

// occupy empties the workspace. That of a job that stands still is put aside until release.
func (r *Runner) occupy() (release func()) {
	aside := fmt.Sprintf("%s-%d", r.Workspace(), r.busy)
	if r.busy++; r.busy > 1 {
		must(os.Rename(r.Workspace(), aside))
	}
	must(errors.Join(os.RemoveAll(r.Workspace()), os.Mkdir(r.Workspace(), 0o755)))
	return func() {
		if r.busy--; r.busy > 0 {
			must(errors.Join(os.RemoveAll(r.Workspace()), os.Rename(aside, r.Workspace())))
		}
	}
}

// Step is one use of the action, a script, or somebody else's action, which is noted and not run.
type Step struct {
	Job *Job
	// Name is the action's command, a script's name such as archive-command, or the other action, such as azure/login.
	Name string
	// Inputs are the action's, and Env the runner's variables.
	Inputs, Env map[string]string
	System      *flow.System

	Code    int
	Outputs map[string]string
	Summary string
	// Log is what people see, and Unmasked the same before the runner masked it.
	Log, Unmasked string
	// Processes are the Terraform commands that ran, such as init and apply.
	Processes []string
	// Leftovers are the files that stayed in its temporary folder.
	Leftovers []string
}

// Killed is the Code of a step that Kill ended.
const Killed = 137

type killed struct{}

// Kill ends the step that is running, as if its machine were lost. Call it from
// a hook that the step's own goroutine runs: a Tool's method, or Intercept.
func Kill() { panic(killed{}) }

// Annotations returns the step's annotations of one level (error, warning or
// notice), each as its title and its message.
func (s *Step) Annotations(level string) []string {
	unescape := strings.NewReplacer("%0A", "\n", "%0D", "\r", "%3A", ":", "%2C", ",", "%25", "%")
	var found []string
	for line := range strings.Lines(s.Log) {
		if rest, ok := strings.CutPrefix(line, "::"+level); ok {
			found = append(found, unescape.Replace(strings.TrimSpace(rest)))
		}
	}
	return found
}

// act runs the action.
func (r *Runner) act(ctx context.Context, job *Job, with map[string]string) *Step {
	dir, err := os.MkdirTemp(r.Dir, "step-")
	must(err)
	defer os.RemoveAll(dir)
	s := &Step{Job: job, Name: with["command"], Inputs: r.inputs(job, with)}
	s.Env, err = job.Env(dir)
	must(err)
	s.Env["GITHUB_WORKSPACE"] = r.Workspace()
	maps.Copy(s.Env, job.env)
	s.System = r.system(s, filepath.Join(dir, "tmp"))
	if r.Before != nil {
		r.Before(s)
	}
	for name, value := range s.Inputs {
		s.Env["INPUT_"+strings.ToUpper(name)] = value
	}
	s.System.Env = environ(s.System.Env, s.Env)

	var log bytes.Buffer
	if release := job.release(); release != nil {
		s.Code = release.call(ctx, r.Workspace(), s.System.Env, &log)
	} else {
		s.Code = call(ctx, s.System, &log)
	}
	if s.Code != Killed {
		s.Outputs, err = job.Outputs()
		must(err)
		s.Summary, err = job.Summary()
		must(err)
	}
	s.Leftovers, _ = filepath.Glob(filepath.Join(dir, "tmp", "*"))
	job.record(s, log.String())
	if r.After != nil {
		r.After(s)
	}
	return s
}

func call(ctx context.Context, sys *flow.System, log *bytes.Buffer) (code int) {
	defer func() {
		if cause := recover(); cause == (killed{}) {
			code = Killed
		} else if cause != nil {
			panic(cause)
		}
	}()
	return exit.Code(action.Run(ctx, sys, log))
}

// inputs lays a step's with over action.yml's defaults.
func (r *Runner) inputs(job *Job, with map[string]string) map[string]string {
	declared, inputs := load("action.yml").Inputs, map[string]string{}
	if release := job.release(); release != nil {
		declared = loadFrom(release.dir, "action.yml").Inputs
	}
	for name, input := range declared {
		inputs[name] = strings.ReplaceAll(input.Default, "${{ github.token }}", job.Token)
	}
	for name, value := range with {
		if _, ok := declared[name]; !ok {
			panic("runtest: the action has no input " + name)
		}
		inputs[name] = value
	}
	var settings object
	must(json.Unmarshal([]byte(cmp.Or(with["settings"], "{}")), &settings))
	for name, value := range r.Inputs {
		if with[name] == "" && text(settings[name]) == "" {
			inputs[name] = value
		}
	}
	return inputs
}

func (r *Runner) system(s *Step, temp string) *flow.System {
	must(os.Mkdir(temp, 0o700))
	sys := flow.NewSystem("test", r.Env, nil)
	sys.TempDir, sys.HTTP, sys.Now, sys.Sleep = temp, r.Hub.Client(), r.Hub.Now, r.Hub.Sleep
	open := sys.OpenTool
	var mu sync.Mutex
	sys.OpenTool = func(c terraform.Config) (flow.Tool, error) {
		observe := c.Observe
		c.Observe = func(command string, took time.Duration) {
			mu.Lock()
			defer mu.Unlock()
			if s.Processes = append(s.Processes, command); observe != nil {
				observe(command, took)
			}
		}
		return open(c)
	}
	return sys
}

func environ(base []string, more map[string]string) []string {
	env := slices.Clone(base)
	for name, value := range more {
		env = append(env, name+"="+value)
	}
	return env
}
