package runtest

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tfseal/tfseal/internal/testing/testrig"
)

// runSteps runs the steps of a job, or of a composite action that the step called outer uses.
func (j *Job) runSteps(ctx context.Context, s *scope, steps []stepSpec, outer string) {
	results := object{}
	s.contexts["steps"] = results
	for _, step := range steps {
		s.cancelled = ctx.Err() != nil
		if !s.holds(step.If) {
			continue
		}
		step.Name = cmp.Or(outer, step.Name)
		code, outputs := j.runStep(ctx, s, step)
		outcome := Success
		if code != 0 {
			outcome = Failure
		}
		results[step.ID] = object{"outputs": outputs, "outcome": outcome}
		if outer == "" && step.ContinueOnError {
			j.FinishStep(step.Name, Success)
		} else if outer == "" {
			j.FinishStep(cmp.Or(step.Name, "Run "+step.Uses), outcome)
		}
		if code == Killed {
			s.failed = true
			return
		}
		s.failed = s.failed || code != 0 && !step.ContinueOnError
	}
}

func (j *Job) runStep(ctx context.Context, s *scope, step stepSpec) (code int, outputs map[string]string) {
	runner, with := j.Run.runner, s.texts(step.With)
	action, _, _ := strings.Cut(step.Uses, "@")
	folder, isOurs := strings.CutPrefix(strings.Replace(action, "./.tfseal-action", "your-org/tfseal", 1), "your-org/tfseal")
	switch {
	case step.Run == "exit 1": // the model plays this too often to start a shell for it
		return 1, nil
	case step.Run != "":
		done := j.script(step.Name, step.Run, s.texts(step.Env))
		return done.Code, done.Outputs
	case isOurs && (folder == "" || folder == "/host"):
		done := runner.act(ctx, j, with)
		return done.Code, done.Outputs
	case isOurs:
		return j.composite(ctx, s, step.Name, folder, with), nil
	case action != "actions/checkout":
		j.record(&Step{Job: j, Name: action, Inputs: with}, "")
	case with["path"] == "": // the other checkout is the action's own
		depth, err := strconv.Atoi(cmp.Or(with["fetch-depth"], "1"))
		must(err)
		must(runner.Checkout(runner.Workspace(), cmp.Or(with["ref"], j.Run.SHA), depth))
	}
	return 0, nil
}

func (j *Job) composite(ctx context.Context, outer *scope, name, folder string, with map[string]string) (code int) {
	action := load(path.Join(folder, "action.yml"))
	for input := range with {
		if _, ok := action.Inputs[input]; !ok {
			panic("runtest: " + folder + " has no input " + input)
		}
	}
	steps := slices.Clone(action.Runs.Steps)
	for i := range steps {
		steps[i].Env = object{"GITHUB_ACTION_PATH": filepath.Join(testrig.Top(), folder)}
		maps.Copy(steps[i].Env, action.Runs.Steps[i].Env)
	}
	s := &scope{contexts: object{"github": outer.contexts["github"], "inputs": with}, workspace: outer.workspace}
	j.runSteps(context.WithoutCancel(ctx), s, steps, name)
	if s.failed {
		return 1
	}
	return 0
}

// script runs a run step with bash.
func (j *Job) script(name, source string, env map[string]string) *Step {
	runner := j.Run.runner
	dir, err := os.MkdirTemp(runner.Dir, "step-")
	must(err)
	defer os.RemoveAll(dir)
	variables, err := j.Env(dir)
	must(err)
	maps.DeleteFunc(variables, func(name, _ string) bool { return strings.HasPrefix(name, "INPUT_") || name == "ACTIONS_RUNTIME_TOKEN" })
	maps.Copy(variables, map[string]string{
		"GITHUB_WORKSPACE": runner.Workspace(), "GITHUB_ENV": filepath.Join(dir, "env"), "RUNNER_OS": "Linux", "RUNNER_ARCH": "X64",
	})
	must(os.WriteFile(variables["GITHUB_ENV"], nil, 0o600))
	maps.Copy(variables, j.env)
	maps.Copy(variables, env)

	cmd := exec.Command("bash", "-eo", "pipefail", "-c", source)
	cmd.Dir, cmd.Env = runner.Workspace(), environ(runner.Env, variables)
	log, err := cmd.CombinedOutput()
	if !errors.As(err, new(*exec.ExitError)) {
		must(err)
	}
	s := &Step{Job: j, Name: name, Env: env, Code: cmd.ProcessState.ExitCode()}
	s.Outputs, err = j.Outputs()
	must(err)
	j.export(filepath.Join(dir, "env"))
	j.record(s, string(log))
	return s
}

// export gives later steps the NAME=value lines of a file.
func (j *Job) export(file string) {
	data, err := os.ReadFile(file)
	must(err)
	if j.env == nil {
		j.env = map[string]string{}
	}
	for line := range strings.Lines(string(data)) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		j.env[name] = value
	}
}
