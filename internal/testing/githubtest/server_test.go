package githubtest_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tfseal/tfseal/internal/testing/githubtest"
)

type files = map[string]string

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func guarded(switches githubtest.Switches) (*githubtest.Server, *githubtest.Run) {
	hub := githubtest.New(githubtest.Config{Switches: switches})
	hub.SetEnvironment(githubtest.Environment{
		Name: "production", Reviewers: []string{"author", "reviewer"}, PreventSelfReview: true,
		Teams: []githubtest.Team{{Slug: "platform", Members: []string{"member"}}},
	})
	hub.CommitTo("main", nil)
	return hub, hub.StartRun(githubtest.Trigger{Event: "push"})
}

func TestWhoMayReview(t *testing.T) {
	for _, byRerunner := range []bool{false, true} {
		_, run := guarded(githubtest.Switches{SelfReviewByTriggeringActor: byRerunner})
		run.RerunFailed("reviewer")
		for login, want := range map[string]bool{"author": byRerunner, "reviewer": !byRerunner, "member": true, "stranger": false} {
			run.Wait("production")
			equal(t, login+" may approve", run.Approve(login, "PRODUCTION", "") == nil, want)
			equal(t, "released by "+login, run.Released("production"), want)
		}
	}
}

func TestBypass(t *testing.T) {
	for entry, want := range map[githubtest.BypassEntry]string{
		githubtest.BypassNothing: "", githubtest.BypassSkipped: "skipped", githubtest.BypassApproved: "approved",
	} {
		hub, run := guarded(githubtest.Switches{Bypass: entry})
		hub.SetRole("owner", "admin")
		equal(t, "a reviewer may bypass", run.Bypass("reviewer", "production", "") == nil, false)
		equal(t, "released", run.Bypass("owner", "production", "") == nil && run.Released("production"), true)
		var states string
		for _, a := range run.Approvals() {
			states += a.State
		}
		equal(t, "entries", states, want)
		hub.SetEnvironment(githubtest.Environment{Name: "production", NoAdminBypass: true})
		equal(t, "bypass when it is off", run.Bypass("owner", "production", "") == nil, false)
	}
}

func TestWhatARerunKeeps(t *testing.T) {
	whole, partial := (*githubtest.Run).RerunAll, (*githubtest.Run).RerunFailed
	for i, c := range []struct {
		rerun    func(*githubtest.Run, string)
		switches githubtest.Switches
		want     string // approvals, artifacts, released
	}{
		{whole, githubtest.Switches{PartialRerunClearsApprovals: true}, "1 0 false"},
		{whole, githubtest.Switches{WholeRerunClearsApprovals: true}, "0 0 false"},
		{partial, githubtest.Switches{WholeRerunClearsApprovals: true}, "1 1 false"},
		{partial, githubtest.Switches{PartialRerunClearsApprovals: true, PartialRerunHidesArtifacts: true, RerunNeedsNoApproval: true}, "0 0 true"},
	} {
		_, run := guarded(c.switches)
		equal(t, "approval", run.Approve("reviewer", "production", ""), nil)
		run.PutArtifact("plan", []byte("zip"))
		c.rerun(run, "author")
		equal(t, fmt.Sprint("case ", i), fmt.Sprint(len(run.Approvals()), len(run.Artifacts()), run.Released("production")), c.want)
	}
}

func TestMerges(t *testing.T) {
	for method, want := range map[githubtest.MergeMethod][2]int{ // parents, and first parents back to the base
		githubtest.MergeCommit: {2, 1}, githubtest.Squash: {1, 1}, githubtest.Rebase: {1, 2},
	} {
		hub := githubtest.New(githubtest.Config{})
		start := hub.CommitTo("main", files{"a": "1", "b": "1", "c": "1"})
		hub.Push("topic", hub.AddCommit(githubtest.Commit{Parents: []string{start}, Removed: []string{"c"}}))
		pull := hub.OpenPull(githubtest.Pull{Head: "topic"})
		stale := hub.Pull(pull).MergeSHA
		head, base := hub.CommitTo("topic", files{"a": "2"}), hub.CommitTo("main", files{"b": "2"})
		equal(t, "the test merge is new", hub.Pull(pull).MergeSHA != stale, true)
		equal(t, "its parents", hub.Parents(hub.Pull(pull).MergeSHA), []string{base, head})

		tip, steps := hub.Merge(pull, method, ""), 0
		for sha := tip; sha != base; sha = hub.Parents(sha)[0] {
			steps++
		}
		equal(t, string(method)+" shape", [2]int{len(hub.Parents(tip)), steps}, want)
		equal(t, string(method)+" tree", hub.Tree(hub.Tip("main")), files{"a": "2", "b": "2"})
	}
}

