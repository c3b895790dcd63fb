package gate

import (
	"fmt"
	"strings"

	"github.com/tfseal/tfseal/pkg/record"
)

// Run is what GitHub says about the run that made a plan, and what the
// applying workflow expects of it.
type Run struct {
	ID                             int64
	RepositoryID, HeadRepositoryID int64
	Workflow, Event                string
	HeadSHA, HeadBranch            string
	// PullBranch is the head branch of the pull request that the plan names.
	PullBranch string

	// OwnWorkflow and ApplyOn are the applying workflow's file and input.
	OwnWorkflow, ApplyOn string
}

var (
	otherWorkflow = rule{record.ReasonRevision, hold, "Plan and apply in one workflow file."}
	onlyAPreview  = rule{record.ReasonRevision, hold, "A preview cannot be applied. Use the code of the plan that waits for approval."}
	falseOrigin   = rule{record.ReasonRevision, hold, "The plan does not describe the run that stored it. Find out who altered it. " + planAgain}
)

// Applies reports whether a workflow with this apply-on applies the plans that an event asks for.
func Applies(applyOn, event string) bool {
	switch event {
	case "pull_request":
		return applyOn != "never" && applyOn != "merge"
	case "push":
		return applyOn != "never" && applyOn != "pull-request"
	default:
		return applyOn != "never" && event == "workflow_dispatch"
	}
}

// TrustedRun checks that another run's artifacts are worth opening: any run,
// also a fork's, can upload any name.
func TrustedRun(r Run) record.Checks {
	source := ownCode
	if r.RepositoryID == 0 || r.HeadRepositoryID != r.RepositoryID {
		source = forkCode
	}
	return record.Checks{
		untrusted.same("origin of the planning run", ownCode, Fact{Value: source}),
		otherWorkflow.same("workflow that made the plan", r.OwnWorkflow, Fact{Value: r.Workflow}),
	}
}

// MadeBy checks what a plan says of its origin against what GitHub says of the run that stored it.
func MadeBy(r Run, origin record.Origin, head, checkout string) record.Checks {
	branch := strings.TrimPrefix(strings.TrimPrefix(origin.Ref, "refs/heads/"), "refs/tags/")
	if origin.Trigger() == "pull_request" {
		branch = r.PullBranch
	}
	if r.HeadSHA == checkout { // GitHub may file a pull request's run under its test merge
		head = checkout
	}
	const format = "run %d, on %s, for %s at %s"
	claimed := fmt.Sprintf(format, origin.RunID, origin.Event, branch, head)
	return record.Checks{
		falseOrigin.same("run that made the plan", fmt.Sprintf(format, r.ID, r.Event, r.HeadBranch, r.HeadSHA), Fact{Value: claimed}),
		onlyAPreview.holds(Applies(r.ApplyOn, origin.Trigger()), "event of the plan", "one that this workflow applies", origin.Trigger()),
	}
}

func samePlanner(e Evidence) record.Checks {
	if e.Planner == nil {
		return nil
	}
	m := e.Manifest
	return append(TrustedRun(*e.Planner), MadeBy(*e.Planner, m.Origin, m.Source.HeadSHA, m.Source.CheckoutSHA)...)
}
