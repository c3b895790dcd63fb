package flow

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/terraform"
	"github.com/tfseal/tfseal/pkg/gate"
	"github.com/tfseal/tfseal/pkg/record"
)

// ended is how the tool's apply ended.
type ended struct {
	terraform.Result
	// messages is what provisioners printed. It can hold a secret that the apply
	// has only just made, so it waits until the new state has been read.
	messages string
}

// execute applies the plan, and has the gate draw the three conclusions.
func (a *applying) execute(ctx context.Context) record.Checks {
	e, err := a.runApply(ctx)
	a.Executed = e.Executed || err == nil
	a.Receipt.Execution = &record.Execution{ExitCode: e.ExitCode, Interrupted: e.Interrupted, StateBefore: a.stateBefore}
	if !a.Executed {
		return a.declined(ctx, e, err)
	}
	if err != nil || len(e.Failed) > 0 {
		return a.conclude(ctx, e, err)
	}
	if !a.in.CheckConvergence {
		return append(a.conclude(ctx, e, err), a.stillIntended(ctx)...)
	}
	var checks record.Checks
	var again replanned
	var againErr error
	a.together(func() {
		checks = a.conclude(ctx, e, err)
		a.announce()
		checks = append(checks, a.stillIntended(ctx)...)
	}, func() {
		again, againErr = a.replan(ctx)
	})
	return append(checks, a.converged(again, againErr)...)
}

func (a *applying) runApply(ctx context.Context) (ended, error) {
	a.sys.shared.noteApply()
	var e ended
	messages := &tail{limit: heldSize}
	err := a.liveStep("apply", func(progress io.Writer) (err error) {
		e.Result, err = a.tool.Apply(ctx, terraform.ApplyOptions{
			Plan:    a.payload(bundle.Plan),
			Planned: a.variables,
			// The raw events are not kept, since they hold ids and outputs.
			Output: terraform.Output{Progress: progress, Messages: messages, Stderr: &a.transcript},
		})
		return err
	})
	e.messages = messages.String()
	return e, err
}

// declined is Terraform's own refusal, before it changed anything.
func (a *applying) declined(ctx context.Context, e ended, err error) record.Checks {
	a.Receipt.Execution.NotDone = a.operations(e.NotStarted)
	cause := a.explain(err).Brief
	switch {
	case e.Refusal == terraform.RefusalStale:
		return a.stale(ctx)
	case e.Refusal == terraform.RefusalLocked && e.Lock != nil:
		return gate.Locked(a.redact(e.Lock.String()))
	case e.Refusal == terraform.RefusalLocked:
		return gate.Locked(cause)
	default:
		return gate.StepFailed("apply", cause)
	}
}

func (a *applying) stale(ctx context.Context) record.Checks {
	planned, found := "the state that the plan was made from", "another"
	if state, err := terraform.PlannedState(a.payload(bundle.Plan)); err == nil {
		planned = state.String()
	}
	now, _ := a.state(ctx)
	if now != nil {
		found = terraform.State(*now).String()
	}
	a.Receipt.Execution.StateBefore = now
	return gate.Stale(planned, found)
}

// conclude rescues the state if need be, learns its secrets, and only then
// shows what the tool said.
func (a *applying) conclude(ctx context.Context, e ended, err error) record.Checks {
	x := a.Receipt.Execution
	ending := gate.Ending{Execution: x, Succeeded: err == nil}
	if e.Unsaved != nil && e.Unsaved.Data != nil {
		x.RescuedState = a.rescue(context.WithoutCancel(ctx), *e.Unsaved)
	}
	ending.StateLost = e.Unsaved != nil && e.Unsaved.Data == nil

	var learnt bool
	x.StateAfter, learnt = a.state(ctx)
	if e.Unsaved != nil {
		learnt = a.learn(e.Unsaved.Data)
	}
	// A tool that was killed may have made a secret and saved no state.
	a.withhold = !learnt || e.ExitCode < 0
	a.logMessages(e.messages)
	if err == nil {
		a.report(e.Diagnostics)
	} else {
		ending.Failure = a.explain(err).Brief
	}
	x.Done = a.operations(e.Completed)
	x.NotDone = a.operations(slices.Concat(e.Failed, e.Unfinished, e.NotStarted))

	answer, checks := gate.Completed(a.manifest, ending)
	a.Receipt.Conclusions.Completed = answer
	a.exportOutputs()
	return checks
}

