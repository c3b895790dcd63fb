package runtest

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tfseal/tfseal/internal/testing/githubtest"
)

// The results of a job or a run.
const (
	Success   = "success"
	Failure   = "failure"
	Cancelled = "cancelled"
	Skipped   = "skipped"
)

// Job is a job, or one leg of a matrix.
type Job struct {
	// Job is nil until it starts.
	*githubtest.Job
	Run *Run
	// ID is its key in the workflow, such as apply-1, and Title what the run's page shows.
	ID, Title string
	// Environment is where it runs, or "".
	Environment string
	Attempt     int
	// Result is empty until it has ended.
	Result string
	Steps  []*Step

	matrix  object
	outputs map[string]string
	masks   []string
}

// record adds a step, with its log masked as the runner does it.
func (j *Job) record(s *Step, log string) {
	var masked, unmasked strings.Builder
	for line := range strings.Lines(log) {
		if secret, ok := strings.CutPrefix(line, "::add-mask::"); ok {
			j.masks = append(j.masks, strings.ReplaceAll(strings.TrimSpace(secret), "%25", "%"))
			continue
		}
		unmasked.WriteString(line)
		for _, secret := range j.masks {
			line = strings.ReplaceAll(line, secret, "***")
		}
		masked.WriteString(line)
	}
	s.Log, s.Unmasked, j.Steps = masked.String(), unmasked.String(), append(j.Steps, s)
}

// play runs a job's steps in an empty workspace.
func (r *Run) play(j *Job) {
	spec := r.caller.called.Jobs[j.ID]
	permissions := spec.Permissions
	if permissions == nil {
		permissions = r.caller.Permissions
	}
	j.Job = r.Job(githubtest.JobSpec{Name: j.ID, Title: r.caller.title(j), Environment: j.Environment, Permissions: permissions})
	r.History = append(r.History, j)
	defer r.runner.occupy()()

	secrets, steps := maps.Clone(r.secrets), object{}
	for name, values := range r.runner.EnvironmentSecrets {
		if strings.EqualFold(name, j.Environment) && !r.byDependabot {
			maps.Copy(secrets, values)
		}
	}
	s := r.scope(spec)
	s.contexts["matrix"], s.contexts["secrets"], s.contexts["steps"] = j.matrix, secrets, steps
	s.failed, s.cancelled = false, false
	ctx := r.ctx
	if ctx.Err() != nil {
		ctx = context.WithoutCancel(ctx)
	}
	for _, step := range spec.Steps {
		if s.cancelled = ctx.Err() != nil; !s.holds(step.If) {
			continue
		}
		if done := r.step(ctx, j, s, step); done != nil {
			steps[step.ID], s.failed = object{"outputs": done.Outputs}, s.failed || done.Code != 0
			if done.Code == Killed {
				break
			}
		}
	}
	switch j.outputs = s.texts(spec.Outputs); {
	case ctx.Err() != nil:
		j.Result = Cancelled
	case s.failed:
		j.Result = Failure
	default:
		j.Result = Success
	}
	j.Finish(j.Result)
}

func (r *Run) step(ctx context.Context, j *Job, s *scope, step stepSpec) *Step {
	with := s.texts(step.With)
	switch {
	case step.Run != "":
		return r.runner.script(j, step.Name, step.Run, s.texts(step.Env))
	case step.Uses == "./.tfseal-action" || strings.HasPrefix(step.Uses, "your-org/tfseal@"):
		return r.runner.act(ctx, j, with)
	case !strings.HasPrefix(step.Uses, "actions/checkout@"):
		panic("runtest: cannot run " + step.Uses)
	case with["path"] == "": // the other checkout is the action's own
		depth, err := strconv.Atoi(cmp.Or(with["fetch-depth"], "1"))
		must(err)
		must(r.runner.Checkout(r.runner.Workspace(), cmp.Or(with["ref"], r.SHA), depth))
	}
	return nil
}

// Alone plays a job of the user's own: a shallow checkout of ref (the run's
// commit if empty), then the action with inputs given as pairs of name and
// value. It does not wait for the environment.
func (r *Run) Alone(spec githubtest.JobSpec, ref string, inputs ...string) *Step {
	j := &Job{Job: r.Job(spec), Run: r, ID: spec.Name, Title: spec.Name, Environment: spec.Environment, Attempt: r.Attempt(), Result: Success}
	r.History = append(r.History, j)
	defer r.runner.occupy()()
	must(r.runner.Checkout(r.runner.Workspace(), cmp.Or(ref, r.SHA), 1))
	s := r.runner.act(r.ctx, j, paired(inputs))
	if s.Code != 0 {
		j.Result = Failure
	}
	j.Finish(j.Result)
	return s
}

// legs expands a matrix: its include alone, or the product of its lists.
func legs(matrix object) []object {
	all := []object{{}}
	for _, key := range slices.Sorted(maps.Keys(matrix)) {
		var next []object
		for _, leg := range all {
			for _, value := range matrix[key].([]any) {
				wider := maps.Clone(leg)
				if key == "include" {
					maps.Copy(wider, value.(object))
				} else {
					wider[key] = value
				}
				next = append(next, wider)
			}
		}
		all = next
	}
	if len(all) == 0 || len(all) > 256 {
		panic("runtest: GitHub refuses a matrix of " + strconv.Itoa(len(all)) + " jobs")
	}
	return all
}
