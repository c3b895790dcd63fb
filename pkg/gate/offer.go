package gate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/pkg/record"
	"github.com/tfseal/tfseal/pkg/review"
)

// These decisions come before anyone is asked to approve.

var (
	notOrdered  = rule{record.ReasonRevision, hold, "The plan job did not seal what it was asked to. Read its log, then re-run it."}
	notReviewed = rule{record.ReasonReview, hold, "Review these changes in a new pull request, or start the workflow by hand."}
)

// AsOrdered checks a plan job's manifest against the one that discover's order
// calls for. That job runs the change's own code, and could seal anything.
func AsOrdered(want, got *record.Manifest, shown review.Verdict) record.Checks {
	var checks record.Checks
	for _, part := range []struct {
		name string
		of   func(*record.Manifest) string
	}{
		{"root", func(m *record.Manifest) string { return fmt.Sprintf("%s in %s", m.Root, m.Context.RelativeDirectory) }},
		{"origin", func(m *record.Manifest) string {
			o := m.Origin
			return fmt.Sprintf("run %d of %s on %s, for pull request %d", o.RunID, strings.TrimSpace(o.Event+" "+o.Follows), o.Ref, o.PullRequest)
		}},
		{"requesters", func(m *record.Manifest) string { return fmt.Sprint(m.Origin.Requesters) }},
		{"head, base and checkout", func(m *record.Manifest) string {
			return fmt.Sprint([]string{m.Source.HeadSHA, m.Source.BaseSHA, m.Source.CheckoutSHA})
		}},
		{"terms of approval", func(m *record.Manifest) string { return fmt.Sprintf("%+v", m.Terms) }},
		{"dependencies", func(m *record.Manifest) string {
			return fmt.Sprintf("upstream %v, dependents %t, changes outputs %t", m.Snapshot.Upstream, m.Root.HasDependents, m.Snapshot.ChangesOutputs)
		}},
	} {
		checks = append(checks, notOrdered.same(part.name, part.of(want), Fact{Value: part.of(got)}))
	}
	return append(checks, notOrdered.same("verdict", string(shown), Fact{Value: string(got.Contents.Verdict)}))
}

// AsReviewed enforces on-difference. different names the roots whose changes
// are not those that the pull request showed, and unsure those that cannot be compared.
func AsReviewed(onDifference string, different, unsure []string) record.Check {
	name, want := "changes after the merge (on-difference is "+onDifference+")", "those that were reviewed"
	switch {
	case onDifference != "report" && len(different) > 0:
		return withChanges(notReviewed.fail(name, want, "they differ"), different)
	case onDifference == "refuse-unless-same" && len(unsure) > 0:
		return withChanges(notReviewed.fail(name, want, "tfseal cannot tell"), unsure)
	default:
		return notReviewed.pass(name, want, "no difference that on-difference refuses")
	}
}

// Authorship is who made one of the changes in a set.
type Authorship struct {
	Authors []record.User
	// Latest marks the newest change.
	Latest bool
	// Reviewed is set if somebody else approved its pull request.
	Reviewed bool
}

// Requesters returns who may not approve a set: every author of a change in it.
// Only if that leaves nobody may the authors of earlier, reviewed changes approve.
// approvers is everyone who could approve, or nil if that is not known.
func Requesters(changes []Authorship, approvers []string) []record.User {
	var all, alwaysBarred []record.User
	for _, change := range changes {
		all = record.Users(all, change.Authors)
		if change.Latest || !change.Reviewed {
			alwaysBarred = record.Users(alwaysBarred, change.Authors)
		}
	}
	if len(approvers) == 0 || len(Eligible(approvers, all)) > 0 {
		return all
	}
	return alwaysBarred
}

// Eligible returns the logins that belong to none of the requesters.
func Eligible(logins []string, requesters []record.User) []string {
	return slices.DeleteFunc(slices.Clone(logins), func(login string) bool {
		return slices.ContainsFunc(requesters, record.User{Login: login}.Is)
	})
}
