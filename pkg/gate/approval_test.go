package gate

import (
	"strings"
	"testing"

	"github.com/tfseal/tfseal/pkg/record"
	"github.com/tfseal/tfseal/pkg/review"
)

const (
	valid    = "a valid approval of this plan"
	withCode = "must approve with the code " + code + " in the comment. Re-run the failed job"
	noPerson = "no person approved the environment in this run"
	required = "the approval by reviewer lacks the code, which is required"
	otherJob = "the approval by reviewer lacks the code, and may be meant for another job"
	unbound  = "the approval by reviewer lacks the code, and may be meant for an earlier plan"
)

func notApproved(actual, next string) outcome {
	return refused(43, "approval", hold, failure{"approval", valid, actual, next})
}

func entries(list ...record.ApprovalEntry) func(*Evidence) {
	return func(e *Evidence) { e.reviewed(list...) }
}

// says is the reviewer's approval with a comment.
func says(comment string) func(*Evidence) { return entries(approves(reviewer, comment)) }

// waited adds the run's waits, and more entries, to the reviewer's click.
func waited(w Waits, more ...record.ApprovalEntry) func(*Evidence) {
	return func(e *Evidence) {
		e.Authority.Reviews.Waits = w
		e.reviewed(append(more, approves(reviewer, ""))...)
	}
}

// strict is a plan that only its code can approve.
func strict() Evidence {
	e := push()
	e.Manifest.Terms.RequireCode = true
	return e
}

var modeCases = []admitCase{
	{"no mode stands in for another", nobody, func(e *Evidence) { e.Manifest.Terms.Approval = record.ByEnvironment },
		refused(43, "approval", hold, failure{"approval mode", "environment", "none", "the same approval input"})},
	{"a preview", push, func(e *Evidence) { e.Manifest.Terms.Approval = record.Preview },
		refused(43, "approval", hold, failure{"approval mode", "preview", "environment", "cannot be applied"})},
	{"a preview on both sides", push, func(e *Evidence) { e.Manifest.Terms.Approval, e.Authority.Mode = record.Preview, record.Preview },
		notApproved(`nothing approves a plan in mode "preview"`, "cannot be applied")},
	{"a local approval does not count on GitHub", push, func(e *Evidence) { e.reviewed(); e.Authority.File = local().Authority.File }, notApproved(noPerson, withCode)},
	{"nor does it count against", push, func(e *Evidence) { e.Authority.File = &record.Approval{} }, applies},
	{"a command does not count for an environment", push, func(e *Evidence) { e.reviewed(); e.Authority.Command = command().Authority.Command }, notApproved(noPerson, withCode)},
	{"another environment", push, func(e *Evidence) { e.Here.Environment = "staging" },
		refused(43, "approval", hold, failure{"environment", "production", "staging", "the plan's environment"})},
	{"another environment, with no approval needed", nobody, func(e *Evidence) { e.Here.Environment = "staging" },
		refused(43, "approval", hold, failure{"environment", "production", "staging", "the plan's environment"})},
	{"names ignore case", push, func(e *Evidence) {
		e.Manifest.Root.Environment, e.Here.Environment, e.Here.Claimed = "Production", "PRODUCTION", &Fact{Value: "proDUCTION"}
	}, applies},
	{"a token for another environment", push, func(e *Evidence) { e.Here.Claimed = &Fact{Value: "staging"} },
		refused(43, "approval", hold, failure{"environment in the job's OIDC token", "production", "staging", "the plan's environment"})},
	{"a token for no environment", push, func(e *Evidence) { e.Here.Claimed = &Fact{} },
		refused(43, "approval", hold, failure{"environment in the job's OIDC token", "production", notFound, "the plan's environment"})},
	{"a token that does not verify", push, func(e *Evidence) { e.Here.Claimed = &Fact{"production", errDown} },
		refused(43, "approval", hold, failure{"environment in the job's OIDC token", "production", down, fix})},
	{"rules unreadable, with no approval needed", nobody, func(e *Evidence) {
		e.Authority.Err, e.Authority.Policy.Production = errDown, true
	}, notApproved(down, fix)},
	{"approvals unreadable", push, func(e *Evidence) {
		e.Authority.Err = errDown
		e.reviewed(entry("rejected", second, ""), approves(reviewer, code))
	}, notApproved(down, fix)},
}

