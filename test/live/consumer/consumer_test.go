//go:build unix

package main

import (
	"os"
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/internal/testing/runtest"
	"github.com/tfseal/tfseal/internal/testing/testrig"
)

// The test does what docs/live-check.md asks of a maintainer, against the fake and a real PostgreSQL.
func TestTheStepsEndInGoodAnswers(t *testing.T) {
	files := func(step string) testrig.Files {
		written, err := steps[step](os.DirFS(testrig.Top()), "publisher/tfseal@v1.2.3")
		must(t, err)
		return written
	}
	w := runtest.New(t, githubtest.Config{}, files("first"))
	w.Secrets["BACKEND"] = "PG_CONN_STR=" + testrig.Postgres(t, "live-check-password")
	w.Hub.SetEnvironment(githubtest.Environment{Name: "production", Reviewers: []string{"maintainer"}})
	approve := func(run *runtest.Run) {
		t.Helper()
		if run.Play().Waiting() != "production" {
			t.Fatalf("the run waits for nothing:\n%s", run)
		}
		must(t, run.Approve("maintainer", "production", ""))
		run.Play()
	}
	expect := func(broken string) {
		t.Helper()
		api, err := github.New(github.Options{Repository: w.Hub.Repository(), Token: w.Hub.Token("maintainer", nil), APIURL: w.Hub.URL(), HTTP: w.Hub.Client()})
		must(t, err)
		var out strings.Builder
		err = judge(t.Context(), api, &out)
		if (err == nil) != (broken == "") || err != nil && !strings.HasSuffix(err.Error(), ": "+broken) {
			t.Errorf("want %q broken, got %v:\n%s", broken, err, &out)
		}
	}

	expect("readme-caller, follow-up, ledger")
	approve(w.Start(runtest.ParseCaller(files("first")[callerFile]), githubtest.Trigger{Event: "push", Actor: "maintainer"}))

	caller := runtest.ParseCaller(files("second")[callerFile])
	w.Commit("second", files("second"))
	pull := w.Hub.OpenPull(githubtest.Pull{Head: "second", Author: "maintainer"})
	w.Start(caller, githubtest.Trigger{Event: "pull_request", Pull: pull}).Play()
	approve(w.Start(caller, w.Merge(pull, githubtest.Squash)))
	expect("no-red-run, follow-up, ledger")
	for _, run := range w.FollowUps(caller) {
		approve(run)
	}
	expect("")

	stray := w.Hub.StartRun(githubtest.Trigger{Event: "push"})
	stray.Job(githubtest.JobSpec{Title: "apply ${{ matrix.name }}", Environment: planEnvironment})
	stray.Complete("success")
	expect("job-names, plan-environment")
}

func TestTheManualNamesEveryQuestion(t *testing.T) {
	for _, q := range questions {
		if !strings.Contains(testrig.Read(t, testrig.Top(), "docs/live-check.md"), "`"+q.name+"`") {
			t.Errorf("docs/live-check.md lacks %s", q.name)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
