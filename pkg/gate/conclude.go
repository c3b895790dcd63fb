package gate

import (
	"fmt"
	"strings"

	"github.com/tfseal/tfseal/pkg/record"
)

const goForward = "Continue from the present state: make a new plan, read it and have it approved."

var (
	failedEarly = rule{record.ReasonFailed, hold, "Nothing was changed. Fix the cause and run the apply again."}
	stalePlan   = rule{record.ReasonStale, replan, "Something else was applied since this plan was made. Make a new plan and have it approved."}
	lockedState = rule{record.ReasonLocked, hold,
		"Nothing was changed. Run the apply again when the holder has finished. If the holder is gone, release the lock with the unlock workflow or force-unlock."}
	failedMidway   = rule{record.ReasonFailed, record.DecisionRecover, "Fix the cause. " + goForward}
	supersededLate = rule{record.ReasonSuperseded, record.DecisionRecover, "The plan was applied, but a newer revision arrived meanwhile. " + goForward}
	diverged       = rule{record.ReasonNotConverged, record.DecisionRecover, "The plan was applied. Find out why these resources keep changing. " + goForward}
)

// StepFailed is a step, such as init, that failed before anything was changed.
func StepFailed(step, cause string) record.Checks {
	return record.Checks{failedEarly.fail(step, "success", cause)}
}

// Recorded refuses an apply whose start left no evidence.
func Recorded(start record.Checks) record.Checks {
	if len(start) == 0 {
		return StepFailed("start", "it was not recorded")
	}
	return start
}

// Stale is Terraform's own refusal of a plan that was made from another state.
func Stale(planned, found string) record.Checks {
	return record.Checks{stalePlan.fail("state", planned, found)}
}

// Locked is Terraform's own refusal to apply without the state's lock.
func Locked(holder string) record.Checks {
	return record.Checks{lockedState.fail("state lock", "free", holder)}
}

// Ending is how an apply ended that may have changed something.
type Ending struct {
	Execution *record.Execution
	// Succeeded is set if the tool exited with 0, and Failure says why not.
	Succeeded bool
	Failure   string
	// StateLost is set if the backend did not take the new state, and the tool
	// left no whole copy of it.
	StateLost bool
}

// Completed concludes whether the whole plan was carried out. Exit code 0 does
// not prove it, since a failed action can have on_failure = continue.
func Completed(m *record.Manifest, e Ending) (record.Answer, record.Checks) {
	const name, want = "apply", "exit code 0"
	x := e.Execution
	counts := fmt.Sprintf(" (%d done, %d not)", len(x.Done), len(x.NotDone))
	switch {
	case x.RescuedState != "":
		next := "The backend did not take the new state, and the only copy is " + x.RescuedState +
			". Before anything else, fetch it (tfseal open decrypts it) and run: " + m.Context.Tool + " state push errored.tfstate. " + goForward
		return record.No, record.Checks{failedMidway.cure(next).fail(name, want, e.Failure+counts)}
	case e.StateLost:
		next := "The backend did not take the new state, and errored.tfstate holds only a part of it: do not push that file. Import what the receipt lists as done. " + goForward
		return record.No, record.Checks{failedMidway.cure(next).fail(name, want, e.Failure+counts)}
	case !e.Succeeded:
		return record.No, record.Checks{failedMidway.fail(name, want, e.Failure+counts)}
	case len(x.NotDone) > 0:
		return record.No, record.Checks{failedMidway.fail(name, "no failure", "exit code 0, after a failure of "+addresses(x.NotDone)+counts)}
	default:
		return record.Yes, record.Checks{failedMidway.pass(name, want, want)}
	}
}

// IntentExecuted concludes whether the planned commit was still current when
// the apply ended. Not knowing that is no failure of a finished apply.
func IntentExecuted(m *record.Manifest, s Standing) (record.Answer, record.Checks) {
	head := named(", after apply", Current(m, s))[0]
	switch {
	case head.Passed:
		return record.Yes, record.Checks{head}
	case head.Decision == hold:
		return record.NotChecked, nil
	default:
		return record.No, record.Checks{supersededLate.fail(head.Name, head.Expected, head.Actual)}
	}
}

// Convergence is what a new plan found after the apply.
type Convergence struct {
	// Planned is set if that plan was made, and Failure says why not.
	Planned bool
	Failure string

	Changes   bool
	Diverging []record.Operation
}

// String says what the new plan found.
func (c Convergence) String() string {
	switch {
	case !c.Planned:
		return "unknown: " + c.Failure
	case len(c.Diverging) > 0:
		return "a new plan still changes " + addresses(c.Diverging)
	case c.Changes:
		return "a new plan still changes outputs or the state"
	default:
		return "no changes"
	}
}

// Converged concludes whether nothing is left to do. Anything else fails the
// apply only if required is set.
func Converged(c Convergence, required bool) (record.Answer, record.Checks) {
	answer := record.Yes
	switch {
	case !c.Planned:
		answer = record.NotChecked
	case c.Changes:
		answer = record.No
	}
	if answer != record.Yes && !required {
		return answer, nil
	}
	return answer, record.Checks{diverged.holds(answer == record.Yes, "convergence", "no changes", c.String())}
}

// addresses names the first few resources among operations.
func addresses(operations []record.Operation) string {
	const shown = 5
	var names []string
	for _, op := range operations {
		if len(names) == 0 || names[len(names)-1] != op.Address {
			names = append(names, op.Address)
		}
	}
	if len(names) > shown {
		names = append(names[:shown], fmt.Sprintf("and %d more", len(names)-shown))
	}
	return strings.Join(names, ", ")
}
