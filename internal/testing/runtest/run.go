package runtest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/testing/githubtest"
)

// Run is a workflow run. Nothing happens until Play or Next is called.
type Run struct {
	*githubtest.Run
	// History holds every job that started, in all attempts, oldest first.
	History []*Job
	// Result is empty until the attempt has ended.
	Result string

	runner  *Runner
	caller  *Caller
	github  object
	inputs  object
	secrets map[string]string
	// byDependabot is set for a run that gets no Actions secrets.
	byDependabot bool
	// jobs holds the legs of each job that has been reached, and none for one that was skipped.
	jobs   map[string][]*Job
	ctx    context.Context
	cancel context.CancelFunc
}

// Play runs jobs until the run ends or waits for an environment, and returns r.
func (r *Run) Play() *Run {
	for job := r.Next(); job != nil; {
		job = r.Next()
	}
	return r
}

// PlayUntil runs jobs until the next would be one with this id, and returns r.
func (r *Run) PlayUntil(id string) *Run {
	for ready := r.Ready(); len(ready) > 0 && ready[0].ID != id; ready = r.Ready() {
		r.PlayJob(ready[0])
	}
	return r
}

// Next runs the first job that can start, and returns it, or nil if there is none.
func (r *Run) Next() *Job {
	ready := r.Ready()
	if len(ready) == 0 {
		return nil
	}
	r.PlayJob(ready[0])
	return ready[0]
}

// PlayJob runs one of the jobs that Ready gave.
func (r *Run) PlayJob(j *Job) {
	r.play(j)
	r.advance()
}

// Ready returns the jobs that can start now.
func (r *Run) Ready() []*Job {
	return slices.DeleteFunc(r.queued(), func(j *Job) bool { return j.Environment != "" && !r.Released(j.Environment) })
}

// Waiting returns the environment that the run waits for, or "".
func (r *Run) Waiting() string {
	for _, j := range r.queued() {
		if j.Environment != "" && !r.Released(j.Environment) {
			return j.Environment
		}
	}
	return ""
}

func (r *Run) queued() (jobs []*Job) {
	r.advance()
	for _, id := range r.caller.called.order {
		for _, j := range r.jobs[id] {
			if j.Job == nil && j.Result == "" {
				jobs = append(jobs, j)
			}
		}
	}
	return jobs
}

// advance queues or skips the jobs whose needs have ended, and ends the attempt after the last.
func (r *Run) advance() {
	if r.Result != "" {
		return
	}
	var results []string
	for _, id := range r.caller.called.order {
		spec := r.caller.called.Jobs[id]
		if _, reached := r.jobs[id]; !reached && !slices.ContainsFunc(spec.needs(), func(need string) bool { return r.result(need) == "" }) {
			r.jobs[id] = r.reach(id, spec)
		}
		results = append(results, r.result(id))
	}
	if result := worst(results); result != "" && r.ctx.Err() != nil {
		r.end(Cancelled)
	} else if result != "" {
		r.end(result)
	}
}

func (r *Run) end(result string) {
	r.Result = result
	r.Complete(result)
}

func (r *Run) reach(id string, spec *jobSpec) (jobs []*Job) {
	s := r.scope(spec)
	if !s.holds(spec.If) {
		return nil
	}
	for _, leg := range legs(s.expand(spec.Strategy.Matrix).(object)) {
		s.contexts["matrix"] = leg.values
		j := Job{ID: id, Title: cmp.Or(text(s.expand(spec.Name)), id), Matrix: leg.values, RunsOn: labels(s.expand(spec.RunsOn))}
		if len(leg.listed) > 0 && !strings.Contains(spec.Name, "${{") {
			j.Title += " (" + strings.Join(leg.listed, ", ") + ")"
		}
		environment := s.expand(spec.Environment)
		if fields, ok := environment.(object); ok {
			environment, j.noDeployment = fields["name"], fields["deployment"] == false
		}
		j.Environment = text(environment)
		jobs = append(jobs, r.queue(&j))
	}
	return jobs
}

// labels reads one text or a list of them.
func labels(value any) (all []string) {
	if one, ok := value.(string); ok {
		return []string{one}
	}
	for _, item := range items(value) {
		all = append(all, text(item))
	}
	return all
}

func (r *Run) queue(like *Job) *Job {
	if like.Environment != "" && (r.Attempt() == 1 || !r.Released(like.Environment)) {
		r.Wait(like.Environment)
	}
	return &Job{
		Run: r, ID: like.ID, Title: like.Title, Environment: like.Environment, Attempt: r.Attempt(),
		Matrix: like.Matrix, RunsOn: like.RunsOn, noDeployment: like.noDeployment,
	}
}

