package gate

import (
	"fmt"
	"testing"
)

func madeIn(change func(*Evidence, *Run)) func(*Evidence) {
	return func(e *Evidence) {
		e.Manifest.Origin.Ref = "refs/heads/main"
		e.Planner = &Run{ID: 100, RepositoryID: 1, HeadRepositoryID: 1, Workflow: "tf.yml", OwnWorkflow: "tf.yml", Event: "push", HeadSHA: "HEAD", HeadBranch: "main", ApplyOn: "merge"}
		change(e, e.Planner)
	}
}

// followsPull makes the plan that of a pull request's follow-up run.
func followsPull(e *Evidence, r *Run) {
	e.Manifest.Origin.Event, e.Manifest.Origin.Follows = "workflow_dispatch", "pull_request"
	e.Standing.Pull = &Pull{Open: true, BaseRef: "refs/heads/main", Base: Comparison{Complete: true}}
	r.Event, r.HeadBranch, r.PullBranch, r.ApplyOn = "workflow_dispatch", "topic", "topic", "pull-request"
}

func misplaced(expected, actual string) outcome {
	return refused(45, "revision", hold, failure{"run that made the plan", expected, actual, "Find out who altered it"})
}

var (
	fromAFork = refused(45, "revision", hold, failure{"origin of the planning run", ownCode, forkCode, "push it to a branch"})

	plannerCases = []admitCase{
		{"this workflow's run", command, madeIn(func(*Evidence, *Run) {}), applies},
		{"a run filed under its test merge", command, madeIn(func(_ *Evidence, r *Run) { r.HeadSHA = "CHECKOUT" }), applies},
		{"a pull request's follow-up", command, madeIn(followsPull), applies},
		{"a fork's run", command, madeIn(func(_ *Evidence, r *Run) { r.HeadRepositoryID = 2 }), fromAFork},
		{"a run of no repository", command, madeIn(func(_ *Evidence, r *Run) { r.RepositoryID, r.HeadRepositoryID = 0, 0 }), fromAFork},
		{"another workflow", command, madeIn(func(_ *Evidence, r *Run) { r.Workflow = "other.yml" }),
			refused(45, "revision", hold, failure{"workflow that made the plan", "tf.yml", "other.yml", "one workflow file"})},
		{"a branch that claims to be main", command, madeIn(func(_ *Evidence, r *Run) { r.HeadBranch = "topic" }),
			misplaced("run 100, on push, for topic at HEAD", "run 100, on push, for main at HEAD")},
		{"a follow-up that claims another's pull request", command, madeIn(func(e *Evidence, r *Run) { followsPull(e, r); r.PullBranch = "theirs" }),
			misplaced("run 100, on workflow_dispatch, for topic at HEAD", "run 100, on workflow_dispatch, for theirs at HEAD")},
		{"a preview", command, madeIn(func(_ *Evidence, r *Run) { r.ApplyOn = "pull-request" }),
			refused(45, "revision", hold, failure{"event of the plan", "one that this workflow applies", "push", "A preview cannot be applied"})},
	}
)

func TestPlanner(t *testing.T) { runCases(t, plannerCases) }

func TestWhichEventsApply(t *testing.T) {
	for applyOn, want := range map[string]string{
		"":             "[pull_request push workflow_dispatch]",
		"merge":        "[push workflow_dispatch]",
		"pull-request": "[pull_request workflow_dispatch]",
		"never":        "[]",
	} {
		var got []string
		for _, event := range []string{"pull_request", "push", "workflow_dispatch", "merge_group", "schedule"} {
			if Applies(applyOn, event) {
				got = append(got, event)
			}
		}
		if fmt.Sprint(got) != want {
			t.Errorf("apply-on %q applies %v, want %s", applyOn, got, want)
		}
	}
}
