package flow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/terraform"
	"github.com/tfseal/tfseal/pkg/gate"
	"github.com/tfseal/tfseal/pkg/record"
)

const forward = "Go forward from the present state: make a new plan, read it and have it approved."

// execute applies the plan, and draws the three conclusions.
func (a *applying) execute(ctx context.Context) record.Checks {
	var stdout, stderr tail
	var result terraform.Result
	err := a.step("apply", func(progress io.Writer) (err error) {
		result, err = a.tool.Apply(ctx, terraform.ApplyOptions{
			Plan:    a.payload(bundle.Plan),
			Planned: a.variables,
			// The raw events are not kept: their ids and outputs can hold a secret that apply has only just made.
			Output: terraform.Output{Progress: io.MultiWriter(redactor{a.session, &stdout}, progress), Stderr: redactor{a.session, &stderr}},
		})
		return err
	})
	for _, d := range result.Diagnostics {
		fmt.Fprintf(&stdout, "%s: %s\n", d.Severity, a.redact(d.String()))
	}
	a.Executed = result.Executed || err == nil
	x := &record.Execution{
		ExitCode:    result.ExitCode,
		Interrupted: result.Interrupted,
		Done:        a.operations(result.Completed),
		NotDone:     a.operations(slices.Concat(result.Failed, result.Unfinished, result.NotStarted)),
		StateBefore: a.stateBefore,
		Stdout:      stdout.String(),
		Stderr:      stderr.String(),
	}
	a.Receipt.Execution = x
	if !a.Executed {
		return a.declined(result, err)
	}
	if err != nil {
		return a.partial(ctx, result, a.explain(err).Brief)
	}
	a.report(result.Diagnostics)
	a.Receipt.Conclusions.Completed = record.Yes
	checks := record.Checks{{Name: "apply", Reason: record.ReasonFailed, Passed: true, Expected: "exit code 0", Actual: "exit code 0"}}
	checks = append(checks, a.stillIntended(ctx)...)
	x.StateAfter = a.state(ctx)
	return append(checks, a.converged(ctx)...)
}

// declined is Terraform's own refusal, before it changed anything.
func (a *applying) declined(result terraform.Result, err error) record.Checks {
	checks := a.broke("apply", err)
	c := &checks[0]
	switch result.Refusal {
	case terraform.RefusalStale:
		c.Name, c.Reason, c.Decision = "state", record.ReasonStale, record.DecisionReplan
		c.Expected, c.Actual = "the state that the plan was made from", "another"
		if planned, err := terraform.PlannedState(a.payload(bundle.Plan)); err == nil {
			c.Expected = planned.String()
		}
		// The state may have changed only while the tool waited for the lock.
		if s := a.stateBefore; s != nil && terraform.State(*s).String() != c.Expected {
			c.Actual = terraform.State(*s).String()
		}
		c.Next = "Something else was applied since this plan was made. Make a new plan and have it approved."
	case terraform.RefusalLocked:
		c.Name, c.Reason, c.Expected = "state lock", record.ReasonLocked, "free"
		if result.Lock != nil {
			c.Actual = a.redact(result.Lock.String())
		}
		c.Next = "Nothing was changed. Run the apply again when the holder has finished. If it is dead, release the lock with force-unlock and its id."
	default:
	}
	return checks
}

// partial is an apply that stopped after it may have changed something.
func (a *applying) partial(ctx context.Context, result terraform.Result, cause string) record.Checks {
	x := a.Receipt.Execution
	c := record.Check{
		Name:     "apply",
		Reason:   record.ReasonFailed,
		Expected: "exit code 0",
		Actual:   fmt.Sprintf("%v (%d done, %d not)", cause, len(x.Done), len(x.NotDone)),
		Decision: record.DecisionRecover,
		Next:     "Mend the cause. " + forward,
	}
	if result.ErroredState != "" {
		x.RescuedState = a.rescue(context.WithoutCancel(ctx), result.ErroredState)
		c.Next = "The backend did not take the new state, and the only copy is " + x.RescuedState +
			". Before anything else, fetch it (tfseal open decrypts it) and run: " + a.manifest.Context.Tool + " state push errored.tfstate. " + forward
	}
	x.StateAfter = a.state(ctx)
	return record.Checks{c}
}

