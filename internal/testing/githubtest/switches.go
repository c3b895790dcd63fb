package githubtest

// Switches chooses among the things that GitHub may do where it has promised
// nothing. The zero value is the likeliest reading.
type Switches struct {
	ApprovalsOldestFirst        bool
	ApprovalsPaged              bool // the list obeys page sizes, and sends a Link header
	WholeRerunClearsApprovals   bool
	PartialRerunClearsApprovals bool
	RerunNeedsNoApproval        bool // an environment that was released stays so
	Bypass                      BypassEntry
	HideAppReviews              bool // a custom protection rule's answers are not listed
	SelfReviewByTriggeringActor bool // on a re-run, the rule blocks who re-ran and not who started
	HideTeamReviewers           bool // teams are listed without detail
	OmitAdminBypass             bool // environments lack can_admins_bypass

	RunHeadIsMergeCommit bool // a pull request's run has GITHUB_SHA as its head_sha
	RunPathHasRef        bool // a run's path ends in @ref
	CommitPullLag        int  // how many requests after a merge do not yet link the commit to it

	PartialRerunHidesArtifacts bool
	RerunMayRepeatNames        bool // a later attempt's upload under a taken name gets no 409
	UnfinishedUploadFreesName  bool // a name is taken only once its upload is finalized
	CamelCase                  bool // the artifact service answers as act does
	NoHashCheck                bool
	RejectVersion4             bool

	PublicReadsAreFree bool // reading a public repository needs no permission
	ForksGetOIDC       bool
	ShortComments      bool // the limit is 65,536 characters, not 262,144 bytes

	PageSize int // the most entries on any page; 100 if zero
}

// BypassEntry is what an administrator's bypass adds to the approvals.
type BypassEntry int

// The entries that a bypass may leave.
const (
	BypassNothing BypassEntry = iota
	BypassSkipped
	BypassApproved
)

// SwitchesFrom makes Switches of a random number, and the zero value of 0. It
// leaves RejectVersion4 off, since nothing can be uploaded with it.
func SwitchesFrom(bits uint64) Switches {
	var s Switches
	for _, on := range []*bool{
		&s.ApprovalsOldestFirst, &s.ApprovalsPaged, &s.WholeRerunClearsApprovals, &s.PartialRerunClearsApprovals,
		&s.RerunNeedsNoApproval, &s.HideAppReviews, &s.SelfReviewByTriggeringActor, &s.HideTeamReviewers, &s.OmitAdminBypass,
		&s.RunHeadIsMergeCommit, &s.RunPathHasRef, &s.PartialRerunHidesArtifacts, &s.RerunMayRepeatNames,
		&s.UnfinishedUploadFreesName, &s.CamelCase, &s.NoHashCheck, &s.PublicReadsAreFree,
		&s.ForksGetOIDC, &s.ShortComments,
	} {
		*on, bits = bits&1 == 1, bits>>1
	}
	s.Bypass, s.CommitPullLag, s.PageSize = BypassEntry(bits%3), int(bits/3%2), int(bits/6%2)*smallPage
	return s
}
