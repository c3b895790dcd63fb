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
	// Matrix holds the leg's values, and RunsOn the runner's labels.
	Matrix map[string]any
	RunsOn []string

	noDeployment bool
	// env is what steps have written to GITHUB_ENV.
	env     map[string]string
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
	j.Job = r.Job(githubtest.JobSpec{Name: j.ID, Title: r.caller.title(j), Environment: j.Environment, NoDeployment: j.noDeployment, Permissions: permissions})
	r.History = append(r.History, j)
	defer r.runner.occupy()()

	secrets := maps.Clone(r.secrets)
	for name, values := range r.runner.EnvironmentSecrets {
		if strings.EqualFold(name, j.Environment) && !r.byDependabot {
			maps.Copy(secrets, values)
		}
	}
	s := r.scope(spec)
	github := maps.Clone(r.github)
	github["token"] = j.Token
	s.contexts["github"], s.contexts["matrix"], s.contexts["secrets"] = github, j.Matrix, secrets
	s.failed, s.cancelled = false, false
	ctx := r.ctx
	if ctx.Err() != nil {
		ctx = context.WithoutCancel(ctx)
	}
	j.runSteps(ctx, s, spec.Steps, "")
	j.outputs = s.texts(spec.Outputs)
	maps.DeleteFunc(j.outputs, func(_, value string) bool { return j.revealsSecret(value, secrets) })
	switch {
	case ctx.Err() != nil:
		j.Result = Cancelled
	case s.failed:
		j.Result = Failure
	default:
		j.Result = Success
	}
	j.Finish(j.Result)
}

// revealsSecret reports whether the runner would drop a job's output.
func (j *Job) revealsSecret(output string, secrets map[string]string) bool {
	masks := slices.Clone(j.masks)
	for _, secret := range secrets {
		masks = append(masks, strings.Split(secret, "\n")...)
	}
	return slices.ContainsFunc(masks, func(mask string) bool {
		mask = strings.TrimSpace(mask)
		return mask != "" && strings.Contains(output, mask)
	})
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

// leg is one combination of a matrix's lists, and what include added to it.
type leg struct {
	listed []string
	values object
}

// legs expands a matrix by GitHub's rules. A job without one has a single empty leg.
func legs(matrix object) []leg {
	lists := maps.Clone(matrix)
	delete(lists, "include")
	all := product(lists)
	if matrix["include"] != nil && len(lists) == 0 {
		all = nil
	}
	combinations := len(all)
	for _, item := range items(matrix["include"]) {
		included, matched := item.(object), false
		for _, l := range all[:combinations] {
			if agrees(included, l.values, lists) {
				maps.Copy(l.values, included)
				matched = true
			}
		}
		if !matched {
			all = append(all, leg{values: included})
		}
	}
	if len(all) == 0 || len(all) > 256 {
		panic("runtest: GitHub refuses a matrix of " + strconv.Itoa(len(all)) + " jobs")
	}
	return all
}

func product(lists object) []leg {
	all := []leg{{values: object{}}}
	for _, key := range slices.Sorted(maps.Keys(lists)) {
		list, isFiltered := lists[key].(filtered)
		if !isFiltered {
			list = items(lists[key])
		}
		var next []leg
		for _, l := range all {
			for _, value := range list {
				wider := leg{append(slices.Clone(l.listed), text(value)), maps.Clone(l.values)}
				wider.values[key] = value
				next = append(next, wider)
			}
		}
		all = next
	}
	return all
}

func agrees(included, values, lists object) bool {
	for key := range lists {
		value, has := included[key]
		if has && !strings.EqualFold(text(value), text(values[key])) {
			return false
		}
	}
	return true
}
