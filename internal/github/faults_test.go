package github_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/github/retry"
	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/internal/testing/githubtest/tour"
)

// visit is one stop of the tour, in a repository of its own.
type visit struct {
	tour.Stop
	*world
}

func allStops() []tour.Stop {
	_, stops := tour.Prepare(githubtest.New(githubtest.Config{}))
	return stops
}

func newVisit(t *testing.T, hub *githubtest.Server, stop int, permissions githubtest.Permissions) visit {
	run, stops := tour.Prepare(hub)
	w := &world{Server: hub, token: run.Job(githubtest.JobSpec{Permissions: permissions}).Token}
	w.api = must(github.New(w.options()))(t)
	return visit{stops[stop], w}
}

func (v visit) succeeds(t *testing.T, when string) {
	t.Helper()
	if got, err := v.Call(t.Context(), v.api); err != nil || got != v.Want {
		t.Errorf("%s, %s: got %q and error %v, want %q", v.Method, when, got, err, v.Want)
	}
}

func TestTheTourCallsEveryMethod(t *testing.T) {
	stops := allStops()
	for method := range reflect.TypeFor[*github.Client]().Methods() {
		makesRequests := method.Name != "Budget"
		if makesRequests && !slices.ContainsFunc(stops, func(s tour.Stop) bool { return s.Method == method.Name }) {
			t.Errorf("add %s to the tour, so that it meets the faults and the contract", method.Name)
		}
	}
}

func TestEveryRequestGetsOverEveryPassingFault(t *testing.T) {
	for stop := range allStops() {
		// With small pages, so that faults strike later pages too.
		config := githubtest.Config{Switches: githubtest.Switches{PageSize: 2, ApprovalsPaged: true}}
		clean := newVisit(t, githubtest.New(config), stop, nil)
		clean.succeeds(t, "without a fault")
		for request := range clean.Count("") {
			for _, kind := range githubtest.PassingFaults() {
				for _, times := range []int{1, 3} {
					v := newVisit(t, githubtest.New(config), stop, nil)
					v.Inject(githubtest.Fault{Kind: kind, Skip: request, Times: times})
					v.succeeds(t, fmt.Sprintf("%s %d times from request %d", kind, times, request+1))
					equal(t, "the fault", v.Requests()[request].Fault, kind)
				}
			}
		}
	}
}

func TestEveryCallGetsOverBrokenConnections(t *testing.T) {
	for stop := range allStops() {
		for _, kind := range []githubtest.Kind{githubtest.CutBody, githubtest.LostReply, githubtest.EmptyReply} {
			v := newVisit(t, githubtest.Start(t, githubtest.Config{}), stop, nil)
			options := v.options()
			options.HTTP = nil
			v.api = must(github.New(options))(t)
			v.Inject(githubtest.Fault{Kind: kind, Times: 2})
			v.succeeds(t, string(kind)+" on a socket")
			v.Close()
		}
	}
}

func TestEveryCallGivesUpOnALastingFault(t *testing.T) {
	lasting := []githubtest.Kind{
		githubtest.ServerError, githubtest.RateLimit, githubtest.SecondaryRateLimit, githubtest.Timeout, githubtest.LostReply,
	}
	for stop := range allStops() {
		for _, kind := range lasting {
			v := newVisit(t, githubtest.New(githubtest.Config{}), stop, nil)
			v.Inject(githubtest.Fault{Kind: kind, Times: githubtest.Always})
			_, err := v.Call(t.Context(), v.api)
			// A write that may have happened is followed by one search for it.
			if err == nil || v.Count("") > retry.Attempts+1 {
				t.Fatalf("%s under %s: error %v after %d requests", v.Method, kind, err, v.Count(""))
			}
			if strings.Contains(err.Error(), v.token) || errors.Is(err, github.ErrNotFound) || errors.Is(err, github.ErrForbidden) {
				t.Errorf("%s under %s: the error misleads or leaks: %v", v.Method, kind, err)
			}
			equal(t, v.Method+" is rate limited", errors.Is(err, github.ErrRateLimited), strings.Contains(string(kind), "rate limit"))
		}
	}
}

func TestNoReadTakesAnEmptyOrCutReplyForAnAnswer(t *testing.T) {
	for stop, s := range allStops() {
		for _, kind := range []githubtest.Kind{githubtest.EmptyReply, githubtest.CutBody} {
			if !strings.HasSuffix(s.Needs, "read") {
				continue
			}
			v := newVisit(t, githubtest.New(githubtest.Config{}), stop, nil)
			v.Inject(githubtest.Fault{Kind: kind, Times: githubtest.Always})
			if got, err := v.Call(t.Context(), v.api); err == nil || strings.Contains(err.Error(), githubtest.Signature) {
				t.Errorf("%s under %s: got %q and error %v", v.Method, kind, got, err)
			}
		}
	}
}

