package evidence_test

import (
	"testing"
	"time"

	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/pkg/gate"
)

// waiter takes a run's jobs through the environment prod.
type waiter struct {
	hub
	run *githubtest.Run
}

// wait lets jobs wait together, until end has been called.
func (w waiter) wait(end func(login, environment, comment string) error, jobs ...string) {
	w.Advance(time.Minute)
	w.run.Wait("prod")
	w.Advance(time.Minute)
	w.must(end("boss", "prod", ""))
	for _, name := range jobs {
		w.Advance(time.Minute)
		w.run.Job(githubtest.JobSpec{Name: name, Environment: "prod"})
	}
}

func TestWaitsComeFromTheRunsDeployments(t *testing.T) {
	for name, c := range map[string]struct {
		play     func(waiter)
		want     gate.Waits
		rejected bool
		// lookups is how many deployments' statuses are read.
		lookups int
	}{
		"one job": {play: func(w waiter) { w.wait(w.run.Approve, "own") }},
		"a matrix under one review": {
			play: func(w waiter) { w.wait(w.run.Approve, "a", "b", "own") }, want: gate.Waits{Releases: 1}, lookups: 1,
		},
		"another job, then a bypass": {
			play: func(w waiter) { w.wait(w.run.Approve, "other"); w.wait(w.run.Bypass, "own") }, want: gate.Waits{Releases: 2}, lookups: 2,
		},
		"another run's job": {
			play: func(w waiter) {
				other := waiter{w.hub, w.StartRun(onPush)}
				other.wait(other.run.Approve, "own")
				w.wait(w.run.Approve, "own")
			},
			want: gate.Waits{Releases: 1}, lookups: 2,
		},
		"a re-run of the same job": {
			play: func(w waiter) { w.wait(w.run.Approve, "own"); w.run.RerunFailed("boss"); w.wait(w.run.Bypass, "own") },
			want: gate.Waits{Releases: 2, Repeats: 1}, lookups: 2,
		},
		"another job, then a re-run": {
			play: func(w waiter) { w.wait(w.run.Approve, "other"); w.run.RerunFailed("boss"); w.wait(w.run.Bypass, "own") },
			want: gate.Waits{Releases: 2}, lookups: 2,
		},
		"two jobs of one name, then a re-run": {
			play: func(w waiter) {
				w.wait(w.run.Approve, "own", "own")
				w.run.RerunFailed("boss")
				w.wait(w.run.Bypass, "own")
			},
			want: gate.Waits{Releases: 2, Repeats: 1}, lookups: 2,
		},
		"a rejection, then a re-run": {
			play: func(w waiter) { w.wait(w.run.Reject); w.run.RerunFailed("boss"); w.wait(w.run.Approve, "own") },
			want: gate.Waits{Releases: 1}, rejected: true, lookups: 2,
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := hub{Server: githubtest.New(githubtest.Config{}), t: t}
			h.CommitTo("main", map[string]string{"app/main.tf": ""})
			h.SetEnvironment(githubtest.Environment{Name: "prod", Reviewers: []string{"boss"}})
			h.SetRole("boss", "admin")
			r, run := h.reader(onPush)
			c.play(waiter{h, run})
			r.Job.Attempt = run.Attempt()

			reviews, _, err := r.Reviews(t.Context(), "prod")
			h.must(err)
			got := reviews.Waits
			if got.Releases != c.want.Releases || got.Repeats != c.want.Repeats || got.LastRejection.IsZero() == c.rejected {
				t.Errorf("got %+v, want %+v (rejected: %t)", got, c.want, c.rejected)
			}
			if n := h.Count("GET /repos/{owner}/{repo}/deployments/{deployment_id}/statuses"); n != c.lookups {
				t.Errorf("the statuses of %d deployments were read, want %d", n, c.lookups)
			}
		})
	}
}

func TestUnreadableWaitsAreUnknownUnlessThereCanBeNoOther(t *testing.T) {
	for name, c := range map[string]struct {
		play    func(waiter)
		unknown bool
	}{
		"a plan job and an apply job": {play: func(w waiter) { w.wait(w.run.Approve, "own") }},
		"a third job":                 {play: func(w waiter) { w.wait(w.run.Approve, "other", "own") }, unknown: true},
		"a re-run":                    {play: func(w waiter) { w.run.RerunFailed("boss"); w.wait(w.run.Approve, "own") }, unknown: true},
	} {
		t.Run(name, func(t *testing.T) {
			h := hub{Server: githubtest.New(githubtest.Config{}), t: t}
			h.CommitTo("main", map[string]string{"app/main.tf": ""})
			h.SetEnvironment(githubtest.Environment{Name: "prod", Reviewers: []string{"boss"}})
			r, run := h.reader(onPush)
			c.play(waiter{h, run})
			r.Job.Attempt = run.Attempt()
			h.Inject(githubtest.Fault{Kind: githubtest.Forbidden, Match: "deployments", Times: githubtest.Always})

			reviews, _, err := r.Reviews(t.Context(), "prod")
			h.must(err)
			if reviews.Waits.Unknown != c.unknown {
				t.Errorf("got %+v, want unknown: %t", reviews.Waits, c.unknown)
			}
		})
	}
}
