package evidence_test

import (
	"fmt"
	"testing"

	"github.com/tfseal/tfseal/internal/evidence"
	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/github/actions"
	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/pkg/record"
)

// hub is a repository with one commit on main.
type hub struct {
	*githubtest.Server
	t     *testing.T
	first string
}

func newHub(t *testing.T) hub {
	h := hub{Server: githubtest.New(githubtest.Config{Switches: githubtest.Switches{Bypass: githubtest.BypassApproved}}), t: t}
	h.first = h.CommitTo("main", map[string]string{"app/main.tf": ""})
	return h
}

func (h hub) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

// reader is that of a job in a new run.
func (h hub) reader(trigger githubtest.Trigger) (*evidence.Reader, *githubtest.Run) {
	h.t.Helper()
	run := h.StartRun(trigger)
	api, err := github.New(github.Options{Repository: h.Repository(), Token: run.Job(githubtest.JobSpec{}).Token, APIURL: h.URL(), HTTP: h.Client(), Sleep: h.Sleep})
	h.must(err)
	return &evidence.Reader{API: api, Job: actions.Context{Repository: h.Repository(), RunID: run.ID, EventName: trigger.Event}}, run
}

var onPush = githubtest.Trigger{Event: "push"}

func logins(users []record.User) string {
	var names []string
	for _, u := range users {
		names = append(names, u.Login)
	}
	return fmt.Sprint(names)
}

func TestOnlyAnUnnamedAdministratorMayHaveBypassed(t *testing.T) {
	h := newHub(t)
	h.SetEnvironment(githubtest.Environment{Name: "prod", Reviewers: []string{"named"}, Teams: []githubtest.Team{{Slug: "team", Members: []string{"member"}}}})
	h.SetRole("named", "admin")
	h.SetRole("boss", "admin")
	r, run := h.reader(onPush)
	for _, login := range []string{"named", "member", "boss"} {
		run.AddApproval(login, "approved", "prod", "")
	}
	reviews, raw, err := r.Reviews(t.Context(), "PROD")
	if got := logins(reviews.Cleared); err != nil || got != "[named member]" || reviews.BypassOff || len(raw) != 3 {
		t.Errorf("cleared %s of %d entries, %v", got, len(raw), err)
	}

	h.Inject(githubtest.Fault{Kind: githubtest.Forbidden, Match: "permission"})
	if _, _, err := r.Reviews(t.Context(), "prod"); err == nil {
		t.Error("unreadable access is no error")
	}
}

func TestPusherIsKnownWithoutARun(t *testing.T) {
	h := newHub(t)
	h.Push("topic", h.first)
	head := h.CommitTo("topic", map[string]string{"app/more.tf": ""})
	h.SetPusher(head, "pusher")
	r, _ := h.reader(onPush)
	authors := func() string {
		users, err := r.Authors(t.Context(), record.User{Login: "author"}, "topic", head)
		h.must(err)
		return logins(users)
	}
	if got := authors(); got != "[author pusher]" {
		t.Errorf("by the activity: %s", got)
	}
	h.SetPusher(head, "")
	h.StartRun(githubtest.Trigger{Event: "push", Ref: "topic", Actor: "starter"})
	if got := authors(); got != "[author starter]" {
		t.Errorf("by the first run: %s", got)
	}
}

func TestReviewed(t *testing.T) {
	for name, c := range map[string]struct {
		reviews [][2]string
		pushed  bool
		want    bool
	}{
		"approved, then commented on": {[][2]string{{"bob", "APPROVED"}, {"bob", "COMMENTED"}}, false, true},
		"taken back":                  {[][2]string{{"bob", "APPROVED"}, {"bob", "CHANGES_REQUESTED"}}, false, false},
		"by its pusher":               {[][2]string{{"pusher", "APPROVED"}}, false, false},
		"by a bot":                    {[][2]string{{"helper[bot]", "APPROVED"}}, false, false},
		"before the last push":        {[][2]string{{"bob", "APPROVED"}}, true, false},
	} {
		h := newHub(t)
		h.Push("topic", h.first)
		head := h.CommitTo("topic", map[string]string{"app/more.tf": ""})
		pull := h.OpenPull(githubtest.Pull{Head: "topic"})
		for _, review := range c.reviews {
			h.AddReview(pull, review[0], review[1])
		}
		if c.pushed {
			head = h.CommitTo("topic", map[string]string{"app/sly.tf": ""})
		}
		r, _ := h.reader(onPush)
		if got, err := r.Reviewed(t.Context(), pull, head, []record.User{{Login: "pusher"}}); got != c.want || err != nil {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestLiveHeadSaysWhatNewerCommitsTouched(t *testing.T) {
	for file, want := range map[string]string{"README.md": "[]", "app/more.tf": "[app/more.tf]", ".tfseal.yml": "[.tfseal.yml]"} {
		h := newHub(t)
		m := &record.Manifest{Origin: record.Origin{Event: "push", Ref: "refs/heads/main"}, Source: record.Source{HeadSHA: h.first, Include: []string{"app"}}}
		tip := h.CommitTo("main", map[string]string{file: "x"})
		r, _ := h.reader(onPush)
		now := r.LiveHead(t.Context(), m, true)
		if got := fmt.Sprint(now.Newer.Touched); got != want || !now.Newer.Complete || now.Head.Value != tip {
			t.Errorf("%s: got %+v, %+v", file, now.Head, now.Newer)
		}
		if strict := r.LiveHead(t.Context(), m, false); strict.Newer != nil {
			t.Error("an older commit is compared although it is not allowed")
		}
	}
}

func TestCommandInAComment(t *testing.T) {
	const code = "0123456789abcdef"
	for body, want := range map[string]string{
		"tfseal apply " + code:                      code,
		"  /TFSEAL apply `0123456789ABCDEF`.\r\nOK": code,
		"Shall I say tfseal apply " + code + "?":    "",
		"> tfseal apply " + code:                    "",
		"tfseal apply 0123":                         "",
	} {
		r := &evidence.Reader{Job: actions.Context{EventName: "issue_comment", Event: actions.Event{Action: "created", Comment: &actions.Comment{Body: body, IsPullRequest: true}}}}
		if got, err := r.Code(""); (err == nil) != (want != "") || err == nil && got != want {
			t.Errorf("%q: got %q, %v", body, got, err)
		}
	}
}

func TestFollowUpOnAnotherBranchHasItsPusherAsRequester(t *testing.T) {
	h := newHub(t)
	h.Push("topic", h.first)
	head := h.CommitTo("topic", map[string]string{"app/more.tf": ""})
	h.SetPusher(head, "sly")
	r, _ := h.reader(onPush)
	r.Job.Event.Repository.DefaultBranch = "main"
	m := &record.Manifest{Origin: record.Origin{Event: "workflow_dispatch", Follows: "push", Ref: "refs/heads/topic"}, Source: record.Source{HeadSHA: head}}
	users, err := r.Requesters(t.Context(), m, &evidence.Planner{Actor: record.User{Login: githubtest.ActionsBot}})
	if got := logins(users); err != nil || got != "[sly github-actions[bot]]" {
		t.Errorf("got %s, %v", got, err)
	}
}