func TestARefusalNamesThePermissionThatCuresIt(t *testing.T) {
	for stop, s := range allStops() {
		name, level, needed := strings.Cut(s.Needs, ": ")
		newVisit(t, githubtest.New(githubtest.Config{}), stop, githubtest.Permissions{name: level}).succeeds(t, "with "+s.Needs)
		if !needed {
			continue
		}
		less := githubtest.Permissions{}
		if level == "write" {
			less[name] = "read"
		}
		v := newVisit(t, githubtest.New(githubtest.Config{}), stop, less)
		_, err := v.Call(t.Context(), v.api)
		wantError(t, err, "needs the permission `"+s.Needs+"`")
		equal(t, v.Method+" is forbidden", errors.Is(err, github.ErrForbidden), true)
		equal(t, v.Method+" refusals", v.Count(v.Requests()[v.Count("")-1].Path), 1)
	}
}

func TestRateLimitsAreWaitedOutByGitHubsClock(t *testing.T) {
	for kind, want := range map[githubtest.Kind]time.Duration{
		githubtest.RateLimit: 31 * time.Second, githubtest.SecondaryRateLimit: time.Minute, githubtest.ServerError: time.Second,
	} {
		start := time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC)
		w := furnish(t, githubtest.New(githubtest.Config{Now: func() time.Time { return start }}), nil)
		w.Inject(githubtest.Fault{Kind: kind})
		must(w.api.Repository(t.Context()))(t)
		equal(t, "the wait after "+string(kind), w.Now().Sub(start), want)
	}
}

func TestASilentServerTimesOut(t *testing.T) {
	w := furnish(t, githubtest.Start(t, githubtest.Config{}), nil)
	options := w.options()
	options.HTTP, options.Timeout = nil, 20*time.Millisecond
	w.Inject(githubtest.Fault{Kind: githubtest.Timeout, Times: githubtest.Always})
	wantError(t, second(must(github.New(options))(t).Repository(t.Context())), "no answer within 20ms (gave up after 6 tries)")
}

func TestCancellingEndsTheRetries(t *testing.T) {
	w := newWorld(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	w.Intercept(func(githubtest.Request) githubtest.Kind {
		cancel()
		return githubtest.ServerError
	})
	equal(t, "cancelled", errors.Is(second(w.api.CreateComment(ctx, w.pull, "text")), context.Canceled), true)
	equal(t, "requests", w.Count(""), 1)
}

func TestACommentIsNotSentAgainWhileItsFateIsUnknown(t *testing.T) {
	w := newWorld(t)
	w.Inject(githubtest.Fault{Kind: githubtest.LostReply, Match: "POST"})
	w.Inject(githubtest.Fault{Kind: githubtest.ServerError, Match: "GET", Times: githubtest.Always})
	wantError(t, second(w.api.CreateComment(t.Context(), w.pull, "text")), "unknown whether this happened")
	equal(t, "comments", len(w.Comments(w.pull)), 1)
}

func TestALostCommentIsRecognisedThoughJSONChangedIt(t *testing.T) {
	w := newWorld(t)
	w.Inject(githubtest.Fault{Kind: githubtest.LostReply})
	made := must(w.api.CreateComment(t.Context(), w.pull, "not UTF-8: \xff\xfe <&>\n"))(t)
	equal(t, "comments", len(w.Comments(w.pull)), 1)
	equal(t, "id", made.ID, w.Comments(w.pull)[0].ID)
}

func TestAWriteThatGoesThroughOnTheLastTryIsFound(t *testing.T) {
	w := newWorld(t)
	w.Inject(githubtest.Fault{Kind: githubtest.ServerError, Match: "POST", Times: retry.Attempts - 1})
	w.Inject(githubtest.Fault{Kind: githubtest.LostReply, Match: "POST"})
	equal(t, "body", must(w.api.CreateComment(t.Context(), w.pull, "text"))(t).Body, "text")
	equal(t, "comments", len(w.Comments(w.pull)), 1)
}

func TestARivalsDeploymentIsNotTakenForALostOne(t *testing.T) {
	w := newWorld(t)
	deployment := github.Deployment{Ref: w.head, Task: "tfseal", Payload: []byte(`{"nonce":"theirs"}`)}
	theirs := must(w.api.CreateDeployment(t.Context(), deployment))(t)
	w.Inject(githubtest.Fault{Kind: githubtest.Timeout})
	deployment.Payload = []byte(`{"nonce":"ours"}`)
	if ours := must(w.api.CreateDeployment(t.Context(), deployment))(t); ours.ID == theirs.ID {
		t.Errorf("got the rival's deployment %d", ours.ID)
	}
}
