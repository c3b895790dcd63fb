package github_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/testing/githubtest"
)

// served returns a client of a server that answers as GitHub should not.
func served(t *testing.T, handler http.HandlerFunc) *github.Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return must(github.New(github.Options{
		Repository: "acme/infra", Token: "the-token", APIURL: server.URL, Sleep: githubtest.New(githubtest.Config{}).Sleep,
	}))(t)
}

func answering(t *testing.T, status int, body string) *github.Client {
	return served(t, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	})
}

func TestNewRefusesBadOptions(t *testing.T) {
	for _, c := range []struct {
		options github.Options
		want    string
	}{
		{github.Options{Repository: "infra"}, "owner/name"},
		{github.Options{Repository: "acme/infra/issues"}, "owner/name"},
		{github.Options{Repository: "acme/infra?x"}, "owner/name"},
		{github.Options{Repository: "acme/.."}, "owner/name"},
		{github.Options{Repository: "acme/infra", APIURL: "localhost"}, "not an http or https URL"},
		{github.Options{Repository: "acme/infra", Token: "a\nb"}, "white space"},
	} {
		wantError(t, second(github.New(c.options)), c.want)
	}
}

func TestBadArgumentsSendNothing(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	wantError(t, second(w.api.Statuses(ctx, "main")), "not a full commit SHA")
	wantError(t, second(w.api.CreateStatus(ctx, w.head[:7], github.Status{})), "not a full commit SHA")
	wantError(t, second(w.api.RunsForCommit(ctx, "")), "not a full commit SHA")
	wantError(t, second(w.api.PullRequestsForCommit(ctx, "")), "not a full commit SHA")
	wantError(t, second(w.api.Comments(ctx, 0)), "not the number")
	wantError(t, second(w.api.BranchTip(ctx, "")), "not a full ref")
	wantError(t, second(w.api.BranchTip(ctx, "../tags/v1")), "not a full ref")
	wantError(t, second(w.api.FileAt(ctx, "../x", w.head)), "clean path")
	wantError(t, second(w.api.FileAt(ctx, "main.tf", "")), "a ref")
	wantError(t, second(w.api.Environment(ctx, "")), "no name")
	check(t, w.api.RemoveLabel(ctx, w.pull, ""))
	check(t, w.api.AddLabels(ctx, w.pull))
	equal(t, "requests", w.Count(""), 0)
}

func TestOddNamesStayNames(t *testing.T) {
	for _, name := range []string{"a b", "a/b", "a#b", "a?b=c", "50%", "%2F", "é+ü", "a..b", "a&b;c"} {
		w, ctx := newWorld(t), t.Context()
		w.SetEnvironment(githubtest.Environment{Name: name})
		w.SetLabels(w.pull, name, "kept")
		tip := w.CommitTo(name, map[string]string{name: "content"})
		w.run.PutArtifact(name, []byte("zip"))

		equal(t, "environment", must(w.api.Environment(ctx, name))(t).Name, name)
		equal(t, "branch", must(w.api.BranchTip(ctx, name))(t), tip)
		equal(t, "file", string(must(w.api.FileAt(ctx, name, name))(t)), "content")
		equal(t, "artifacts", len(must(w.api.Artifacts(ctx, name))(t)), 1)
		check(t, w.api.RemoveLabel(ctx, w.pull, name))
		equal(t, "labels", w.Issue(w.pull).Labels, []string{"kept"})
	}
	w := newWorld(t)
	w.SetEnvironment(githubtest.Environment{Name: ".."})
	equal(t, "environment", must(w.api.Environment(t.Context(), ".."))(t).Name, "..")
}

