package gate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/pkg/record"
)

// Approver returns the entry that approves the plan, or nil if there is none.
// An entry that holds the code comes before a plain click.
func Approver(e Evidence) *record.ApprovalEntry {
	if e.Manifest == nil || e.Authority.Err != nil {
		return nil
	}
	entry, _ := findApproval(e)
	return entry
}

const validApproval = "a valid approval of this plan"

func approved(e Evidence) record.Checks {
	m, a := e.Manifest, e.Authority
	if a.Err != nil {
		return record.Checks{unapproved.unknown("approval", validApproval, a.Err)}
	}
	checks := record.Checks{otherMode.same("approval mode", string(m.Terms.Approval), Fact{Value: string(a.Mode)})}
	if a.Mode != record.ByFile {
		planned := strings.ToLower(m.Root.Environment)
		checks = append(checks, otherEnvironment.same("environment", planned, Fact{Value: strings.ToLower(e.Here.Environment)}))
		if claimed := e.Here.Claimed; claimed != nil {
			checks = append(checks, otherEnvironment.same("environment in the job's OIDC token", planned, Fact{strings.ToLower(claimed.Value), claimed.Err}))
		}
	}
	const name, want = "approval", validApproval
	if a.Mode == record.ByNobody {
		return append(checks, unapproved.pass(name, "none needed", "nobody approved"))
	}
	entry, fault := findApproval(e)
	if entry == nil {
		return append(checks, fault.rule.fail(name, want, fault.found))
	}
	return append(checks, unapproved.pass(name, want, "approved by "+entry.User.Login))
}

// fault says why there is no approval.
type fault struct {
	found string
	rule  rule
}

func findApproval(e Evidence) (*record.ApprovalEntry, fault) {
	a := e.Authority
	switch a.Mode {
	case record.ByEnvironment:
		return byEnvironment(e)
	case record.ByCommand:
		return byCommand(e)
	case record.ByFile:
		return byFile(a.File)
	default:
		return nil, fault{fmt.Sprintf("nothing approves a plan in mode %q", a.Mode), otherMode}
	}
}

// byEnvironment reads GitHub's record, which says only that someone approved
// the environment at some point in this run. It must be right whether or not
// entries outlive a re-run.
func byEnvironment(e Evidence) (*record.ApprovalEntry, fault) {
	a, code := e.Authority, record.Code(e.Set.Seal())
	if !a.Reviews.RequiresReviewers {
		return nil, fault{"the environment " + e.Manifest.Root.Environment + " has no required reviewers", unprotected}
	}
	var click *record.ApprovalEntry
	var doubts []string
	for _, entry := range ownEntries(e) {
		switch doubt := doubtOf(e, entry); {
		case entry.User.Type == "Bot":
			// A custom protection rule's answer is neither an approval nor a doubt.
		case doubt != "":
			doubts = append(doubts, doubt)
		case namesCode(entry.Comment, code):
			return &entry, fault{}
		case namesAnotherCode(entry.Comment, e.Manifest.Contents.PlanDigest):
			doubts = append(doubts, entry.User.Login+" named another code")
		case !a.Reviews.BypassOff && !slices.ContainsFunc(a.Reviews.Cleared, entry.User.Is):
			doubts = append(doubts, entry.User.Login+" may have bypassed the required reviewers as an administrator, and gave no code")
		default:
			click = &entry
		}
	}
	snapshot := e.Manifest.Snapshot
	switch {
	case click == nil && len(doubts) == 0:
		doubts = []string{"no person approved the environment in this run"}
	case click == nil:
	case !snapshot.Read || len(snapshot.Entries) > 0:
		doubts = append(doubts, "the approval by "+click.User.Login+" lacks the code, and may be meant for an earlier plan")
	case a.RequireCode || e.Manifest.Terms.RequireCode || e.Set.NeedsCode && !e.Manifest.NeedsCode():
		// A plan whose own verdict needs the code is refused under that check.
		doubts = append(doubts, "the approval by "+click.User.Login+" lacks the code, which is required")
	case a.Reviews.Waits.Releases-a.Reviews.Waits.Repeats > a.Reviews.Approvals():
		// A bypass or a re-run has let a job in with no review, and that may be this one.
		doubts = append(doubts, "the approval by "+click.User.Login+" lacks the code, and may be meant for another job")
	case a.Reviews.Waits.Unknown:
		doubts = append(doubts, "the approval by "+click.User.Login+" lacks the code, and without the permission deployments: read it cannot be matched to this job")
	case len(doubts) == 0:
		return click, fault{}
	}
	slices.Sort(doubts)
	return nil, fault{strings.Join(slices.Compact(doubts), "; "),
		unapproved.cure("A required reviewer who did not request the change must approve with the code " + code + " in the comment. " + again(a.Mode))}
}

