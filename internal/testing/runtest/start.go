package runtest

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/tfseal/tfseal/internal/testing/githubtest"
)

// Start starts a run of a caller, which must have the trigger's event. With no
// caller, the run has only the jobs that Alone plays.
func (r *Runner) Start(caller *Caller, trigger githubtest.Trigger) *Run {
	if caller != nil {
		if !slices.Contains(caller.Events, trigger.Event) {
			panic("runtest: the caller does not run on " + trigger.Event)
		}
		trigger.Workflow = cmp.Or(trigger.Workflow, caller.Path)
		r.Hub.SetWorkflow(trigger.Workflow, githubtest.Workflow{
			Dispatch: slices.Contains(caller.Events, "workflow_dispatch"), Inputs: slices.Collect(maps.Keys(caller.DispatchInputs)),
		})
	}
	return r.adopt(caller, r.Hub.StartRun(trigger))
}

// Dispatch starts a manual run on the default branch, with inputs given as pairs of name and value.
func (r *Runner) Dispatch(caller *Caller, actor string, inputs ...string) *Run {
	given := paired(inputs)
	for name := range given {
		if _, ok := caller.DispatchInputs[name]; !ok {
			panic("runtest: the caller's manual run has no input " + name)
		}
	}
	return r.Start(caller, githubtest.Trigger{Event: "workflow_dispatch", Actor: actor, Inputs: given})
}

// FollowUps returns the runs that jobs have dispatched since the last call, as
// runs of the caller. Each is at the commit that its branch had then.
func (r *Runner) FollowUps(caller *Caller) (runs []*Run) {
	for _, started := range r.Hub.TakeDispatched() {
		runs = append(runs, r.adopt(caller, started))
	}
	return runs
}

func (r *Runner) adopt(caller *Caller, started *githubtest.Run) *Run {
	run := &Run{Run: started, runner: r, caller: caller, jobs: map[string][]*Job{}, secrets: map[string]string{}}
	run.ctx, run.cancel = context.WithCancel(context.Background())
	if caller == nil {
		return run
	}
	var event object
	must(json.Unmarshal(run.Event(), &event))
	trigger, secrets := started.Trigger(), r.Secrets
	run.github = object{"event_name": trigger.Event, "event": event, "run_id": float64(started.ID)}
	run.byDependabot = member(event["sender"], "login") == githubtest.Dependabot
	if run.byDependabot {
		secrets = r.DependabotSecrets
	}
	inputs := caller.dispatchInputs(trigger)
	if caller.own {
		run.inputs = inputs
		maps.Copy(run.secrets, secrets)
		return run
	}
	s := &scope{contexts: object{"github": run.github, "inputs": inputs, "vars": r.Vars, "secrets": secrets}}
	run.inputs = caller.inputs(s)
	for name, value := range caller.Secrets {
		run.secrets[name] = text(s.expand(value))
	}
	if !s.holds(caller.condition) {
		run.end(Skipped)
	}
	return run
}

// dispatchInputs is the caller's own inputs context, which has defaults and booleans.
func (c *Caller) dispatchInputs(trigger githubtest.Trigger) object {
	inputs := object{}
	if trigger.Event != "workflow_dispatch" {
		return inputs
	}
	for name, value := range trigger.Inputs {
		inputs[name] = value
	}
	for name, input := range c.DispatchInputs {
		inputs[name] = input.typed(cmp.Or(trigger.Inputs[name], input.Default))
	}
	return inputs
}

func (in Input) typed(value string) any {
	if in.Type == "boolean" {
		return value == "true"
	}
	return value
}
