package github_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/testing/githubtest"
)

// world is a repository with one pull request, whose run has one job.
type world struct {
	*githubtest.Server
	api        *github.Client
	run        *githubtest.Run
	token      string
	base, head string
	pull       int
}

func newWorld(t *testing.T) *world {
	return furnish(t, githubtest.New(githubtest.Config{}), nil)
}

func worldWith(t *testing.T, switches githubtest.Switches) *world {
	return furnish(t, githubtest.New(githubtest.Config{Switches: switches}), nil)
}

func furnish(t *testing.T, hub *githubtest.Server, permissions githubtest.Permissions) *world {
	t.Helper()
	w := &world{Server: hub}
	w.base = hub.CommitTo("main", map[string]string{"main.tf": "a", "old.tf": "moves"})
	w.head = hub.CommitTo("topic", map[string]string{"main.tf": "b"})
	w.pull = hub.OpenPull(githubtest.Pull{Head: "topic"})
	w.run = hub.StartRun(githubtest.Trigger{Event: "pull_request", Pull: w.pull})
	w.token = w.run.Job(githubtest.JobSpec{Permissions: permissions}).Token
	w.api = must(github.New(w.options()))(t)
	return w
}

func (w *world) options() github.Options {
	return github.Options{Repository: w.Repository(), Token: w.token, APIURL: w.URL(), HTTP: w.Client(), Sleep: w.Sleep}
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func second[T any](_ T, err error) error { return err }
