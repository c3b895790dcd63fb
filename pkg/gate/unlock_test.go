package gate

import (
	"testing"
	"time"

	"github.com/tfseal/tfseal/pkg/record"
)

var unlockRequest = record.UnlockRequest{Root: record.Root{Name: "app", Environment: "production"}, LockID: "ID", Requester: author}

func unlockIn(mode record.Mode, change func(*Unlock)) func() record.Checks {
	return func() record.Checks {
		u := Unlock{
			Request: unlockRequest, Here: Here{Event: "workflow_dispatch", Environment: "production"},
			Ref: "refs/heads/main", DefaultRef: "refs/heads/main",
			Authority: Authority{
				Rules:   Rules{Mode: mode},
				Reviews: Reviews{EnvironmentID: production, RequiresReviewers: true, BypassOff: true, Entries: []record.ApprovalEntry{approves(reviewer, "")}},
				Command: Command{User: author, CanWrite: true},
			},
		}
		change(&u)
		return MayUnlock(u)
	}
}

func lockHeld(lock record.Lock, jobs ...RunningJob) func() record.Checks {
	return given(Abandoned("ID", Holders{Lock: &lock, Jobs: jobs}))
}

const mayHold = "running jobs that may hold the lock"

var (
	stuck    = record.Lock{ID: "ID", Since: planned}
	laterJob = RunningJob{"later", planned.Add(time.Minute)}
)

// unlockCases are the refusals that only an unlock has.
var unlockCases = []stageCase{
	{"a push", unlockIn(record.ByEnvironment, func(u *Unlock) { u.Here.Event = "push" }),
		refused(45, "revision", hold, failure{"event of the unlock", "workflow_dispatch", "push", "by hand"})},
	{"another branch", unlockIn(record.ByEnvironment, func(u *Unlock) { u.Ref = "refs/heads/topic" }),
		refused(45, "revision", hold, failure{"branch of the unlock", "refs/heads/main", "refs/heads/topic", "default branch"})},

	{"an abandoned lock", lockHeld(stuck, laterJob), applies},
	{"no lock", given(Abandoned("ID", Holders{})), refused(1, "locked", hold, failure{"lock id", "ID", "the state is not locked", "Nothing was released"})},
	{"another lock", lockHeld(record.Lock{ID: "OTHER", Since: planned}), refused(1, "locked", hold, failure{"lock id", "ID", "OTHER", "Nothing was released"})},
	{"a lock with no id", lockHeld(record.Lock{}),
		refused(1, "locked", hold, failure{"lock id", "ID", "a lock whose id the backend does not tell", "Nothing was released"})},
	{"a live holder", lockHeld(stuck, laterJob, RunningJob{"older", planned.Add(59 * time.Second)}),
		refused(1, "locked", hold, failure{mayHold, "none", "some (older)", "Wait for it"})},
	{"a lock with no time", lockHeld(record.Lock{ID: "ID"}, laterJob), refused(1, "locked", hold, failure{mayHold, "none", "some (later)", "Wait for it"})},
	{"unknown jobs", given(Abandoned("ID", Holders{Lock: &stuck, Err: errDown})), refused(1, "locked", hold, failure{mayHold, "none", down, "again"})},
}

func TestUnlock(t *testing.T) {
	asIs := func(*Unlock) {}
	notApproved := func(found, next string) outcome {
		return refused(43, "approval", hold, failure{"approval", "a valid approval of this plan", found, next})
	}
	approvalCases := []stageCase{
		{"a reviewer's click", unlockIn(record.ByEnvironment, asIs), applies},
		{"the requester's click", unlockIn(record.ByEnvironment, func(u *Unlock) { u.Authority.Reviews.Entries[0].User = author }),
			notApproved("author requested this change", record.Code(unlockRequest.Seal()))},
		{"the code where it is required", unlockIn(record.ByEnvironment, func(u *Unlock) {
			u.Authority.RequireCode, u.Authority.Reviews.Entries[0].Comment = true, record.Code(unlockRequest.Seal())
		}), applies},
		{"by command", unlockIn(record.ByCommand, asIs), applies},
		{"no approval mode", unlockIn(record.ByNobody, asIs), applies},
		{"no write access", unlockIn(record.ByNobody, func(u *Unlock) { u.Authority.Command.CanWrite = false }),
			notApproved("author has no write access", "must start the run")},
		{"not an approver", unlockIn(record.ByCommand, func(u *Unlock) { u.Authority.Approvers = []string{"reviewer"} }),
			notApproved("author is not among the approvers", "must start the run")},
		{"unknown rules", unlockIn("", func(u *Unlock) { u.Authority.Err = errDown }), notApproved(down, "again")},
	}
	for _, c := range append(approvalCases, unlockCases...) {
		t.Run(c.name, func(t *testing.T) { expect(t, c.checks(), c.want) })
	}
	for _, c := range unlockIn(record.ByCommand, asIs)() {
		if c.Next != "" {
			t.Errorf("a check that passed has a next step: %+v", c)
		}
	}
}
