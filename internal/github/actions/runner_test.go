package actions_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tfseal/tfseal/internal/github/actions"
	"github.com/tfseal/tfseal/internal/testing/githubtest"
)

type step struct {
	*actions.Runner
	job *githubtest.Job
	env map[string]string
}

func newStep(t *testing.T, run *githubtest.Run) step {
	t.Helper()
	job := run.Job(githubtest.JobSpec{Name: "plan"})
	env, err := job.Env(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return step{actions.New(func(name string) string { return env[name] }, io.Discard), job, env}
}

func pushStep(t *testing.T) step {
	hub := githubtest.New(githubtest.Config{})
	hub.CommitTo("main", nil)
	return newStep(t, hub.StartRun(githubtest.Trigger{Event: "push"}))
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func TestInputsKeepTheirHyphens(t *testing.T) {
	s := pushStep(t)
	s.env["INPUT_WORKING-DIRECTORY"] = " infra\n"
	if got := s.Input("working-directory"); got != "infra" {
		t.Errorf("got %q", got)
	}
}

func TestAnOutputCannotSetAnother(t *testing.T) {
	const fixed = "_GitHubActionsFileCommandDelimeter_" // the library's own end line
	for _, value := range append(commandLike, "", "\n", "x\nseal=forged", "x\n"+fixed+"\nseal<<"+fixed+"\nforged", "EOF\nseal=forged\n") {
		s := pushStep(t)
		err := errors.Join(s.SetOutput("seal", "true"), s.SetOutput("reason", value))
		got, readErr := s.job.Outputs()
		if diff := cmp.Diff(map[string]string{"seal": "true", "reason": value}, got); diff != "" || err != nil || readErr != nil {
			t.Errorf("%q: errors %v and %v, (-want +got):\n%s", value, err, readErr, diff)
		}
	}
	for _, name := range []string{"", "a=b", "a\nb", "a\n", "a<<b"} {
		wantError(t, pushStep(t).SetOutput(name, "x"), "not a legal output name")
	}
}

func TestASummaryStopsShortOfBeingDropped(t *testing.T) {
	s := pushStep(t)
	if err := errors.Join(s.Summary("first"), s.Summary(strings.Repeat("x", actions.MaxSummary-len("first\n\n")))); err != nil {
		t.Fatal(err)
	}
	wantError(t, s.Summary(""), "GitHub drops one above 1048576")
	if got, err := s.job.Summary(); err != nil || len(got) != actions.MaxSummary || !strings.HasPrefix(got, "first\nx") {
		t.Errorf("got %d bytes and error %v", len(got), err)
	}
}

func TestAFailedWriteIsAnError(t *testing.T) {
	s := pushStep(t)
	s.env["GITHUB_OUTPUT"], s.env["GITHUB_STEP_SUMMARY"] = filepath.Join(t.TempDir(), "missing", "output"), ""
	wantError(t, s.SetOutput("seal", "x"), "writing GITHUB_OUTPUT")
	wantError(t, s.Summary("x"), "GITHUB_STEP_SUMMARY is not set")
}

func TestContext(t *testing.T) {
	hub := githubtest.New(githubtest.Config{Private: true})
	base, head := hub.CommitTo("main", nil), hub.CommitTo("topic", nil)
	pull := hub.OpenPull(githubtest.Pull{Head: "topic"})
	run := hub.StartRun(githubtest.Trigger{Event: "pull_request", Pull: pull, Actor: "pusher", Workflow: ".github/workflows/a@b.yml"})
	run.RerunAll("maintainer")
	hub.CommitTo("topic", nil)
	s := newStep(t, run)

	got, err := s.Context()
	want := actions.Context{
		Repository: "acme/infra", RepositoryID: githubtest.RepositoryID, RunID: run.ID, Attempt: 2, Job: "plan",
		EventName: "pull_request", SHA: run.SHA, Ref: "refs/pull/1/merge", RefName: "1/merge",
		Actor: "pusher", ActorID: hub.User("pusher").ID, TriggeringActor: "maintainer",
		WorkflowRef: "acme/infra/.github/workflows/a@b.yml@refs/pull/1/merge", WorkflowPath: ".github/workflows/a@b.yml",
		ServerURL: hub.URL(), APIURL: hub.URL(), Temp: s.env["RUNNER_TEMP"], RetentionDays: 90,
		Event: actions.Event{
			Action: "synchronize", Sender: actions.User(hub.User("pusher")),
			Repository: actions.Repository{ID: githubtest.RepositoryID, Private: true, DefaultBranch: "main"},
			PullRequest: &actions.PullRequest{
				Number: pull, Author: actions.User(hub.User("author")),
				HeadSHA: head, HeadRef: "topic", HeadRepositoryID: githubtest.RepositoryID, BaseSHA: base, BaseRef: "main",
			},
		},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("error %v, (-want +got):\n%s", err, diff)
	}
}

func TestEachEventSetsOnlyItsOwnPart(t *testing.T) {
	hub := githubtest.New(githubtest.Config{})
	first, second, topic := hub.CommitTo("main", nil), hub.CommitTo("main", nil), hub.CommitTo("topic", nil)
	pull, issue := hub.OpenPull(githubtest.Pull{Head: "topic"}), hub.OpenIssue("author", "title", "")
	onPull, onIssue := hub.AddComment(pull, "reviewer", "text"), hub.AddComment(issue, "reviewer", "text")
	reviewer := actions.User(hub.User("reviewer"))
	for _, c := range []struct {
		trigger githubtest.Trigger
		want    actions.Event
	}{
		{githubtest.Trigger{Event: "push"}, actions.Event{Push: &actions.Push{Before: first, After: second}}},
		{githubtest.Trigger{Event: "push", Before: topic}, actions.Event{Push: &actions.Push{Before: topic, After: second, Forced: true}}},
		{githubtest.Trigger{Event: "schedule"}, actions.Event{}},
		{githubtest.Trigger{Event: "workflow_dispatch", Inputs: map[string]string{"code": "1"}}, actions.Event{Inputs: map[string]string{"code": "1"}}},
		{githubtest.Trigger{Event: "issue_comment", Comment: onPull}, actions.Event{
			Action: "created", Comment: &actions.Comment{ID: onPull, Body: "text", User: reviewer, Issue: pull, IsPullRequest: true},
		}},
		{githubtest.Trigger{Event: "issue_comment", Comment: onIssue}, actions.Event{
			Action: "created", Comment: &actions.Comment{ID: onIssue, Body: "text", User: reviewer, Issue: issue},
		}},
		{githubtest.Trigger{Event: "merge_group", Pull: pull}, actions.Event{Action: "checks_requested", MergeGroup: &actions.MergeGroup{
			HeadSHA: hub.Pull(pull).MergeSHA, HeadRef: "refs/heads/gh-readonly-queue/main/pr-1-" + second, BaseSHA: second, BaseRef: "refs/heads/main",
		}}},
	} {
		got, err := newStep(t, hub.StartRun(c.trigger)).Context()
		c.want.Repository, c.want.Sender = got.Event.Repository, got.Event.Sender
		if diff := cmp.Diff(c.want, got.Event); err != nil || diff != "" || got.RepositoryID != githubtest.RepositoryID {
			t.Errorf("%s: error %v, repository %d, (-want +got):\n%s", c.trigger.Event, err, got.RepositoryID, diff)
		}
	}
}

func TestABadContextNamesItsCause(t *testing.T) {
	for _, c := range []struct{ variable, value, payload, want string }{
		{"GITHUB_SHA", "", "{}", "GITHUB_SHA is not set"},
		{"GITHUB_RUN_ID", "one", "{}", `"one"`},
		{"GITHUB_ACTOR_ID", "one", "{}", "GITHUB_ACTOR_ID"},
		{"GITHUB_EVENT_PATH", filepath.Join(t.TempDir(), "missing"), "{}", "reading the event"},
		{"GITHUB_EVENT_NAME", "push", `{"before":`, "event"},
		{"GITHUB_EVENT_NAME", "pull_request", `{"pull_request":{"number":1}}`, "has no pull_request with a number and a head commit"},
		{"GITHUB_EVENT_NAME", "issue_comment", "{}", "has no comment"},
		{"GITHUB_EVENT_NAME", "merge_group", "{}", "has no merge_group"},
	} {
		s := pushStep(t)
		if err := os.WriteFile(s.env["GITHUB_EVENT_PATH"], []byte(c.payload), 0o600); err != nil {
			t.Fatal(err)
		}
		s.env[c.variable] = c.value
		_, err := s.Context()
		wantError(t, err, c.want)
	}
}

func TestEnterpriseServerIsNotSupported(t *testing.T) {
	for server, supported := range map[string]bool{
		"https://github.com": true, "https://acme.ghe.com": true, "http://127.0.0.1:8080": true, "http://github.localhost": true,
		"https://github.example.com": false, "https://github.com.example.com": false, "https://notghe.com": false,
	} {
		if err := (actions.Context{ServerURL: server}).Supported(); (err == nil) != supported || errors.Is(err, actions.ErrEnterpriseServer) == supported {
			t.Errorf("%s: got error %v", server, err)
		}
	}
}
