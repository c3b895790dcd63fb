package gate

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tfseal/tfseal/pkg/record"
)

// rule is one way of being refused, with the next step.
type rule struct {
	reason   record.Reason
	decision record.Decision
	next     string
}

const (
	hold   = record.DecisionHold
	replan = record.DecisionReplan

	planAgain = "Make a new plan and have it approved; on GitHub, re-run all jobs."
	fixCause  = "Fix the cause and run the apply again."
	otherPlan = "The approval is not for this plan. Use the bundle that was approved, or read and approve this one."
)

var (
	usedBefore    = rule{record.ReasonAlreadyUsed, replan, "A plan applies once. " + planAgain}
	neverFinished = rule{record.ReasonAlreadyUsed, record.DecisionRecover,
		"Read that apply's log and receipt. When it has stopped, check the state lock and import what it created but did not save. " + planAgain}

	badBundle = rule{record.ReasonPlanDigest, hold, "If the key or the seal is wrong, correct it. Otherwise the bundle is lost or altered: find out why. " + planAgain}

	changedSource = rule{record.ReasonSourceDigest, replan, "Apply from the source that was planned. If a step makes files before the plan, list them in carry. " + planAgain}
	changedModule = rule{record.ReasonSourceDigest, replan, "Pin the module to a version or commit. " + planAgain}

	unapproved       = rule{record.ReasonApproval, hold, ""}
	unprotected      = rule{record.ReasonApproval, hold, "Check the environment's name, and add required reviewers under Settings > Environments. Where your GitHub plan has none, use approval: command. " + planAgain}
	otherMode        = rule{record.ReasonApproval, hold, "Give the plan job and the apply job the same approval input, and plan again if the mode has changed. A preview, made with apply-on: merge or never, cannot be applied."}
	otherEnvironment = rule{record.ReasonApproval, hold, "Give the apply job the plan's environment, both as its own environment and as the input."}

	newerHead  = rule{record.ReasonSuperseded, replan, "A newer commit has taken this plan's place. Approve the plan of the live head, or start a run for it."}
	closedPull = rule{record.ReasonSuperseded, replan, "A closed pull request's plan never applies. Reopen it, or plan the branch that it was merged into."}
	movedBase  = rule{record.ReasonSuperseded, replan, "Update the pull request's branch from its base and push. A re-run would plan the old merge again."}
	rejected   = rule{record.ReasonSuperseded, replan, "A rejected plan stays rejected. " + planAgain}
	withdrawn  = rule{record.ReasonSuperseded, replan, "Plan the authorized revision and have that plan approved."}

	otherCheckout = rule{record.ReasonRevision, hold, "Check out the commit that was planned."}
	otherRun      = rule{record.ReasonRevision, hold, "Apply a plan in the run that made it, with the seal that its plan job put out."}
	untrusted     = rule{record.ReasonRevision, hold, "Merge the change, or push it to a branch of this repository, and plan it on a pull_request or push event."}

	otherRoot       = rule{record.ReasonDirectory, hold, "Set working-directory to the root that was planned."}
	otherDirectory  = rule{record.ReasonDirectory, hold, "Check out to the same path. If the configuration uses no absolute path, set allow-different-directory."}
	otherExecutable = rule{record.ReasonExecutable, hold, "Use the same executable as the plan: the same terraform-path, or none in either job."}
	otherPlatform   = rule{record.ReasonPlatform, hold, "Plan and apply on the same operating system and architecture."}
	tooOld          = rule{record.ReasonExpired, replan, planAgain}
	wrongClock      = rule{record.ReasonExpired, hold, "This machine's clock or the planner's is wrong. Set it; if it was the planner's, plan again."}
	unconfirmed     = rule{record.ReasonVerdict, hold, ""}

	otherVersion   = rule{record.ReasonVersion, hold, "Use the version that made the plan."}
	otherWorkspace = rule{record.ReasonWorkspace, hold, "Leave workspace and TF_WORKSPACE unset at apply, or set them as the plan had them."}
	otherBackend   = rule{record.ReasonBackend, hold, "Give apply the backend settings and environment that the plan had. Only credentials may differ."}
	otherReview    = rule{record.ReasonReview, hold, "What was shown is not what this plan does, or another version of tfseal reviewed it. " + planAgain}
)

func (r rule) cure(next string) rule {
	r.next = next
	return r
}

func (r rule) pass(name, expected, actual string) record.Check {
	return record.Check{Name: name, Reason: r.reason, Passed: true, Expected: expected, Actual: actual}
}

func (r rule) fail(name, expected, actual string) record.Check {
	return record.Check{Name: name, Reason: r.reason, Expected: expected, Actual: actual, Decision: r.decision, Next: r.next}
}

func (r rule) holds(ok bool, name, expected, actual string) record.Check {
	if ok {
		return r.pass(name, expected, actual)
	}
	return r.fail(name, expected, actual)
}

// unknown fails for want of evidence, which is always a hold.
func (r rule) unknown(name, expected string, err error) record.Check {
	if err == nil {
		err = errors.New("not found")
	} else if r != badBundle {
		r.next = fixCause
	}
	r.decision = hold
	return r.fail(name, expected, "unknown: "+err.Error())
}

// same passes only if a value was observed and equals the expected one.
func (r rule) same(name, expected string, actual Fact) record.Check {
	if actual.Err != nil || actual.Value == "" {
		return r.unknown(name, expected, actual.Err)
	}
	return r.holds(expected == actual.Value, name, expected, actual.Value)
}

// approved compares what a local approval says with what the manifest does.
func (r rule) approved(name, approved, planned string) record.Check {
	return r.cure(otherPlan).same(name+" in the approval", approved, Fact{Value: planned})
}

// withChanges names in a failed check the first few things that differ.
func withChanges(c record.Check, changes []string) record.Check {
	const most = 10
	if c.Passed || len(changes) == 0 {
		return c
	}
	if len(changes) > most {
		changes = append(changes[:most:most], fmt.Sprintf("and %d more", len(changes)-most))
	}
	c.Actual += " (" + strings.Join(changes, ", ") + ")"
	return c
}