var whoCases = []admitCase{
	{"an administrator's click, where bypass is on", push, func(e *Evidence) { e.Authority.Reviews.BypassOff = false },
		notApproved("reviewer may have bypassed the required reviewers as an administrator, and gave no code", withCode)},
	{"one click, and one wait", push, waited(Waits{Releases: 1}), applies},
	{"one click, and two waits", push, waited(Waits{Releases: 2}), notApproved(otherJob, withCode)},
	{"one click, and a re-run of the same job", push, waited(Waits{Releases: 2, Repeats: 1}), applies},
	{"one click, another job and a re-run", push, waited(Waits{Releases: 3, Repeats: 1}), notApproved(otherJob, withCode)},
	{"one click, and waits that cannot be read", push, waited(Waits{Unknown: true}),
		notApproved("the approval by reviewer lacks the code, and without the permission deployments: read it cannot be matched to this job", withCode)},
	{"a click for each wait", push, waited(Waits{Releases: 2}, approves(second, "")), applies},
	{"a protection rule's answer ends no wait", push, waited(Waits{Releases: 2}, approves(robot, "")), notApproved(otherJob, withCode)},
	{"nor does a remark", push, waited(Waits{Releases: 2}, entry("pending", second, "")),
		notApproved(otherJob+`; the entry by second is "pending"`, withCode)},
	{"the code, and two waits", push, func(e *Evidence) { e.Authority.Reviews.Waits.Releases = 2; says(code)(e) }, applies},
	{"an administrator's code, where bypass is on", push, func(e *Evidence) { e.Authority.Reviews.BypassOff = false; says(code)(e) }, applies},
	{"a required reviewer's click, where bypass is on", push, func(e *Evidence) {
		e.Authority.Reviews.BypassOff, e.Authority.Reviews.Cleared = false, []record.User{reviewer}
	}, applies},
	{"no required reviewers", push, func(e *Evidence) { e.Authority.Reviews.RequiresReviewers = false; says(code)(e) },
		notApproved("the environment production has no required reviewers", "add required reviewers")},
	{"no entry, as after a bypass", push, entries(), notApproved(noPerson, withCode)},
	{"skipped", push, entries(entry("skipped", reviewer, code)), notApproved(`the entry by reviewer is "skipped"`, withCode)},
	{"pending", push, entries(entry("pending", reviewer, code)), notApproved(`the entry by reviewer is "pending"`, withCode)},
	{"the state is exact", push, entries(entry("Approved", reviewer, code)), notApproved(`the entry by reviewer is "Approved"`, withCode)},
	{"another environment's id", push, func(e *Evidence) { e.Authority.Reviews.Entries[0].EnvironmentID = 8 }, notApproved(noPerson, withCode)},
	{"another environment's name", push, func(e *Evidence) { e.Authority.Reviews.Entries[0].Environment = "staging" }, notApproved(noPerson, withCode)},
	{"no id on either side", push, func(e *Evidence) {
		e.Authority.Reviews.Entries[0].EnvironmentID, e.Authority.Reviews.EnvironmentID = 0, 0
	}, notApproved(noPerson, withCode)},
	{"a bot", push, entries(approves(robot, code)), notApproved(noPerson, withCode)},
	{"a user with no id", push, entries(approves(record.User{Login: "ghost", Type: "User"}, code)), notApproved(`"ghost" is not a person`, withCode)},
	{"the requester", push, entries(approves(author, code)), notApproved("author requested this change", withCode)},
	{"the requester, twice", push, entries(approves(author, ""), approves(author, code)), notApproved("author requested this change", withCode)},
	{"the requester, renamed", push, entries(approves(record.User{ID: 1, Login: "renamed", Type: "User"}, "")), notApproved("renamed requested this change", withCode)},
	{"a requester known by login", push, func(e *Evidence) { e.Authority.Requesters = []record.User{author, {Login: "REVIEWER"}} },
		notApproved("reviewer requested this change", withCode)},
	{"a requester known by id", push, func(e *Evidence) { e.Authority.Requesters = []record.User{{ID: 2}} }, notApproved("reviewer requested this change", withCode)},
	{"a requester whom only the manifest names", push, func(e *Evidence) { e.Manifest.Origin.Requesters = []record.User{reviewer} },
		notApproved("reviewer requested this change", withCode)},
	{"no known requester", push, func(e *Evidence) { e.Authority.Requesters = nil }, notApproved("nobody knows who requested the change", withCode)},
	{"a nameless requester", push, func(e *Evidence) { e.Authority.Requesters = []record.User{author, {}} }, notApproved("nobody knows who requested the change", withCode)},
	{"self-approval, allowed", push, func(e *Evidence) { e.reviewed(approves(author, "")); e.Authority.UnsafeAllowSelfApproval = true }, applies},
	{"a listed approver", push, func(e *Evidence) { e.Authority.Approvers = []string{"second", "Reviewer"} }, applies},
	{"an unlisted approver, even with self-approval", push, func(e *Evidence) {
		e.Authority.Approvers, e.Authority.UnsafeAllowSelfApproval = []string{"second"}, true
	}, notApproved("reviewer is not among the approvers", withCode)},
}