// result is a job's over all its legs, or "" if it has not ended.
func (r *Run) result(id string) string {
	jobs, reached := r.jobs[id]
	if !reached {
		return ""
	}
	var results []string
	for _, j := range jobs {
		results = append(results, j.Result)
	}
	return worst(results)
}

func worst(results []string) string {
	for _, result := range []string{"", Failure, Cancelled, Success} {
		if slices.Contains(results, result) {
			return result
		}
	}
	return Skipped
}

func (r *Run) scope(spec *jobSpec) *scope {
	needs := r.ended(spec.needs())
	s := &scope{contexts: object{"github": r.github, "inputs": r.inputs, "vars": r.runner.Vars, "needs": needs}, cancelled: r.ctx.Err() != nil}
	s.workspace = r.runner.Workspace()
	for id := range needs {
		s.failed = s.failed || r.result(id) != Success
	}
	return s
}

func (r *Run) ended(ids []string) object {
	context := object{}
	for _, id := range ids {
		var outputs map[string]string
		for _, j := range r.jobs[id] {
			outputs = j.outputs
		}
		context[id] = object{"result": r.result(id), "outputs": outputs}
	}
	return context
}

// Output returns an output of the reusable workflow, such as applied.
func (r *Run) Output(name string) string {
	s := &scope{contexts: object{"jobs": r.ended(r.caller.called.order)}}
	return text(s.expand(r.caller.called.On["workflow_call"].Outputs[name].Value))
}

// Reject rejects an environment, which fails the jobs that wait for it.
func (r *Run) Reject(login, environment, comment string) error {
	if err := r.Run.Reject(login, environment, comment); err != nil || r.caller == nil {
		return err
	}
	for _, j := range r.queued() {
		if strings.EqualFold(j.Environment, environment) {
			j.Result = Failure
		}
	}
	r.advance()
	return nil
}

// Cancel interrupts the job that is running, if any, and drops those that wait.
// Play then runs the jobs that always run.
func (r *Run) Cancel() {
	if r.caller != nil {
		for _, j := range r.queued() {
			j.Result = Cancelled
		}
	}
	r.cancel()
}

// RerunAll starts a new attempt of every job.
func (r *Run) RerunAll(by string) {
	r.restart()
	r.Run.RerunAll(by)
	clear(r.jobs)
}

// RerunFailed starts a new attempt of the jobs that failed or were cancelled, and of those after them.
func (r *Run) RerunFailed(by string) {
	r.Rerun(by, func(j *Job) bool { return j.Result != Success })
}

// Rerun starts a new attempt of the chosen jobs, and of those after them.
func (r *Run) Rerun(by string, chosen func(*Job) bool) {
	wasCancelled := r.Result == Cancelled
	r.restart()
	r.Run.RerunFailed(by)
	if r.caller == nil {
		return
	}
	var again []string
	for _, id := range r.caller.called.order {
		follows := slices.ContainsFunc(r.caller.called.Jobs[id].needs(), func(need string) bool { return slices.Contains(again, need) })
		if follows || wasCancelled && len(r.jobs[id]) == 0 {
			delete(r.jobs, id)
			again = append(again, id)
		}
		for i, j := range r.jobs[id] {
			if chosen(j) {
				r.jobs[id][i], again = r.queue(j), append(again, id)
			}
		}
	}
}

func (r *Run) restart() {
	if r.Result == "" && r.caller != nil {
		panic("runtest: a run that has not ended cannot be re-run")
	}
	r.Result = ""
	r.ctx, r.cancel = context.WithCancel(context.Background())
}

// Steps returns the steps with a name, such as plan, in all attempts, oldest
// first. An empty name gives every step.
func (r *Run) Steps(name string) (steps []*Step) {
	for _, j := range r.History {
		for _, s := range j.Steps {
			if name == "" || s.Name == name {
				steps = append(steps, s)
			}
		}
	}
	return steps
}

// Step returns the latest step with a name, or nil.
func (r *Run) Step(name string) *Step {
	if steps := r.Steps(name); len(steps) > 0 {
		return steps[len(steps)-1]
	}
	return nil
}

// String is the whole run's log, for the message of a test that fails.
func (r *Run) String() string {
	var b strings.Builder
	for _, s := range r.Steps("") {
		fmt.Fprintf(&b, "=== run %d, attempt %d, %s: %s exited %d\n%s", r.ID, s.Job.Attempt, s.Job.Title, s.Name, s.Code, s.Log)
	}
	return b.String()
}