// rescue keeps a state that the backend did not take, and says where.
func (a *applying) rescue(ctx context.Context, file string) string {
	where, err := a.Rescue(ctx, file)
	if err == nil {
		return where
	}
	if filepath.Dir(file) == a.temp { // which is about to be removed
		if dir, err := os.MkdirTemp(a.sys.TempDir, "tfseal-state-"); err == nil {
			if kept := filepath.Join(dir, filepath.Base(file)); os.Rename(file, kept) == nil {
				file = kept
			}
		}
	}
	return fmt.Sprintf("%s on this machine only, since it could not be kept elsewhere (%v)", file, err)
}

// stillIntended asks whether the head moved on while Terraform worked.
func (a *applying) stillIntended(ctx context.Context) record.Checks {
	if ctx.Err() != nil {
		return nil
	}
	c := gate.Current(a.manifest, a.Evidence.LiveHead(ctx, a.manifest))[0]
	c.Name += ", after apply"
	switch {
	case c.Passed:
		a.Receipt.Conclusions.IntentExecuted = record.Yes
	case c.Decision == record.DecisionHold:
		a.sys.Warn("Whether the head moved on during the apply is " + c.Actual)
		return nil
	default:
		a.Receipt.Conclusions.IntentExecuted = record.No
		c.Decision, c.Next = record.DecisionRecover, "The plan was applied, but a newer revision overtook it meanwhile. "+forward
	}
	return record.Checks{c}
}

// converged plans once more, with the same variables, targets and mode.
func (a *applying) converged(ctx context.Context) record.Checks {
	if !a.in.CheckConvergence {
		return nil
	}
	var result terraform.PlanResult
	err := errors.New("the job was cancelled")
	if ctx.Err() == nil {
		err = a.step("check convergence of", func(progress io.Writer) (err error) {
			result, err = a.tool.Plan(ctx, terraform.PlanOptions{
				Targets:     a.recipe.Targets,
				Destroy:     a.recipe.Destroy,
				RefreshOnly: a.recipe.RefreshOnly,
				Planned:     a.variables,
				Output:      terraform.Output{Progress: progress},
			})
			return err
		})
	}
	c := record.Check{Name: "convergence", Reason: record.ReasonNotConverged, Expected: "no changes", Actual: "no changes", Passed: true}
	switch {
	case err != nil:
		c.Actual = "unknown: " + a.explain(err).Brief
	case result.Changes:
		a.Receipt.Conclusions.Converged = record.No
		a.Receipt.Execution.Diverging = a.operations(result.Planned)
		c.Actual = "a new plan still changes " + cmp.Or(addresses(a.Receipt.Execution.Diverging), "outputs or the state")
	default:
		a.Receipt.Conclusions.Converged = record.Yes
		return record.Checks{c}
	}
	if !a.in.FailOnDivergence {
		a.sys.Warn("The plan was applied. Convergence: " + c.Actual + ".")
		return nil
	}
	c.Passed, c.Decision, c.Next = false, record.DecisionRecover, "The plan was applied. Find what keeps these resources from settling. "+forward
	return record.Checks{c}
}

// state is evidence for the receipt, so a failure to read it stops nothing.
// After a cancel there is no time for it.
func (a *applying) state(ctx context.Context) *record.State {
	if ctx.Err() != nil {
		return nil
	}
	s, err := a.tool.State(ctx)
	if err != nil {
		a.sys.Warn("The receipt will lack the state's lineage and serial: " + a.redact(err.Error()))
		return nil
	}
	return &record.State{Lineage: s.Lineage, Serial: s.Serial}
}

func (a *applying) operations(from []terraform.Operation) []record.Operation {
	var to []record.Operation
	for _, op := range from {
		to = append(to, record.Operation{Address: a.redact(op.Address), Action: op.Action})
	}
	return to
}

// addresses names the first few resources among operations.
func addresses(operations []record.Operation) string {
	const shown = 5
	var names []string
	for _, op := range operations {
		names = append(names, op.Address)
	}
	if names = slices.Compact(names); len(names) > shown {
		names = append(names[:shown], fmt.Sprintf("and %d more", len(names)-shown))
	}
	return strings.Join(names, ", ")
}

// tailSize is how much of each stream a receipt keeps.
const tailSize = 512 << 10

// tail keeps the end of a stream.
type tail struct {
	data []byte
	cut  bool
}

func (t *tail) Write(p []byte) (int, error) {
	if t.data = append(t.data, p...); len(t.data) > 2*tailSize {
		t.data, t.cut = slices.Clone(t.data[len(t.data)-tailSize:]), true
	}
	return len(p), nil
}

func (t *tail) String() string {
	if t.cut {
		return "[the start was left out]\n" + strings.ToValidUTF8(string(t.data), "")
	}
	return string(t.data)
}