var bindingCases = []admitCase{
	{"a click with a remark", push, says("Looks right, see 3f786850e387550fdab836ed7e6dc881de23001b and misunderstanding"), applies},
	{"a click that quotes the plan digest", push, says(planDigest), applies},
	{"two clicks, as after a retry", push, entries(approves(reviewer, ""), approves(second, "")), applies},
	{"a click beside a bot's answers", push, entries(entry("pending", robot, otherCode), approves(reviewer, "")), applies},
	{"a click beside another environment's entry", push, entries(approves(reviewer, ""), record.ApprovalEntry{State: "rejected", User: second, EnvironmentID: 8, Environment: "staging"}), applies},
	{"a click beside the requester's", push, entries(approves(author, ""), approves(reviewer, "")), notApproved("author requested this change", withCode)},
	{"a click beside a bypass", push, entries(approves(reviewer, ""), entry("skipped", second, "")), notApproved(`the entry by second is "skipped"`, withCode)},
	{"a click beside an unknown kind of account", push, entries(approves(reviewer, ""), approves(record.User{ID: 9, Login: "odd"}, "")), notApproved(`"odd" is not a person`, withCode)},
	{"a click beside another code", push, entries(approves(reviewer, ""), approves(second, otherCode)), notApproved("second named another code", withCode)},
	{"another code", push, says(otherCode), notApproved("reviewer named another code", withCode)},
	{"another seal", push, says(otherSeal), notApproved("reviewer named another code", withCode)},
	{"a click from before the plan", push, func(e *Evidence) { e.snapshot(approves(reviewer, "")) }, notApproved(unbound, withCode)},
	{"a new click, with an old one in the snapshot", push, func(e *Evidence) {
		e.snapshot(approves(reviewer, ""))
		e.reviewed(approves(reviewer, ""), approves(reviewer, ""))
	}, notApproved(unbound, withCode)},
	{"a click with the snapshot unread", push, func(e *Evidence) { e.Manifest.Snapshot.Read = false }, notApproved(unbound, withCode)},
	{"the code outweighs every doubt", push, func(e *Evidence) {
		e.Manifest.Snapshot.Read = false
		e.reviewed(approves(author, ""), approves(second, otherCode), approves(reviewer, code))
	}, applies},
	{"require-code at plan", strict, says(""), notApproved(required, withCode)},
	{"require-code at apply", push, func(e *Evidence) { e.Authority.RequireCode = true }, notApproved(required, withCode)},
	{"the code as people paste it", strict, says("OK: `" + strings.ToUpper(code) + "`.\r\n"), applies},
	{"the whole seal", strict, says(seal), applies},
	{"the codes of two environments", strict, says(otherCode + "," + code), applies},
	{"a digit too few", strict, says(code[:15]), notApproved(required, withCode)},
	{"a digit too many", strict, says(code + "1"), notApproved(required, withCode)},
	{"the code inside a word", strict, says("x" + code), notApproved(required, withCode)},
	{"a malformed seal has no code", strict, func(e *Evidence) {
		e.Seal, e.Bundle.Manifest, e.Set = "x", is("x"), record.NewSet([]string{"x"}, false)
		says(otherCode)(e)
	}, notApproved("reviewer named another code", "must approve with the code")},
}

var commandCases = []admitCase{
	{"no write access", command, func(e *Evidence) { e.Authority.Command.CanWrite = false }, notApproved("reviewer has no write access", "comment: tfseal apply "+code)},
	{"the requester", command, func(e *Evidence) { e.Authority.Command.User = author }, notApproved("author requested this change", "comment: tfseal apply "+code)},
	{"a bot", command, func(e *Evidence) { e.Authority.Command.User = robot }, notApproved(`"rule[bot]" is not a person`, "comment: tfseal apply "+code)},
	{"unlisted", command, func(e *Evidence) { e.Authority.Approvers = []string{"second"} }, notApproved("reviewer is not among the approvers", "comment: tfseal apply "+code)},
	{"edited", command, func(e *Evidence) { e.Authority.Command.Edited = true },
		notApproved("the comment with the command was edited, and no longer gives it", "comment: tfseal apply "+code)},
	{"in a manual run", command, func(e *Evidence) { e.Manifest.Origin.PullRequest = 4 }, applies},
	{"on the plan's pull request", command, func(e *Evidence) { e.Manifest.Origin.PullRequest, e.Authority.Command.PullRequest = 4, 4 }, applies},
	{"on another pull request", command, func(e *Evidence) { e.Manifest.Origin.PullRequest, e.Authority.Command.PullRequest = 4, 5 },
		notApproved("the command is on pull request 5, and the plan is not that one's", "comment: tfseal apply "+code)},
	{"no code", command, func(e *Evidence) { e.Authority.Command.Text = "tfseal apply" }, notApproved("reviewer did not name this plan's code", "comment: tfseal apply "+code)},
	{"another code", command, func(e *Evidence) { e.Authority.Command.Text = "tfseal apply " + otherCode },
		notApproved("reviewer did not name this plan's code", "comment: tfseal apply "+code)},
}