func (a *applying) logMessages(text string) {
	switch {
	case text == "":
	case a.withhold:
		_, _ = io.WriteString(&a.transcript, text) // a tail never fails
		a.sys.Warn("The output of provisioners is not shown. " + a.whyWithheld())
	default:
		a.log("output of provisioners in", text)
	}
}

// stillIntended asks whether the head moved on while Terraform worked.
func (a *applying) stillIntended(ctx context.Context) record.Checks {
	if ctx.Err() != nil {
		return nil
	}
	standing := a.Evidence.LiveHead(ctx, a.manifest)
	answer, checks := gate.IntentExecuted(a.manifest, standing)
	a.Receipt.Conclusions.IntentExecuted = answer
	if answer == record.NotChecked {
		a.sys.Warn("Whether the head moved on during the apply is " + gate.Current(a.manifest, standing)[0].Actual)
	}
	return checks
}

// announce reports a finished apply without waiting for the convergence plan.
func (a *applying) announce() {
	a.print(fmt.Sprintf("%s: the plan was applied (operations: %d). Checking that a new plan finds nothing left to do.", a.manifest.Root, len(a.Receipt.Execution.Done)))
}

// replanned is what the plan after an apply reported.
type replanned struct {
	terraform.PlanResult
	progress string
}

// replan plans once more, with the same variables, targets and mode. It saves
// nothing, so it takes no lock that could keep the next apply waiting.
func (a *applying) replan(ctx context.Context) (replanned, error) {
	if ctx.Err() != nil {
		return replanned{}, errCancelled
	}
	progress := &tail{limit: heldSize}
	result, err := a.tool.Plan(ctx, terraform.PlanOptions{
		Targets:     a.recipe.Targets,
		Exclude:     a.recipe.Exclude,
		Destroy:     a.recipe.Destroy,
		RefreshOnly: a.recipe.RefreshOnly,
		NoLock:      true,
		Planned:     a.variables,
		Output:      terraform.Output{Progress: progress},
	})
	return replanned{result, progress.String()}, err
}

var errCancelled = errors.New("the job was cancelled")

func (a *applying) converged(again replanned, err error) record.Checks {
	a.log("check convergence of", again.progress)
	found := gate.Convergence{Planned: err == nil, Changes: again.Changes}
	if found.Planned {
		found.Diverging = a.operations(again.Planned)
	} else {
		found.Failure = a.explain(err).Brief
	}
	answer, checks := gate.Converged(found, a.in.FailOnDivergence)
	a.Receipt.Conclusions.Converged, a.Receipt.Execution.Diverging = answer, found.Diverging
	if len(checks) == 0 {
		a.sys.Warn("The plan was applied. Convergence: " + found.String() + ".")
	}
	return checks
}

// afterCancel is how long a local apply still waits for the state once it was
// interrupted. A cancelled job has only seconds, and needs them for the receipt.
const afterCancel = 30 * time.Second

// state pulls the state, and reports whether its secrets are now known. It is
// evidence for the receipt, so a failure to read it stops nothing.
func (a *applying) state(ctx context.Context) (version *record.State, learnt bool) {
	if ctx.Err() != nil {
		if !a.sys.Local {
			return nil, false
		}
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), afterCancel)
		defer cancel()
	}
	data, pullErr := a.tool.PullState(ctx)
	state, err := terraform.ParseState(data)
	if err := errors.Join(pullErr, err); err != nil {
		a.sys.Warn("The receipt will lack the state's lineage and serial: " + a.redact(err.Error()))
		return nil, false
	}
	a.outputs = state.Outputs
	return new(record.State(state.State)), len(data) == 0 || a.learn(data)
}

// learn adds a state's sensitive values to the secrets, and reports whether it could.
func (a *applying) learn(data []byte) bool {
	state, err := terraform.ParseState(data)
	return err == nil && len(data) > 0 && !state.Encrypted && a.secrets.AddState(bytes.NewReader(data)) == nil
}

func (a *applying) operations(from []terraform.Operation) []record.Operation {
	var to []record.Operation
	for _, op := range from {
		to = append(to, record.Operation{Address: a.redact(op.Address), Action: op.Action})
	}
	return to
}
