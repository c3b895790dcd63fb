package gate

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/tfseal/tfseal/pkg/record"
	"github.com/tfseal/tfseal/pkg/review"
)

const (
	code       = "c0dec0dec0dec0de"
	seal       = code + "111111111111111111111111111111111111111111111111"
	otherCode  = "0123456789abcdef"
	otherSeal  = otherCode + "222222222222222222222222222222222222222222222222"
	planDigest = "9999999999999999999999999999999999999999999999999999999999999999"
	production = 7
)

var (
	planned  = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	errDown  = errors.New("it is down")
	author   = record.User{ID: 1, Login: "author", Type: "User"}
	reviewer = record.User{ID: 2, Login: "reviewer", Type: "User"}
	second   = record.User{ID: 3, Login: "second", Type: "User"}
	robot    = record.User{ID: 4, Login: "rule[bot]", Type: "Bot"}
)

func is(value string) Fact { return Fact{Value: value} }

func entry(state string, user record.User, comment string) record.ApprovalEntry {
	return record.ApprovalEntry{State: state, User: user, Comment: comment, EnvironmentID: production, Environment: "production"}
}

func approves(user record.User, comment string) record.ApprovalEntry {
	return entry("approved", user, comment)
}

func (e *Evidence) reviewed(entries ...record.ApprovalEntry) { e.Authority.Reviews.Entries = entries }

// snapshot gives the manifest the entries that were there before it was sealed.
func (e *Evidence) snapshot(entries ...record.ApprovalEntry) { e.Manifest.Snapshot.Entries = entries }

// push is evidence that passes: a pushed commit whose plan got a plain click.
func push() Evidence {
	return Evidence{
		Now:  planned.Add(time.Hour),
		Seal: seal,
		Set:  record.NewSet([]string{seal}, false),
		Manifest: &record.Manifest{
			Origin:   record.Origin{Repository: "org/infra", RunID: 100, Event: "push", Ref: "main", CreatedAt: planned, ExpiresAt: planned.AddDate(0, 0, 7)},
			Root:     record.Root{Name: "app", Environment: "production"},
			Terms:    record.Terms{Approval: record.ByEnvironment},
			Source:   record.Source{HeadSHA: "HEAD", CheckoutSHA: "CHECKOUT", Digest: "source", ModulesDigest: "modules"},
			Contents: record.Contents{PlanDigest: planDigest, PayloadDigest: "payload", ReviewDigest: "review", Verdict: review.Safe},
			Context: record.Context{
				Version: "1.9.0", ExecutableDigest: "executable", Platform: "linux/amd64",
				Directory: "/repo/app", RelativeDirectory: "app", Workspace: "default", Backend: "s3 state",
			},
			Snapshot: record.Snapshot{Read: true},
		},
		Use:    Use{State: Unused},
		Bundle: Bundle{Manifest: is(seal), Review: is("review"), Payload: is("payload"), Plan: is(planDigest)},
		Authority: Authority{
			Rules:      Rules{Mode: record.ByEnvironment},
			Reviews:    Reviews{EnvironmentID: production, RequiresReviewers: true, BypassOff: true, Entries: []record.ApprovalEntry{approves(reviewer, "")}},
			Requesters: []record.User{author},
		},
		Standing: Standing{Head: is("HEAD")},
		Here: Here{
			Repository: "org/infra", RunID: 100, Head: "HEAD", Event: "push", Environment: "production",
			Checkout: is("CHECKOUT"), Source: is("source"), Directory: is("/repo/app"), RelativeDirectory: "app",
			Executable: is("executable"), Platform: "linux/amd64",
		},
	}
}

func pull() Evidence {
	e := push()
	e.Manifest.Origin.Event, e.Here.Event, e.Manifest.Source.BaseSHA = "pull_request", "pull_request", "BASE"
	e.Standing.Pull = &Pull{Open: true, BaseRef: "main", Base: Comparison{Complete: true}}
	return e
}

func inMode(mode record.Mode) Evidence {
	e := push()
	e.Manifest.Terms.Approval, e.Authority.Mode, e.Authority.Reviews = mode, mode, Reviews{}
	return e
}

func nobody() Evidence { return inMode(record.ByNobody) }

func command() Evidence {
	e := inMode(record.ByCommand)
	e.Here.Event = "issue_comment"
	e.Authority.Command = Command{User: reviewer, CanWrite: true, Text: "tfseal apply " + code}
	return e
}

func local() Evidence {
	e := inMode(record.ByFile)
	e.Manifest.Origin = record.Origin{Event: "local", CreatedAt: planned, ExpiresAt: planned.AddDate(0, 0, 7)}
	e.Authority = Authority{Rules: Rules{Mode: record.ByFile}, File: record.NewApproval(e.Manifest, seal, "reviewer", "")}
	e.Here.Repository, e.Here.RunID, e.Here.Head, e.Here.Event, e.Here.Environment = "", 0, "", "", ""
	return e
}

// failure is a failed check: its name, both values, and a part of its next step.
type failure struct{ name, expected, actual, next string }

// outcome is what the gate must say. The zero outcome is no valid one.
type outcome struct {
	exit     int
	reason   record.Reason
	decision record.Decision
	failures []failure
}

var applies = outcome{decision: record.DecisionApply}

func refused(exit int, reason record.Reason, decision record.Decision, failures ...failure) outcome {
	return outcome{exit, reason, decision, failures}
}

// and adds a failure that does not change the exit code or the decision.
func (o outcome) and(f failure) outcome {
	o.failures = append(o.failures[:len(o.failures):len(o.failures)], f)
	return o
}

// admitCase is evidence that passes, one change to it, and the outcome.
type admitCase struct {
	name   string
	base   func() Evidence
	change func(*Evidence)
	want   outcome
}

func (c admitCase) checks() record.Checks {
	e := c.base()
	c.change(&e)
	return Admit(e)
}

func runCases(t *testing.T, cases []admitCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { expect(t, c.checks(), c.want) })
	}
}

func expect(t *testing.T, checks record.Checks, want outcome) {
	t.Helper()
	decision, reason := checks.Decide()
	if decision != want.decision || reason != want.reason || reason.ExitCode() != want.exit {
		t.Errorf("got %d %q %q, want %d %q %q", reason.ExitCode(), reason, decision, want.exit, want.reason, want.decision)
	}
	failed := checks.Failed()
	if len(failed) != len(want.failures) {
		t.Fatalf("the failures are\n%+v\nwant\n%+v", failed, want.failures)
	}
	for i, f := range want.failures {
		got := failed[i]
		if got.Name != f.name || got.Expected != f.expected || got.Actual != f.actual || f.next == "" || !strings.Contains(got.Next, f.next) {
			t.Errorf("failure %d is\n%+v\nwant\n%+v", i, got, f)
		}
	}
}
