//go:build unix

package workflows

import (
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/internal/testing/runtest"
	"github.com/tfseal/tfseal/internal/testing/testrig"
)

// released holds the first release's callers, and the `on:` part of its reusable workflows. Never edit them.
const released = "test/workflows/testdata/released/"

func releasedCaller(t *testing.T, name string) *runtest.Caller {
	return runtest.ParseCaller(read(t, released+name+".yml"))
}

func TestReleasedInputsSecretsAndOutputsRemain(t *testing.T) {
	for _, name := range []string{"terraform", "drift"} {
		old := parse[workflow](t, released+"interface-"+name+".yml").On.Call
		now := parse[workflow](t, ".github/workflows/"+name+".yml").On.Call
		if len(old.Inputs) == 0 {
			t.Fatalf("%s had no inputs", name)
		}
		for _, pair := range [][2]map[string]input{{old.Inputs, now.Inputs}, {old.Secrets, now.Secrets}, {old.Outputs, now.Outputs}} {
			for key, want := range pair[0] {
				if got, ok := pair[1][key]; !ok || got != want {
					t.Errorf("%s: %s is %+v (declared: %t), and was %+v", name, key, got, ok, want)
				}
			}
		}
	}
}

func TestReleasedCallersApplyAfterTheMerge(t *testing.T) {
	for _, name := range []string{"one-root", "solo", "attest", "monorepo"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, nil)
			pull := w.Propose("topic", testrig.Files{"infra/more.tf": `resource "terraform_data" "more" {}`})
			w.applied(w.Start(releasedCaller(t, name), w.Merge(pull, githubtest.Squash)))
			holds(t, "the state", w.state(), `"more"`)
		})
	}
}

func TestReleasedCallerAppliesFromAPullRequest(t *testing.T) {
	w := newWorld(t, nil)
	pull := w.Propose("topic", testrig.Files{"infra/more.tf": `resource "terraform_data" "more" {}`})
	w.applied(w.Start(releasedCaller(t, "pull-request"), githubtest.Trigger{Event: "pull_request", Pull: pull}))
	holds(t, "the state", w.state(), `"more"`)
}

func TestReleasedCallerThatNeverAppliesNeedsNoMorePermissions(t *testing.T) {
	w, caller := newWorld(t, nil), releasedCaller(t, "one-root").Set("apply-on", "never")
	caller.Permissions["deployments"] = "read"
	run := w.Start(caller, onPush).Play()
	equal(t, "the result of "+run.String(), run.Result, runtest.Success)
	equal(t, "changes", run.Output("changes"), "true")
}

func TestReleasedCallerAppliesByCommand(t *testing.T) {
	w, caller := newWorld(t, nil), releasedCaller(t, "command")
	w.Hub.SetEnvironment(githubtest.Environment{Name: "production"})
	pull := w.Propose("topic", testrig.Files{"infra/more.tf": `resource "terraform_data" "more" {}`})
	code := w.Start(caller, w.Merge(pull, githubtest.Squash)).Play().Step("report").Outputs["code"]
	command := w.Hub.AddComment(pull, "reviewer", "tfseal apply "+code)
	run := w.Start(caller, githubtest.Trigger{Event: "issue_comment", Comment: command}).Play()
	equal(t, "applied, after "+run.String(), run.Output("applied"), "true")
	holds(t, "the state", w.state(), `"more"`)
}

func TestReleasedCallersFindDriftAndDestroy(t *testing.T) {
	w := newWorld(t, nil)
	run := w.Start(releasedCaller(t, "drift"), githubtest.Trigger{Event: "schedule"}).Play()
	equal(t, "issues, after "+run.String(), len(w.Hub.Issues()), 1)

	w.applied(w.Start(releasedCaller(t, "one-root"), onPush))
	w.applied(w.Dispatch(releasedCaller(t, "destroy"), "operator", "working-directory", "infra", "environment", "production"))
	equal(t, "the state has the resource", strings.Contains(w.state(), "terraform_data"), false)
}