func TestForksAndDependabotCannotWrite(t *testing.T) {
	hub, _ := guarded(githubtest.Switches{})
	head := hub.CommitTo("topic", nil)
	for pull, want := range map[githubtest.Pull]int{
		{Head: "topic"}: http.StatusCreated, {Head: "topic", Fork: true}: http.StatusForbidden,
		{Head: "topic", Author: "dependabot[bot]"}: http.StatusForbidden,
	} {
		job := hub.StartRun(githubtest.Trigger{Event: "pull_request", Pull: hub.OpenPull(pull)}).Job(githubtest.JobSpec{})
		request, _ := http.NewRequest(http.MethodPost, hub.URL()+"/repos/acme/infra/statuses/"+head, strings.NewReader(`{"state":"success"}`))
		request.Header.Set("Authorization", "Bearer "+job.Token)
		reply, err := hub.Client().Do(request)
		if err != nil {
			t.Fatal(err)
		}
		reply.Body.Close()
		equal(t, fmt.Sprintf("status for %+v", pull), reply.StatusCode, want)
		equal(t, "has an OIDC token", job.Getenv("ACTIONS_ID_TOKEN_REQUEST_URL") != "", want == http.StatusCreated)
	}
}

func TestImportGit(t *testing.T) {
	dir := t.TempDir()
	git := func(args ...string) string {
		command := exec.Command("git", append([]string{"-C", dir, "-c", "user.name=test", "-c", "user.email=test@localhost"}, args...)...)
		command.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
		out, err := command.Output()
		if err != nil {
			t.Fatalf("git %v: %v", args, err)
		}
		return strings.TrimSpace(string(out))
	}
	git("init")
	git("commit", "--allow-empty", "-m", "First")
	if err := os.WriteFile(filepath.Join(dir, "main.tf"), []byte("a"), 0o600); err != nil {
		t.Fatal(err)
	}
	git("add", ".")
	git("commit", "-m", "Second")

	hub := githubtest.New(githubtest.Config{})
	sha, err := hub.ImportGit(dir, "HEAD")
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "history", append(hub.Parents(sha), sha), []string{git("rev-parse", "HEAD~"), git("rev-parse", "HEAD")})
	equal(t, "tree", hub.Tree(sha), files{"main.tf": "a"})
}

func TestItListensOnlyOnLoopback(t *testing.T) {
	for _, address := range []string{"", "no-port"} {
		if err := githubtest.New(githubtest.Config{}).Listen(address); err == nil || !strings.Contains(err.Error(), "not a loopback address") {
			t.Errorf("%q: got error %v", address, err)
		}
	}
}

func TestRandomSwitchesReachEverySwitch(t *testing.T) {
	equal(t, "of zero", githubtest.SwitchesFrom(0), githubtest.Switches{})
	for field := range reflect.TypeFor[githubtest.Switches]().Fields() {
		reached := false
		for bit := range 64 {
			reached = reached || !reflect.ValueOf(githubtest.SwitchesFrom(1<<bit)).FieldByIndex(field.Index).IsZero()
		}
		equal(t, field.Name+" is reached", reached, field.Name != "RejectVersion4")
	}
}

func BenchmarkARunWithOneJob(b *testing.B) {
	for b.Loop() {
		_, run := guarded(githubtest.Switches{})
		run.Job(githubtest.JobSpec{Environment: "production"})
	}
}
