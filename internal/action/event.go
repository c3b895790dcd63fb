package action

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/flow"
	"github.com/tfseal/tfseal/internal/github/actions"
	"github.com/tfseal/tfseal/internal/run"
	"github.com/tfseal/tfseal/pkg/gate"
	"github.com/tfseal/tfseal/pkg/record"
)

// The events that tfseal tells apart.
const (
	onPull       = "pull_request"
	onPullTarget = "pull_request_target"
	onPush       = "push"
	onDispatch   = "workflow_dispatch"
	onComment    = "issue_comment"
)

// followUpInput is the caller's workflow_dispatch input that makes a run a
// follow-up. It holds the id of the run that asked for it, or pull/NUMBER.
const followUpInput = "follow-up"

// head is the commit that the event is about.
func (j *job) head() string {
	if pull := j.gh.Event.PullRequest; pull != nil {
		return pull.HeadSHA
	}
	return j.gh.SHA
}

func (j *job) repositoryID() int64 { return cmp.Or(j.gh.RepositoryID, j.gh.Event.Repository.ID) }

// commanded reports whether this run was started to apply another run's plans.
func (j *job) commanded() bool {
	return j.gh.EventName == onComment || j.gh.EventName == onDispatch && j.in.Code != ""
}

// nothingToPlan says why an event asks for no plan, if so.
func nothingToPlan(e actions.Event, repository int64) string {
	switch {
	case e.PullRequest != nil && e.PullRequest.HeadRepositoryID != repository:
		return "This pull request comes from a fork, which has no credentials, so it is not planned. Push it to a branch of this repository, or read its plan after the merge."
	case e.PullRequest != nil && e.Action == "closed":
		return "This pull request is closed, so it is not planned. To apply after the merge, run on push."
	case e.Push != nil && e.Push.Deleted:
		return "This push deleted its branch, so there is nothing to plan."
	default:
		return ""
	}
}

// whyPreview says why a run applies nothing, or "" if it applies.
func whyPreview(applyOn, event, actor string) string {
	switch applies := gate.Applies(applyOn, event); {
	case applies && actor == "dependabot[bot]":
		return "Runs that Dependabot starts get no Actions secrets, so this one applies nothing. To apply, push a commit of your own, or start the workflow by hand."
	case applies:
		return ""
	case applyOn == "never":
		return "This workflow applies nothing."
	case event == onPull:
		return "After the merge it is planned again, and that plan is the one to approve."
	case event == onPush:
		return "This workflow applies from pull requests, not from pushes."
	default:
		return "A run on " + event + " applies nothing."
	}
}

// describe says what this run is about, from its event and its checkout.
func describe(ctx context.Context, j *job, c *flow.Checkout) (run.Info, error) {
	checkout := c.Head(ctx)
	r := run.Info{
		Origin:       record.Origin{Repository: j.gh.Repository, RunID: j.gh.RunID, Attempt: j.gh.Attempt, Event: j.gh.EventName, Ref: j.gh.Ref},
		URL:          j.gh.RunURL(),
		HeadSHA:      j.head(),
		CheckoutSHA:  checkout.Value,
		Branch:       j.gh.RefName,
		SelfApproval: j.in.AllowSelfApproval,
	}
	err := checkout.Err
	switch followUp := strings.TrimSpace(j.gh.Event.Inputs[followUpInput]); {
	case err != nil:
	case r.CheckoutSHA != j.gh.SHA && r.CheckoutSHA != r.HeadSHA:
		err = exit.Errorf(exit.Usage, "the checkout is at %s, and this run is for %s; check out without a ref, or start the run on the commit to plan", r.CheckoutSHA, j.gh.SHA)
	case j.gh.Event.MergeGroup != nil:
		r.BaseSHA = j.gh.Event.MergeGroup.BaseSHA
	case j.gh.Event.PullRequest != nil:
		err = describePull(ctx, &r, j.gh.Event.PullRequest, c)
	case strings.HasPrefix(followUp, "pull/"):
		err = describePullsFollowUp(ctx, j, &r, followUp)
	case followUp != "" && gate.Applies(j.in.ApplyOn, onPush):
		r.Origin.Follows = onPush
	case followUp != "":
		r.Origin.Follows = onDispatch
	}
	r.Preview = whyPreview(j.in.ApplyOn, r.Origin.Trigger(), j.gh.Actor)
	r.Unapplied = r.Preview != "" && gate.Applies(j.in.ApplyOn, r.Origin.Trigger())
	return r, err
}

func describePull(ctx context.Context, r *run.Info, pull *actions.PullRequest, c *flow.Checkout) error {
	r.Origin.PullRequest, r.Origin.Ref, r.BaseSHA, r.Branch = pull.Number, pull.BaseRef, pull.BaseSHA, pull.HeadRef
	if r.CheckoutSHA == r.HeadSHA {
		return nil
	}
	parents, err := c.Repo.Parents(ctx, r.CheckoutSHA)
	if err != nil {
		return err
	}
	if len(parents) != 2 || parents[1] != r.HeadSHA {
		return fmt.Errorf("the checkout %s is no merge of the pull request's head %s; push again, or check out the head itself", r.CheckoutSHA, r.HeadSHA)
	}
	r.BaseSHA = parents[0]
	return nil
}

// describePullsFollowUp plans a pull request's head itself. Its base is where it
// parted from the base branch, so the gate refuses a root that has changed there since.
func describePullsFollowUp(ctx context.Context, j *job, r *run.Info, input string) error {
	number, err := strconv.Atoi(strings.TrimPrefix(input, "pull/"))
	if err != nil {
		return exit.Errorf(exit.Usage, "%s: it is %.40q; leave it empty, or use the id of a run or pull/NUMBER", followUpInput, input)
	}
	pull, err := j.api.PullRequest(ctx, number)
	if err != nil {
		return err
	}
	if pull.HeadRepositoryID != j.repositoryID() || "refs/heads/"+pull.HeadRef != j.gh.Ref {
		return exit.Errorf(exit.Usage, "%s: pull request %d is for the branch %s, and this run is on %s; start it on that branch", followUpInput, number, pull.HeadRef, j.gh.Ref)
	}
	since, err := j.evidence.Compare(ctx, pull.BaseRef, r.HeadSHA)
	if err == nil && since.MergeBase == "" {
		err = fmt.Errorf("pull request %d has no commit in common with %s", number, pull.BaseRef)
	}
	r.Origin.Follows, r.Origin.PullRequest, r.Origin.Ref, r.BaseSHA = onPull, number, pull.BaseRef, since.MergeBase
	return err
}

// workflowName names a workflow's commit status and its board. single is the
// one root that it is for, or nil if it takes the whole repository.
func workflowName(statusName string, single *record.Root) string {
	if single == nil {
		return cmp.Or(statusName, "tfseal")
	}
	return cmp.Or(statusName, fmt.Sprintf("tfseal (%.120s, %.80s)", single.Name, single.Environment))
}

// manualSuffix ends the status of a manual run, which may plan something else
// than the commit asks for.
const manualSuffix = " manual"