func byCommand(e Evidence) (*record.ApprovalEntry, fault) {
	a, code := e.Authority, record.Code(e.Set.Seal())
	entry := record.ApprovalEntry{State: "approved", User: a.Command.User, Comment: a.Command.Text}
	doubt := doubtOf(e, entry)
	switch {
	case doubt != "":
	case !a.Command.CanWrite:
		doubt = entry.User.Login + " has no write access"
	case a.Command.Edited:
		doubt = "the comment with the command was edited, and no longer gives it"
	case a.Command.PullRequest != 0 && a.Command.PullRequest != e.Manifest.Origin.PullRequest:
		doubt = fmt.Sprintf("the command is on pull request %d, and the plan is not that one's", a.Command.PullRequest)
	case !namesCode(entry.Comment, code):
		doubt = entry.User.Login + " did not name this plan's code"
	default:
		return &entry, fault{}
	}
	return nil, fault{doubt, unapproved.cure("A person with write access who did not request the change must comment: tfseal apply " + code)}
}

func byFile(file *record.Approval) (*record.ApprovalEntry, fault) {
	r := unapproved.cure("Read the plan, then run tfseal approve.")
	switch {
	case file == nil:
		return nil, fault{"there is no approval record", r}
	case file.Decision == record.Apply:
		return &record.ApprovalEntry{State: "approved", User: record.User{Login: file.Reviewer}, Comment: file.Comment}, fault{}
	case file.Decision == record.ReplanRequired:
		r = rule{record.ReasonApproval, replan, withdrawn.next}
	}
	return nil, fault{fmt.Sprintf("the reviewer decided %q", file.Decision), r}
}

// doubtOf says why an entry is no valid approval, or nothing if it is one.
func doubtOf(e Evidence, entry record.ApprovalEntry) string {
	a, who := e.Authority, entry.User
	requesters := slices.Concat(e.Manifest.Origin.Requesters, a.Requesters)
	nameless := func(u record.User) bool { return u.ID == 0 && u.Login == "" }
	listed := func(login string) bool { return who.Is(record.User{Login: login}) }
	switch {
	case who.Type != "User" || who.ID == 0:
		return fmt.Sprintf("%q is not a person", who.Login)
	case entry.State != "approved":
		return fmt.Sprintf("the entry by %s is %q", who.Login, entry.State)
	case len(a.Approvers) > 0 && !slices.ContainsFunc(a.Approvers, listed):
		return who.Login + " is not among the approvers"
	case a.UnsafeAllowSelfApproval:
		return ""
	case len(requesters) == 0 || slices.ContainsFunc(requesters, nameless):
		return "nobody knows who requested the change"
	case slices.ContainsFunc(requesters, who.Is):
		return who.Login + " requested this change"
	default:
		return ""
	}
}

// file returns the local approval, which counts in no other mode.
func (a Authority) file() *record.Approval {
	if a.Mode != record.ByFile {
		return nil
	}
	return a.File
}

// ownEntries returns the entries for the plan's environment.
func ownEntries(e Evidence) []record.ApprovalEntry {
	reviews := e.Authority.Reviews
	return slices.DeleteFunc(slices.Clone(reviews.Entries), func(entry record.ApprovalEntry) bool {
		return entry.EnvironmentID == 0 || entry.EnvironmentID != reviews.EnvironmentID ||
			!strings.EqualFold(entry.Environment, e.Manifest.Root.Environment)
	})
}

var words = regexp.MustCompile(`[0-9a-z]+`)

// codes returns the words of a comment that are a code or a whole seal.
func codes(comment string) []string {
	return slices.DeleteFunc(words.FindAllString(strings.ToLower(comment), -1), func(word string) bool {
		return len(word) != 16 && len(word) != 64 || strings.Trim(word, "0123456789abcdef") != ""
	})
}

func namesCode(comment, code string) bool {
	return code != "" && slices.ContainsFunc(codes(comment), func(word string) bool { return strings.HasPrefix(word, code) })
}

// namesAnotherCode is asked only of a comment that lacks our code.
func namesAnotherCode(comment, planDigest string) bool {
	return slices.ContainsFunc(codes(comment), func(word string) bool { return word != planDigest })
}

// again says how to give a second approval.
func again(mode record.Mode) string {
	if mode == record.ByFile {
		return "Run tfseal approve again, with --comment."
	}
	return "Re-run the failed job to be asked again. If GitHub asks nobody, start a new run."
}
