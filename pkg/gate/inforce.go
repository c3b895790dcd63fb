package gate

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/tfseal/tfseal/pkg/record"
	"github.com/tfseal/tfseal/pkg/review"
)

// Rules say how a root's plans are judged and approved. They must come from the
// applying workflow and from .tfseal.yml as GitHub has it, never from an
// artifact, a matrix or the manifest.
type Rules struct {
	Mode record.Mode `json:"mode"`
	// Approvers, if there are any, are the only logins that may approve.
	Approvers   []string `json:"approvers,omitempty"`
	RequireCode bool     `json:"require_code,omitzero"`
	// UnsafeAllowSelfApproval lets the requesters approve.
	UnsafeAllowSelfApproval bool          `json:"allow_self_approval,omitzero"`
	Policy                  review.Policy `json:"policy"`
	// MovedFrom is the root's environment before a change that is still in its plan.
	MovedFrom string `json:"moved_from,omitempty"`
}

var movedRoot = rule{record.ReasonApproval, replan,
	"A change cannot choose who approves it. Move the root in a pull request that changes nothing else or, if this one is merged already, confirm the move by merging an edit of .tfseal.yml alone."}

// SameEnvironment refuses a plan that both changes a root and takes it away from its approvers.
func SameEnvironment(r Rules, environment string) record.Checks {
	if r.MovedFrom == "" {
		return nil
	}
	return record.Checks{movedRoot.fail("environment of the root before this change", environment, r.MovedFrom)}
}

var looserRules = rule{record.ReasonReview, replan, "The plan was reviewed under looser rules than those in force, so its verdict may be too mild. " + planAgain}

// sameRules checks that the plan was reviewed under rules at least as strict as those in force.
func sameRules(e Evidence) record.Checks {
	const name, want = "rules that the plan was reviewed under", "those in force"
	looser := loosenings(e.Manifest.Contents.Policy, e.Authority.Policy)
	if e.Authority.Mode == record.ByFile || e.Authority.Err != nil {
		return nil
	}
	if len(looser) > 0 {
		return record.Checks{withChanges(looserRules.fail(name, want, "looser"), looser)}
	}
	return record.Checks{looserRules.pass(name, want, want)}
}

// loosenings names each way in which the sealed policy is milder than the one in force.
func loosenings(sealed, inForce review.Policy) []string {
	var found []string
	if inForce.Production && !sealed.Production {
		found = append(found, "the environment is not marked as production")
	}
	for _, name := range missing(inForce.StatefulTypes, sealed.StatefulTypes) {
		found = append(found, name+" is not a stateful type")
	}
	for _, exception := range missing(sealed.Exceptions, inForce.Exceptions) {
		found = append(found, fmt.Sprintf("an exception accepts %s at %s", exception.Rule, exception.Address))
	}
	if len(missing(scopesOf(inForce), scopesOf(sealed))) > 0 {
		found = append(found, "scope or expect is missing or different")
	}
	return found
}

func scopesOf(p review.Policy) [][]review.Allowed {
	all := append([][]review.Allowed{p.Scope, p.Expect}, p.EarlierScopes...)
	return slices.DeleteFunc(all, func(scope []review.Allowed) bool { return len(scope) == 0 })
}

// missing returns the items of want that have is without.
func missing[T any](want, have []T) []T {
	return slices.DeleteFunc(slices.Clone(want), func(item T) bool {
		return slices.ContainsFunc(have, func(other T) bool { return reflect.DeepEqual(item, other) })
	})
}
