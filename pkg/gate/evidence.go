package gate

import (
	"time"

	"github.com/tfseal/tfseal/pkg/record"
)

// Fact is a value that was observed, or why it could not be. The zero Fact
// matches nothing.
type Fact struct {
	Value string
	Err   error
}

// Evidence is what Admit decides on. Its zero value is refused, and the zero
// value of each option is the strict one.
type Evidence struct {
	Now time.Time
	// Seal names the plan, and Set the plans that the approval covers. Neither
	// may come from the bundle or from a comment that anyone can edit.
	Seal string
	Set  record.Set
	// SetErr says why the set that the approval covers could not be had.
	SetErr error
	// Manifest is nil where the bundle gave none.
	Manifest *record.Manifest

	Use       Use
	Bundle    Bundle
	Authority Authority
	Standing  Standing
	Here      Here
	// Planner is the run that made the plan, where that is not this job's.
	Planner *Run
	Ledger  Ledger
	// Earlier holds the plans that Set.After names.
	Earlier []Earlier
	// Prerequisites holds the plans of the same set that must be applied before this one.
	Prerequisites []Earlier

	// MaxAge shortens the life that the manifest gives the plan.
	MaxAge                  time.Duration
	AllowDifferentDirectory bool
}

// UseState says how far an earlier apply of a seal got.
type UseState string

// The states of a seal. The empty one means that nobody knows.
const (
	Unused   UseState = "unused"
	Started  UseState = "started"
	Applied  UseState = "applied"
	Rejected UseState = "rejected"
)

// Use is what the record of applies says about one seal.
type Use struct {
	State UseState
	// Where points at the apply that used it, or names who rejected it.
	Where string
	Err   error
}

// Earlier is a plan that must have been applied before this one.
type Earlier struct {
	Seal string
	Root record.Root
	Use  Use
}

// Ledger is what the ledger says about a plan. It can hold a plan back, and
// never approves one.
type Ledger struct {
	// Err says why a ledger that the job has access to could not be read.
	Err error
	// Superseded says why the plan's run no longer has its root, if so.
	Superseded string
	// Upstream describes each root in the manifest's Snapshot.Upstream, in order.
	Upstream []Outputs
}

// Outputs describes the outputs of an upstream root as they are now.
type Outputs struct {
	Mark Fact
	// Changing links to a run that is applying new ones.
	Changing string
}

// Bundle holds the digests of the bundle's bytes as they are now.
type Bundle struct {
	Manifest, Review, Payload, Plan Fact
}

// Here describes the job that wants to apply.
type Here struct {
	// Repository, RunID and Head are what the approval mode expects of the plan.
	Repository string
	RunID      int64
	Head       string
	// Event started this job's run.
	Event string
	// HeadRepositoryID is the repository that GitHub says the planned code came from.
	RepositoryID, HeadRepositoryID int64
	// Environment is the job's by the workflow author's word, and Claimed by
	// its signed OIDC token. Claimed is nil where the job has no token.
	Environment string
	Claimed     *Fact

	Checkout Fact
	Source   Fact
	// SourceChanges names the files that differ, where that is known.
	SourceChanges     []string
	Directory         Fact
	RelativeDirectory string
	Executable        Fact
	Platform          string
}

// Standing says whether the planned commit is still the one that people want.
type Standing struct {
	// Head is the live head, or locally the revision that the approval file names.
	Head Fact
	// Newer compares the planned head with the live one. Giving it lets an
	// older commit apply while newer ones leave its source scope alone.
	Newer *Comparison
	// Pull must be given for a pull request's plan.
	Pull *Pull
}

// Pull is a pull request as it is now.
type Pull struct {
	Open    bool
	BaseRef string
	// Base compares the planned base with that branch's live tip.
	Base Comparison
}

// Comparison says what changed in the source scope between two commits.
type Comparison struct {
	// Complete is set if one commit descends from the other and no file was left out.
	Complete bool
	Touched  []string
	Err      error
}

// Authority is the rules in force and the evidence of approval. Only the
// evidence for the rules' Mode is read.
type Authority struct {
	Rules
	// Err says why the rules or the evidence could not be read.
	Err error

	File    *record.Approval
	Reviews Reviews
	Command Command

	// Requesters, and those that the manifest names, may not approve.
	Requesters []record.User
}

// Reviews is an environment and the entries that this run has for it.
type Reviews struct {
	EnvironmentID     int64
	RequiresReviewers bool
	Entries           []record.ApprovalEntry
	// BypassOff is set if administrators cannot skip the reviewers. Otherwise
	// GitHub may list a bypass as an approval, and so a plain click counts only
	// from Cleared: required reviewers, and people who are not administrators.
	BypassOff bool
	Cleared   []record.User
	Waits     Waits
}

// Approvals counts the entries in which a person approved.
func (r Reviews) Approvals() int {
	n := 0
	for _, entry := range r.Entries {
		if entry.State == "approved" && entry.User.Type == "User" {
			n++
		}
	}
	return n
}

// Waits is what a run's deployments say of its waits at an environment, in all
// attempts. It shows what the entries may leave out, and can only refuse.
type Waits struct {
	// Releases counts the times that waiting jobs were let in. Of those, Repeats
	// were for earlier attempts of the job that was let in last.
	Releases, Repeats int
	// LastRejection is when a waiting job was last turned away, if ever.
	LastRejection time.Time
	// Unknown is set if there may have been other waits, and the job cannot read them.
	Unknown bool
}

// Command is a person naming the code in a comment or a manual run.
type Command struct {
	User     record.User
	CanWrite bool
	Text     string
	// PullRequest is where a comment gave it, and Edited is set if that comment no longer does.
	PullRequest int
	Edited      bool
}
