package github_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/testing/githubtest"
)

func (w *world) user(login string) github.User { return github.User(w.User(login)) }

func TestEnvironment(t *testing.T) {
	for _, hidden := range []bool{false, true} {
		w := worldWith(t, githubtest.Switches{HideTeamReviewers: hidden, OmitAdminBypass: hidden})
		id := w.SetEnvironment(githubtest.Environment{
			Name: "Production", Reviewers: []string{"reviewer"}, Teams: []githubtest.Team{{Slug: "platform"}},
			PreventSelfReview: true, NoAdminBypass: true,
		})
		got := must(w.api.Environment(t.Context(), "production"))(t)
		rule := &github.ReviewersRule{Users: []github.User{w.user("reviewer")}, PreventSelfReview: true, Hidden: 1}
		if !hidden {
			rule.Hidden, rule.Teams = 0, []github.Team{{ID: w.User("acme/platform").ID, Slug: "platform"}}
		}
		equal(t, "environment", got, github.Environment{ID: id, Name: "Production", Reviewers: rule, CanAdminsBypass: hidden})
	}
}

func TestAMistypedEnvironmentHasNoReviewers(t *testing.T) {
	w := newWorld(t)
	equal(t, "not found", errors.Is(second(w.api.Environment(t.Context(), "prod")), github.ErrNotFound), true)
	w.run.Job(githubtest.JobSpec{Environment: "prod"})
	equal(t, "reviewers", must(w.api.Environment(t.Context(), "prod"))(t).Reviewers, nil)
}

func TestApprovalsKeepEveryEntryAsItIs(t *testing.T) {
	w := worldWith(t, githubtest.Switches{ApprovalsOldestFirst: true, Bypass: githubtest.BypassSkipped})
	id := w.SetEnvironment(githubtest.Environment{Name: "production", Reviewers: []string{"reviewer"}})
	equal(t, "approvals at first", len(must(w.api.Approvals(t.Context(), w.run.ID))(t)), 0)
	w.SetRole("owner", "admin")
	check(t, w.run.Reject("reviewer", "production", "no"))
	check(t, w.run.Bypass("owner", "production", "urgent"))
	w.run.AppReview("checker", "pending", "production", "")

	var got []string
	for _, a := range must(w.api.Approvals(t.Context(), w.run.ID))(t) {
		got = append(got, fmt.Sprint(a.State, " ", a.User.Login, " ", a.User.Type, " ", a.Comment))
		equal(t, "environments", a.Environments, []github.EnvironmentRef{{ID: id, Name: "production"}})
		equal(t, "raw entry", strings.Contains(string(a.Raw), a.State), true)
	}
	equal(t, "approvals", got, []string{"rejected reviewer User no", "skipped owner User urgent", "pending checker[bot] Bot "})
}

func TestPermission(t *testing.T) {
	w := newWorld(t)
	for role, want := range map[string]bool{"admin": true, "maintain": true, "write": true, "triage": false, "read": false, "none": false} {
		w.SetRole("person", role)
		equal(t, role+" can write", must(w.api.Permission(t.Context(), "person"))(t).CanWrite(), want)
	}
	equal(t, "not found", errors.Is(second(w.api.Permission(t.Context(), "stranger")), github.ErrNotFound), true)
}

func TestPullRequestsBeforeAndAfterEachKindOfMerge(t *testing.T) {
	for _, method := range []githubtest.MergeMethod{githubtest.MergeCommit, githubtest.Squash, githubtest.Rebase} {
		now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
		w := furnish(t, githubtest.New(githubtest.Config{Now: func() time.Time { return now }, Switches: githubtest.Switches{CommitPullLag: 1}}), nil)
		want := github.PullRequest{
			Number: w.pull, State: "open", Title: "Change topic", Author: w.user("author"),
			HeadSHA: w.head, HeadRef: "topic", HeadRepositoryID: githubtest.RepositoryID,
			BaseSHA: w.base, BaseRef: "main", BaseRepositoryID: githubtest.RepositoryID,
			MergeCommit: w.run.SHA, Created: now, URL: w.URL() + "/acme/infra/pull/1",
		}
		equal(t, "open", must(w.api.PullRequest(t.Context(), w.pull))(t), want)

		want.State, want.Merged, want.MergeCommit = "closed", true, w.Merge(w.pull, method, "")
		equal(t, "merged", must(w.api.PullRequest(t.Context(), w.pull))(t), want)
		equal(t, "linked at once", must(w.api.PullRequestsForCommit(t.Context(), w.Tip("main")))(t), nil)
		equal(t, "linked later", must(w.api.PullRequestsForCommit(t.Context(), w.Tip("main")))(t), []github.PullRequest{want})
	}
}