func TestAReplyWithoutItsFieldsIsNoAnswer(t *testing.T) {
	ctx := t.Context()
	for _, body := range []string{"{}", "null", "[{}]", "[null]", "<html>", `"text"`} {
		api := answering(t, http.StatusOK, body)
		for name, err := range map[string]error{
			"approvals": second(api.Approvals(ctx, 1)), "environment": second(api.Environment(ctx, "production")),
			"statuses": second(api.Statuses(ctx, strings.Repeat("a", 40))), "branch": second(api.BranchTip(ctx, "main")),
			"pull": second(api.PullRequest(ctx, 1)), "compare": second(api.Compare(ctx, "a", "b")), "run": second(api.Run(ctx, 1)),
			"repository": second(api.Repository(ctx)), "permission": second(api.Permission(ctx, "author")),
			"artifacts": second(api.RunArtifacts(ctx, 1)), "file": second(api.FileAt(ctx, "a", "main")),
			"comments": second(api.Comments(ctx, 1)), "issues": second(api.OpenIssues(ctx)), "pulls": second(api.OpenPullRequests(ctx, 1)),
			"deployments": second(api.DeploymentsUntil(ctx, "", nil)),
		} {
			if err == nil || errors.Is(err, github.ErrNotFound) {
				t.Errorf("%s from %s: got error %v", name, body, err)
			}
		}
	}
}

func TestARepositoryOfUnknownVisibilityIsPublic(t *testing.T) {
	equal(t, "private", must(answering(t, http.StatusOK, `{"id":1}`).Repository(t.Context()))(t).Private, false)
}

func TestAComparisonWithoutFilesIsTruncated(t *testing.T) {
	equal(t, "truncated", must(answering(t, http.StatusOK, `{"status":"ahead"}`).Compare(t.Context(), "a", "b"))(t).Truncated, true)
}

func TestAnErrorNeverRepeatsTheToken(t *testing.T) {
	err := second(answering(t, http.StatusUnauthorized, `{"message":"Bad credentials: the-token"}`).Repository(t.Context()))
	wantError(t, err, "Bad credentials: ***; the token is missing, wrong or expired")
}

func TestALongRateLimitIsNotWaitedFor(t *testing.T) {
	var requests atomic.Int32
	api := served(t, func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.Header().Set("Retry-After", "3000")
		w.WriteHeader(http.StatusForbidden)
	})
	wantError(t, second(api.Repository(t.Context())), "GitHub rate limit hit (try again in 50m0s)")
	equal(t, "requests", requests.Load(), 1)
}

func TestARedirectElsewhereDoesNotCarryTheToken(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"id":1,"full_name":%q}`, "authorization="+r.Header.Get("Authorization"))
	}))
	defer elsewhere.Close()
	api := served(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, elsewhere.URL, http.StatusMovedPermanently)
	})
	equal(t, "what arrived", must(api.Repository(t.Context()))(t).FullName, "authorization=")
}

func TestPagesThatDoNotFollowOneAnotherAreAnError(t *testing.T) {
	for _, next := range []string{"page=1", "page=3", "after=cursor"} {
		api := served(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Link", fmt.Sprintf(`<http://%s/x?%s>; rel="next"`, r.Host, next))
			fmt.Fprint(w, "[]")
		})
		wantError(t, second(api.Approvals(t.Context(), 1)), "cannot be read whole")
	}
}

func TestLongListsAreReadWhole(t *testing.T) {
	w := newWorld(t)
	for i := range 250 {
		w.AddComment(w.pull, "author", fmt.Sprint(i))
	}
	comments := must(w.api.Comments(t.Context(), w.pull))(t)
	equal(t, "comments and requests", []int{len(comments), w.Count("")}, []int{250, 3})
	equal(t, "the last", comments[249].Body, "249")

	w.EditComment(comments[0].ID, "edited")
	recent := must(w.api.RecentComments(t.Context(), 2))(t)
	equal(t, "recent comments", len(recent), 200)
	equal(t, "the most recent", recent[0].Body, "edited")
}

func TestAWriteBetweenPagesRepeatsAndLosesNothing(t *testing.T) {
	w := worldWith(t, githubtest.Switches{PageSize: 2})
	for i := range 5 {
		w.AddStatus(w.head, "author", githubtest.Status{State: "success", Description: fmt.Sprint(i)})
	}
	w.Observe(func(githubtest.Exchange) { w.AddStatus(w.head, "rival", githubtest.Status{State: "success"}) })
	var got string
	for _, status := range must(w.api.Statuses(t.Context(), w.head))(t) {
		got += status.Description
	}
	equal(t, "statuses", got, "43210")
}
