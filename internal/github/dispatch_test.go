package github_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/testing/githubtest"
)

const caller = ".github/workflows/terraform.yml"

func TestDispatchNeedsTheTriggerAndItsInputs(t *testing.T) {
	w, inputs := newWorld(t), map[string]string{"follow-up": "7"}
	for message, declared := range map[string]githubtest.Workflow{
		"does not have 'workflow_dispatch' trigger": {},
		"Unexpected inputs":                         {Dispatch: true, Inputs: []string{"code"}},
	} {
		w.SetWorkflow(caller, declared)
		_, err := w.api.Dispatch(t.Context(), caller, "main", inputs)
		wantError(t, err, message)
		equal(t, "invalid", errors.Is(err, github.ErrInvalid), true)
	}

	w.SetWorkflow(caller, githubtest.Workflow{Dispatch: true, Inputs: []string{"follow-up"}})
	first := must(w.api.Dispatch(t.Context(), caller, "topic", inputs))(t)
	run := must(w.api.Run(t.Context(), first.RunID))(t)
	equal(t, "the run", []string{run.Actor.Login, run.HeadSHA, run.URL}, []string{githubtest.ActionsBot, w.head, first.URL})

	// The first run must not be taken for the result of a request that failed.
	w.Inject(githubtest.Fault{Kind: githubtest.ServerError, Match: "POST dispatches"})
	next := must(w.api.Dispatch(t.Context(), caller, "topic", inputs))(t)
	equal(t, "a new run", next.RunID > first.RunID, true)
	equal(t, "runs", len(w.TakeDispatched()), 2)
}

func TestTheBudgetIsThatOfTheLatestReply(t *testing.T) {
	w := furnish(t, githubtest.New(githubtest.Config{RateLimit: 2}), nil)
	_, known := w.api.Budget()
	equal(t, "known before any request", known, false)
	for want, branch := range slices.Backward([]string{"main", "topic"}) {
		must(w.api.BranchTip(t.Context(), branch))(t)
		budget, _ := w.api.Budget()
		equal(t, "remaining", budget.Remaining, want)
	}
	equal(t, "limited", errors.Is(second(w.api.Repository(t.Context())), github.ErrRateLimited), true)
	w.Advance(time.Hour)
	must(w.api.Repository(t.Context()))(t)
}

func TestOnlyDeploymentsOutliveTheRetention(t *testing.T) {
	w := furnish(t, githubtest.New(githubtest.Config{RetentionDays: 1}), nil)
	w.AddStatus(w.head, "author", githubtest.Status{State: "success"})
	w.run.PutArtifact("plan", []byte("zip"))
	must(w.api.CreateDeployment(t.Context(), github.Deployment{Ref: w.head, Task: "kept"}))(t)
	w.run.Complete("success")
	counts := func() []int {
		return []int{
			len(must(w.api.Statuses(t.Context(), w.head))(t)), len(must(w.api.RunsForCommit(t.Context(), w.head))(t)),
			len(must(w.api.Artifacts(t.Context(), "plan"))(t)), len(must(w.api.DeploymentsUntil(t.Context(), "kept", nil))(t)),
		}
	}
	equal(t, "at first", counts(), []int{1, 1, 1, 1})
	w.Advance(24 * time.Hour)
	equal(t, "a day later", counts(), []int{0, 0, 0, 1})
}

func TestActivitySaysWhoPushed(t *testing.T) {
	w := newWorld(t)
	pushed := w.CommitTo("topic", map[string]string{"main.tf": "c"})
	w.StartRun(githubtest.Trigger{Event: "pull_request", Pull: w.pull, Actor: "colleague"})
	w.SetPusher(w.CommitTo("topic", map[string]string{"main.tf": "d"}), "")
	moves := must(w.api.ActivityUntil(t.Context(), "refs/heads/topic", func(a github.Activity) bool { return a.After == pushed }))(t)
	equal(t, "moves", len(moves), 2)
	equal(t, "pushers", []string{moves[0].Actor.Login, moves[1].Actor.Login, moves[1].Before}, []string{"", "colleague", w.head})
}