func TestAForksRunAndArtifactsSayWhereTheyCameFrom(t *testing.T) {
	w := newWorld(t)
	pull := w.OpenPull(githubtest.Pull{Author: "stranger", Head: "main", HeadSHA: w.head, Fork: true})
	run := w.StartRun(githubtest.Trigger{Event: "pull_request", Pull: pull})
	run.RerunFailed("maintainer")
	run.PutArtifact("plan", []byte("zip"))

	got := must(w.api.Run(t.Context(), run.ID))(t)
	equal(t, "run", got, github.Run{
		ID: run.ID, Attempt: 2, Status: "in_progress", Event: "pull_request", Path: ".github/workflows/terraform.yml",
		Actor: w.user("stranger"), TriggeringActor: w.user("maintainer"), HeadSHA: w.head, HeadBranch: "main",
		RepositoryID: githubtest.RepositoryID, HeadRepositoryID: githubtest.ForkID,
		Created: got.Created, URL: fmt.Sprint(w.URL(), "/acme/infra/actions/runs/", run.ID),
	})
	equal(t, "pull request", must(w.api.PullRequest(t.Context(), pull))(t).HeadRepositoryID, githubtest.ForkID)
	equal(t, "artifact", must(w.api.Artifacts(t.Context(), "plan"))(t)[0].HeadRepositoryID, githubtest.ForkID)
}

func TestCompare(t *testing.T) {
	w := newWorld(t)
	moved := w.CommitTo("main", map[string]string{"other.tf": "x"})
	for want, commits := range map[string][2]string{
		"identical": {w.base, w.base}, "ahead": {w.base, w.head}, "behind": {w.head, w.base}, "diverged": {moved, w.head},
	} {
		got := must(w.api.Compare(t.Context(), commits[0], commits[1]))(t)
		equal(t, "comparison", fmt.Sprint(got.Status, got.MergeBase, got.Truncated), fmt.Sprint(want, w.base, false))
	}

	many := map[string]string{}
	for i := range 301 {
		many[fmt.Sprint(i, ".tf")] = "x"
	}
	equal(t, "truncated", must(w.api.Compare(t.Context(), moved, w.CommitTo("main", many)))(t).Truncated, true)
	unrelated := w.AddCommit(githubtest.Commit{})
	equal(t, "no ancestry", errors.Is(second(w.api.Compare(t.Context(), w.base, unrelated)), github.ErrNotFound), true)
}

func TestFileAt(t *testing.T) {
	w := newWorld(t)
	tip := w.CommitTo("main", map[string]string{"empty": "", "large": strings.Repeat("x", 1<<20+1), "dir/file": "x"})
	equal(t, "an empty file", len(must(w.api.FileAt(t.Context(), "empty", tip))(t)), 0)
	wantError(t, second(w.api.FileAt(t.Context(), "large", tip)), "at most 1 MB")
	wantError(t, second(w.api.FileAt(t.Context(), "dir", tip)), "not a regular file")
	equal(t, "not found", errors.Is(second(w.api.FileAt(t.Context(), "empty", w.base)), github.ErrNotFound), true)
}

func TestRunsCreatedGetsPastGitHubsLimit(t *testing.T) {
	w := newWorld(t)
	from := w.Now().Add(-time.Hour)
	for range 1100 {
		w.Advance(time.Second)
		w.StartRun(githubtest.Trigger{Event: "push"})
	}
	equal(t, "runs", len(must(w.api.RunsCreated(t.Context(), from, w.Now()))(t)), 1101)
	wantError(t, second(w.api.RunsForCommit(t.Context(), w.base)), "more than 1000 runs match")
}

func TestOpenArtifact(t *testing.T) {
	w := newWorld(t)
	content := strings.Repeat("0123456789", 100_000)
	id := w.run.PutArtifact("plan", []byte(content))
	w.Inject(githubtest.Fault{Kind: githubtest.CutBody, Match: "blob", Times: 2})
	zip := must(w.api.OpenArtifact(t.Context(), id))(t)
	w.Advance(time.Hour) // past the first signed URL
	equal(t, "whole after two breaks", string(must(io.ReadAll(zip))(t)) == content, true)

	check(t, zip.Close())
	requests := w.Count("")
	wantError(t, second(zip.Read(make([]byte, 1))), "closed")
	equal(t, "requests after Close", w.Count(""), requests)

	w.ExpireArtifact(id)
	equal(t, "expired", errors.Is(second(w.api.OpenArtifact(t.Context(), id)), github.ErrNotFound), true)
}

func TestADescriptionIsMadeToFit(t *testing.T) {
	w := newWorld(t)
	status := must(w.api.CreateStatus(t.Context(), w.head, github.Status{State: "success", Description: "🚀" + strings.Repeat("é", 200)}))(t)
	equal(t, "description", status.Description, "?"+strings.Repeat("é", 138)+"…")
}

func TestASecretBelongsToOnePlace(t *testing.T) {
	w := newWorld(t)
	w.SetSecret("production", "KEY")
	for environment, want := range map[string]bool{"production": true, "staging": false, "": false} {
		equal(t, "the secret of "+environment, must(w.api.HasSecret(t.Context(), environment, "KEY"))(t), want)
	}
	equal(t, "not found", errors.Is(second(w.api.Variable(t.Context(), "KEY")), github.ErrNotFound), true)
}
