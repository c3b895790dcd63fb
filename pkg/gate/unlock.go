package gate

import (
	"cmp"
	"slices"
	"time"

	"github.com/tfseal/tfseal/pkg/record"
)

var (
	notManual  = rule{record.ReasonRevision, hold, "Start the unlock workflow by hand, on the default branch."}
	otherLock  = rule{record.ReasonLocked, hold, "Nothing was released. Plan the root again, and if that fails, use the lock id in its message."}
	liveHolder = rule{record.ReasonLocked, hold, "That job started before the lock was taken, and may hold it. Wait for it or cancel it, then run the unlock again."}
)

// Unlock is the evidence for MayUnlock.
type Unlock struct {
	Request record.UnlockRequest
	// Here needs only the event and the environment.
	Here Here
	// Ref is the run's, and DefaultRef the default branch's.
	Ref, DefaultRef string
	// Authority has, unless an environment approves, the requester as its Command.
	Authority Authority
}

// UnlockOrigin checks that a person asked for the unlock, and that init will run reviewed code.
func UnlockOrigin(u Unlock) record.Checks {
	return record.Checks{
		notManual.same("event of the unlock", "workflow_dispatch", Fact{Value: u.Here.Event}),
		notManual.same("branch of the unlock", u.DefaultRef, Fact{Value: u.Ref}),
	}
}

// MayUnlock makes the checks that come before any Terraform process starts. An
// environment approves an unlock as it would a plan. In the other modes there
// is no change for a second person to review, and starting the run is the approval.
func MayUnlock(u Unlock) record.Checks {
	seal, a := u.Request.Seal(), u.Authority
	if a.Mode != record.ByEnvironment {
		a.Mode, a.UnsafeAllowSelfApproval, a.Command.Text = record.ByCommand, true, seal
	}
	checks := approved(Evidence{
		Set:       record.NewSet([]string{seal}, false),
		Here:      u.Here,
		Authority: a,
		Manifest: &record.Manifest{
			Root:     u.Request.Root,
			Origin:   record.Origin{Requesters: []record.User{u.Request.Requester}},
			Terms:    record.Terms{Approval: a.Mode},
			Snapshot: record.Snapshot{Read: true},
		},
	})
	last := &checks[len(checks)-1]
	if a.Mode == record.ByCommand && a.Err == nil && !last.Passed {
		last.Next = "A person with write access, who is among the approvers if there are any, must start the run."
	}
	return slices.Concat(UnlockOrigin(u), checks)
}

// RunningJob is a job of another run that is on a runner now.
type RunningJob struct {
	URL     string
	Started time.Time
}

// Holders is who could hold a state's lock.
type Holders struct {
	// Lock is nil if the state is free.
	Lock *record.Lock
	// Jobs must have been listed after Lock was read, unless Err says why not.
	Jobs []RunningJob
	Err  error
}

// lockClockSkew is how far behind GitHub's clock a runner's may be.
const lockClockSkew = time.Minute

// Abandoned checks that the lock is the one that was named, and that its holder
// is gone. A lock does not name its job, so any job that is older than it counts.
func Abandoned(id string, h Holders) record.Checks {
	const name, want = "running jobs that may hold the lock", "none"
	if h.Lock == nil {
		return record.Checks{otherLock.fail("lock id", id, "the state is not locked")}
	}
	named := otherLock.same("lock id", id, Fact{Value: cmp.Or(h.Lock.ID, "a lock whose id the backend does not tell")})
	if h.Err != nil {
		return record.Checks{named, liveHolder.unknown(name, want, h.Err)}
	}
	var older []string
	for _, job := range h.Jobs {
		if h.Lock.Since.IsZero() || job.Started.Before(h.Lock.Since.Add(lockClockSkew)) {
			older = append(older, job.URL)
		}
	}
	if len(older) > 0 {
		return record.Checks{named, withChanges(liveHolder.fail(name, want, "some"), older)}
	}
	return record.Checks{named, liveHolder.pass(name, want, "none")}
}
