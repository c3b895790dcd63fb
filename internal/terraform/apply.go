package terraform

import (
	"context"
	"io"
	"os"
	"slices"
	"strings"
)

// ApplyOptions are the options of Apply. Ephemeral variables and encryption
// passphrases come from Config and the environment, as they did for the plan.
type ApplyOptions struct {
	Plan string // the saved plan
	// Planned is the plan's variables, from ReadVariables. OpenTofu is held to
	// them; when they are nil, Apply reads them with one more process.
	Planned Variables
	Output  Output
}

// Refusal is why the tool declined a plan before it changed anything.
type Refusal string

// The refusals.
const (
	RefusalNone   Refusal = ""
	RefusalStale  Refusal = "stale"  // state has changed since the plan, or is another state
	RefusalLocked Refusal = "locked" // the lock was not acquired; the same plan may be tried again
	RefusalOther  Refusal = "other"  // see Diagnostics
)

// Result is what an apply did.
type Result struct {
	ExitCode    int // the tool's own; -1 if it was killed or never started
	Interrupted bool
	// Executed is false only when it is certain that nothing was changed.
	Executed  bool
	Refusal   Refusal
	Lock      *Lock // with RefusalLocked, if someone else holds the lock
	Completed []Operation
	// Failed is not empty even after exit code 0 if an action with on_failure = continue failed.
	Failed      []Operation
	Unfinished  []Operation // begun, with no word of the outcome
	NotStarted  []Operation // planned and never begun
	Diagnostics []Diagnostic
	// Unsaved is set if the backend did not take the new state.
	Unsaved *UnsavedState
}

// UnsavedState is a state that exists nowhere else.
type UnsavedState struct {
	// Data is a whole state, or nil if the tool left only a part of one.
	Data []byte
	// File is where the tool wrote Data, if it could.
	File string
}

// Apply applies exactly the saved plan. When ctx ends it interrupts the tool
// once and waits for it to save state and unlock.
//
// The Result is always meaningful. The error is nil only if the tool exited
// with 0, and is an *Error if it exited otherwise.
func (r *Root) Apply(ctx context.Context, opts ApplyOptions) (Result, error) {
	c, err := r.applyCommand(ctx, opts)
	if err != nil {
		return Result{ExitCode: -1, Interrupted: ctx.Err() != nil}, err
	}
	errored := r.inRoot("errored.tfstate")
	earlier, _ := os.Stat(errored)
	events := &tracker{out: opts.Output}
	ended, err := r.runLines(ctx, c, events.line, opts.Output.Stderr)
	if err != nil {
		return Result{ExitCode: -1, Interrupted: ctx.Err() != nil}, err
	}
	result := Result{
		ExitCode: ended.code, Interrupted: ended.interrupted, Executed: true,
		Completed: events.completed, Failed: events.failed, Diagnostics: events.diagnostics,
	}
	if ended.code == 0 {
		return result, nil
	}
	failure := r.failure(ctx, c, ended, events.diagnostics)
	result.Diagnostics = failure.Diagnostics
	result.Unfinished = without(events.started, events.completed, events.failed)
	result.NotStarted = without(events.planned, events.started)
	result.Unsaved = unsavedState(events.dumpedState, errored, earlier)
	if result.Unsaved == nil && ended.code == 1 && !events.worked {
		result.Refusal, result.Lock = refusal(failure.Diagnostics), failure.Lock
		result.Executed = result.Refusal == RefusalNone
	}
	return result, failure
}

func (r *Root) applyCommand(ctx context.Context, opts ApplyOptions) (*command, error) {
	plan, err := planFile(opts.Plan)
	if err != nil {
		return nil, err
	}
	if err := r.prepare(ctx); err != nil {
		return nil, err
	}
	if opts.Planned == nil && r.version.Tool == OpenTofu {
		opts.Planned, err = r.plannedVariables(ctx, plan)
		if err != nil {
			return nil, err
		}
	}
	c := r.command("apply", r.streamArgs("apply")...)
	if err := r.passApplyVariables(c, opts.Planned); err != nil {
		return nil, err
	}
	c.args = append(c.args, plan)
	return c, nil
}

func (r *Root) plannedVariables(ctx context.Context, plan string) (planned Variables, err error) {
	c, err := r.showCommand(ctx, plan, "-json")
	if err != nil {
		return nil, err
	}
	err = r.pipe(ctx, c, func(planJSON io.Reader) (err error) {
		planned, err = ReadVariables(planJSON)
		return err
	})
	return planned, err
}

// unsavedState finds the state that the tool wrote to a file as its first
// resort, or printed as its last. On a full disk the file is cut short.
func unsavedState(printed []byte, file string, earlier os.FileInfo) *UnsavedState {
	if isState(printed) {
		return &UnsavedState{Data: printed}
	}
	if !rewritten(file, earlier) {
		return nil
	}
	if written, err := os.ReadFile(file); err == nil && isState(written) {
		return &UnsavedState{Data: written, File: file}
	}
	return &UnsavedState{}
}

func isState(data []byte) bool {
	_, err := ParseState(data)
	return err == nil && len(data) > 0
}

func rewritten(path string, earlier os.FileInfo) bool {
	now, err := os.Stat(path)
	return err == nil && now.Mode().IsRegular() &&
		(earlier == nil || !now.ModTime().Equal(earlier.ModTime()) || now.Size() != earlier.Size())
}

// refusals begins the summaries of errors that the tools raise only before
// they carry out a plan. Silence proves nothing, since moves, imports and
// outputs change state without an event, so any other error counts as executed.
var refusals = map[string]Refusal{
	"Saved plan is stale":                       RefusalStale,
	"Saved plan does not match the given state": RefusalStale,
	lockFailure:                                        RefusalLocked,
	"Inconsistent dependency lock file":                RefusalOther,
	"Required plugins are not installed":               RefusalOther,
	"Failed to load \"":                                RefusalOther, // ... as a plan file
	"Failed to read plan from plan file":               RefusalOther,
	"Invalid plan file":                                RefusalOther,
	"Cannot apply incomplete plan":                     RefusalOther,
	"Cannot apply non-applyable plan":                  RefusalOther,
	"No value for required variable":                   RefusalOther,
	"Can't change variable when applying a saved plan": RefusalOther,
	"Can't set variables when applying a saved plan":   RefusalOther,
	"Mismatch between input and plan variable value":   RefusalOther,
	"The plan file describes changes to the":           RefusalOther, // ... workspace
	"Backend initialization required":                  RefusalOther,
	"error loading state":                              RefusalOther,
}

func refusal(diags []Diagnostic) Refusal {
	var found []Refusal
	for _, d := range errorsOf(diags) {
		for prefix, kind := range refusals {
			if strings.HasPrefix(d.Summary, prefix) {
				found = append(found, kind)
			}
		}
	}
	for _, kind := range []Refusal{RefusalStale, RefusalLocked, RefusalOther} {
		if slices.Contains(found, kind) {
			return kind
		}
	}
	return RefusalNone
}
