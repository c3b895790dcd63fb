package model_test

import (
	"flag"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/tfseal/tfseal/internal/testing/githubtest"
)

// tries is how often one call may be sent.
const tries = 6

// call is one request of a scenario that nothing disturbs.
type call struct {
	job *job
	githubtest.Request
}

func (c call) sameRoute(r githubtest.Request) bool { return c.Method == r.Method && c.Route == r.Route }

// onlyReports is true of the calls that show a comment. The one that reads a command is not among them.
func (c call) onlyReports() bool {
	return strings.Contains(c.Route, "/comments") && (c.Method != http.MethodGet || !strings.HasSuffix(c.Route, "{comment_id}"))
}

// onCalls makes a mishap of a function that is told each call's number.
func onCalls(spoil func(int, *job, githubtest.Request) githubtest.Kind) mishap {
	n := -1
	return func(j *job, m moment) githubtest.Kind {
		if m.process != "" {
			return ""
		}
		n++
		return spoil(n, j, m.call)
	}
}

var everyFault = flag.Bool("every-fault", false, "spoil each call in every way, and fill the disk to every size")

// inTurn returns the one item whose turn it is, or all with -every-fault.
func inTurn[T any](items []T, turn int) []T {
	if *everyFault {
		return items
	}
	return []T{items[turn%len(items)]}
}

// faultsFor always loses the reply to a write, which is the hardest to get over.
func faultsFor(n int, c call) []githubtest.Kind {
	kinds := inTurn(githubtest.PassingFaults(), n)
	writes := c.Method != http.MethodGet && !strings.Contains(c.Route, "/List") && !strings.Contains(c.Route, "/Get")
	if writes && !slices.Contains(kinds, githubtest.LostReply) {
		kinds = append(kinds, githubtest.LostReply)
	}
	return kinds
}

// TestFaults spoils each call of each scenario. The oracle watches
// throughout, so no fault ends in a wrong apply or changes an apply's result.
func TestFaults(t *testing.T) {
	t.Parallel()
	for _, s := range slices.Concat(applies, refusals()) {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			dir := runnerDir(t)
			synctest.Test(t, func(t *testing.T) {
				var calls []call
				s.undisturbed(s.play(t, dir, onCalls(func(_ int, j *job, r githubtest.Request) githubtest.Kind {
					calls = append(calls, call{j, r})
					return ""
				})))
				for i, c := range calls {
					for _, kind := range faultsFor(i, c) {
						s.once(t, dir, i, c, kind)
						if kind != githubtest.SmallPages {
							s.lasting(t, dir, calls, i, kind, c.sameRoute)
						}
					}
					s.lasting(t, dir, calls, i, githubtest.ServerError, nil)
				}
				if t.Logf("%d calls", len(calls)); len(calls) < 10 {
					t.Error("the scenario makes too few calls to be whole")
				}
			})
		})
	}
}

// once spoils one call, which must make no difference.
func (s scenario) once(t *testing.T, dir string, at int, want call, kind githubtest.Kind) {
	struck := false
	w, stopped := s.play(t, dir, onCalls(func(n int, j *job, r githubtest.Request) githubtest.Kind {
		if n != at {
			return ""
		}
		j.world.logf("%s, once, on %s %s", kind, r.Method, r.Route)
		struck = want.sameRoute(r)
		return kind
	}))
	if s.undisturbed(w, stopped); !struck {
		w.fail("call %d was not %s %s again", at, want.Method, want.Route)
	}
}

// lasting spoils a call and, until its job ends, every later one that matches: all, if matches is nil.
func (s scenario) lasting(t *testing.T, dir string, calls []call, at int, kind githubtest.Kind, matches func(githubtest.Request) bool) {
	// A job that fails makes a few calls to say so.
	most := 4 * tries
	for _, c := range calls[at:] {
		if c.job == calls[at].job && (matches == nil || matches(c.Request)) {
			most += tries
		}
	}
	var victim *job
	struck := 0
	w, stopped := s.play(t, dir, onCalls(func(n int, j *job, r githubtest.Request) githubtest.Kind {
		if n == at {
			j.world.logf("%s from now on, starting with %s %s (all routes: %t)", kind, r.Method, r.Route, matches == nil)
			victim, j.troubled = j, matches == nil || !calls[at].onlyReports()
		}
		if j != victim || matches != nil && !matches(r) {
			return ""
		}
		if struck++; struck > most {
			j.world.fail("the job is still trying after %d calls that failed", most)
		}
		return kind
	}))
	s.recovers(w, stopped)
}