var fileCases = []admitCase{
	{"no record", local, func(e *Evidence) { e.Authority.File = nil }, notApproved("there is no approval record", "run tfseal approve")},
	{"on hold", local, func(e *Evidence) { e.Authority.File.Decision = record.Hold }, notApproved(`the reviewer decided "HOLD"`, "run tfseal approve")},
	{"the decision is exact", local, func(e *Evidence) { e.Authority.File.Decision = "apply" }, notApproved(`the reviewer decided "apply"`, "run tfseal approve")},
	{"a new plan is required", local, func(e *Evidence) { e.Authority.File.Decision = record.ReplanRequired },
		refused(43, "approval", replan, failure{"approval", valid, `the reviewer decided "REPLAN_REQUIRED"`, "Plan the authorized revision"})},
}

func verdict(v review.Verdict, also ...func(*Evidence)) func(*Evidence) {
	return func(e *Evidence) {
		e.Manifest.Contents.Verdict, e.Set.NeedsCode = v, v == review.DoNotApply
		for _, change := range also {
			change(e)
		}
	}
}

func unconfirmedVerdict(v, next string) outcome {
	return refused(53, "verdict", hold, failure{"verdict", "an approval that holds " + code, v + ", and no approval holds the code", next})
}

var verdictCases = []admitCase{
	{"care needs no code", push, verdict(review.Care), applies},
	{"do-not-apply with a click", push, verdict(review.DoNotApply), unconfirmedVerdict("do-not-apply", "the code "+code+" in the comment. Re-run the failed job")},
	{"an unknown verdict is the worst", push, verdict("new"), unconfirmedVerdict("new", "Read the findings")},
	{"the code, after a click", push, verdict(review.DoNotApply, entries(approves(reviewer, ""), approves(second, code))), applies},
	{"the code from the requester", push, verdict(review.DoNotApply, entries(approves(reviewer, ""), approves(author, code))),
		notApproved("author requested this change", withCode).and(unconfirmedVerdict("do-not-apply", "Read the findings").failures[0])},
	{"by command", command, verdict(review.DoNotApply), applies},
	{"by nobody", nobody, verdict(review.DoNotApply), unconfirmedVerdict("do-not-apply", "nobody can confirm")},
	{"locally", local, verdict(review.DoNotApply), unconfirmedVerdict("do-not-apply", "Run tfseal approve again")},
	{"locally, with the code", local, verdict(review.DoNotApply, func(e *Evidence) { e.Authority.File.Comment = code }), applies},
}

func TestMode(t *testing.T)    { runCases(t, modeCases) }
func TestWho(t *testing.T)     { runCases(t, whoCases) }
func TestBinding(t *testing.T) { runCases(t, bindingCases) }
func TestCommand(t *testing.T) { runCases(t, commandCases) }
func TestFile(t *testing.T)    { runCases(t, fileCases) }
func TestVerdict(t *testing.T) { runCases(t, verdictCases) }

func TestOneCodeCoversASet(t *testing.T) {
	set := func() Evidence {
		e := push()
		e.Set = record.NewSet([]string{seal, otherSeal}, true)
		return e
	}
	setCode := record.Code(set().Set.Seal())
	runCases(t, []admitCase{
		{"the set's code", set, says(setCode), applies},
		{"one plan's code", set, says(code), notApproved("reviewer named another code", setCode)},
		{"a click, where another plan needs the code", set, says(""), notApproved(required, setCode)},
		{"a click, where none does", set, func(e *Evidence) { e.Set.NeedsCode = false }, applies},
	})
}

func TestApproverPrefersTheEntryWithTheCode(t *testing.T) {
	click, coded := approves(reviewer, ""), approves(second, code)
	for _, list := range [][]record.ApprovalEntry{{click, coded}, {coded, click}} {
		e := push()
		e.reviewed(list...)
		if got := Approver(e); got == nil || *got != coded {
			t.Errorf("the approver of %v is %v", list, got)
		}
	}
}

func TestNoApproverWithoutEvidence(t *testing.T) {
	e, unread := push(), push()
	e.Manifest, unread.Authority.Err = nil, errDown
	for _, e := range []Evidence{e, unread, nobody(), {}} {
		if got := Approver(e); got != nil {
			t.Errorf("the approver is %v", got)
		}
	}
}
