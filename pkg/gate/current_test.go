package gate

import (
	"testing"
	"time"

	"github.com/tfseal/tfseal/pkg/record"
)

const (
	newer    = "Approve the plan of the live head"
	between  = "source scope from HEAD to the live head NEWER"
	onBase   = "source scope on the base branch since BASE"
	update   = "Update the pull request's branch"
	cutShort = "unknown: the comparison is cut short, or history was rewritten"
)

func superseded(decision record.Decision, name, expected, actual, next string) outcome {
	return refused(44, "superseded", decision, failure{name, expected, actual, next})
}

func overtaken(c Comparison) func(*Evidence) {
	return func(e *Evidence) { e.Standing.Head, e.Standing.Newer = is("NEWER"), &c }
}

func base(c Comparison) func(*Evidence) { return func(e *Evidence) { e.Standing.Pull.Base = c } }

var headCases = []admitCase{
	{"a newer head", push, func(e *Evidence) { e.Standing.Head = is("NEWER") }, superseded(replan, "live head", "HEAD", "NEWER", newer)},
	{"a newer head of a pull request", pull, func(e *Evidence) { e.Standing.Head = is("NEWER") }, superseded(replan, "live head", "HEAD", "NEWER", newer)},
	{"a newer head, with no approval needed", nobody, func(e *Evidence) { e.Standing.Head = is("NEWER") }, superseded(replan, "live head", "HEAD", "NEWER", newer)},
	{"newer commits leave the scope alone", push, overtaken(Comparison{Complete: true}), applies},
	{"newer commits touch the scope", push, overtaken(Comparison{Complete: true, Touched: []string{"app/main.tf"}}),
		superseded(replan, between, "unchanged", "changed (app/main.tf)", newer)},
	{"newer commits cannot all be seen", push, overtaken(Comparison{}), superseded(replan, between, "unchanged", cutShort, newer)},
	{"newer commits cannot be read", push, overtaken(Comparison{Complete: true, Err: errDown}), superseded(hold, between, "unchanged", down, fix)},
	{"the same head needs no comparison", push, func(e *Evidence) { e.Standing.Newer = &Comparison{} }, applies},
	{"no comparison makes up for an unreadable head", push, func(e *Evidence) { overtaken(Comparison{Complete: true})(e); e.Standing.Head.Err = errDown },
		superseded(hold, "live head", "HEAD", down, fix)},
	{"nor for a missing one", push, func(e *Evidence) { e.Standing = Standing{Newer: &Comparison{Complete: true}} },
		superseded(hold, "live head", "HEAD", notFound, newer)},
	{"closed", pull, func(e *Evidence) { e.Standing.Pull.Open = false }, superseded(replan, "pull request", "open", "closed", "Reopen it")},
	{"pull request not looked up", pull, func(e *Evidence) { e.Standing.Pull = nil }, superseded(hold, "pull request", "open", notFound, "Reopen it")},
	{"retargeted", pull, func(e *Evidence) { e.Standing.Pull.BaseRef = "release" }, superseded(replan, "base branch", "main", "release", update)},
	{"the base touched the scope", pull, base(Comparison{Touched: []string{"app/main.tf"}}), superseded(replan, onBase, "unchanged", "changed (app/main.tf)", update)},
	{"the base was rewritten", pull, base(Comparison{}), superseded(replan, onBase, "unchanged", cutShort, update)},
	{"the base cannot be read", pull, base(Comparison{Complete: true, Err: errDown}), superseded(hold, onBase, "unchanged", down, fix)},
}

// rejections gives the rejections in the snapshot, and those that GitHub lists
// now. A valid approval with the code stands beside them.
func rejections(before []record.ApprovalEntry, now ...record.ApprovalEntry) func(*Evidence) {
	return func(e *Evidence) {
		e.snapshot(before...)
		e.reviewed(append([]record.ApprovalEntry{approves(reviewer, code)}, now...)...)
	}
}

func void(by string) outcome {
	return superseded(replan, "rejection of this plan", "none", "rejected by "+by, "A rejected plan stays rejected")
}

var (
	no      = entry("rejected", second, "no")
	earlier = []record.ApprovalEntry{no}
)

var rejectionCases = []admitCase{
	{"rejected, then approved", push, rejections(nil, no), void("second")},
	{"rejected by a protection rule", push, rejections(nil, entry("rejected", robot, "")), void("rule[bot]")},
	{"a rejection that a re-run has dropped from the list", push, waited(Waits{LastRejection: planned.Add(time.Second)}),
		superseded(replan, "rejection of this plan", "none", "a job was rejected at 2026-03-01T12:00:01Z", "A rejected plan stays rejected")},
	{"a job that was rejected before the plan was made", push, waited(Waits{LastRejection: planned}), applies},
	{"an earlier plan's rejection, still listed", push, rejections(earlier, no), applies},
	{"an earlier plan's rejection, no longer listed", push, rejections(earlier), applies},
	{"an earlier plan's rejection, by a renamed user", push, rejections(earlier, entry("rejected", record.User{ID: 3, Login: "renamed", Type: "User"}, "no")), applies},
	{"the same rejection again", push, rejections(earlier, no, no), void("second")},
	{"a rejection in other words", push, rejections(earlier, entry("rejected", second, "still no")), void("second")},
	{"a rejection by another user", push, rejections(earlier, entry("rejected", author, "no")), void("author")},
	{"an earlier approval excuses no rejection", push, rejections([]record.ApprovalEntry{approves(second, "no")}, no), void("second")},
	{"nor does another environment's rejection", push, func(e *Evidence) {
		rejections([]record.ApprovalEntry{no}, no)(e)
		e.Manifest.Snapshot.Entries[0].EnvironmentID = 8
	}, void("second")},
	{"a superseded approval", local, func(e *Evidence) { e.Authority.File.Status = "SUPERSEDED_BY_C" },
		superseded(replan, "status of the approval", "ACTIVE", "SUPERSEDED_BY_C", "Plan the authorized revision")},
	{"an approval whose plan is pending", local, func(e *Evidence) { e.Authority.File.Status = record.ActivePendingPlan },
		superseded(replan, "status of the approval", "ACTIVE", "ACTIVE_PENDING_PLAN", "Plan the authorized revision")},
}

func TestHead(t *testing.T)      { runCases(t, headCases) }
func TestRejection(t *testing.T) { runCases(t, rejectionCases) }
