package gate

import (
	"testing"

	"github.com/tfseal/tfseal/pkg/review"
)

var (
	onlyApp   = []review.Allowed{{Address: "module.app"}}
	exception = review.Exception{Rule: "stateful-delete", Address: "a.b", Reason: "It is empty."}
	strictest = review.Policy{Production: true, StatefulTypes: []string{"x"}, Scope: onlyApp}
)

func policies(sealed, inForce review.Policy) func(*Evidence) {
	return func(e *Evidence) { e.Manifest.Contents.Policy, e.Authority.Policy = sealed, inForce }
}

func looser(how string) outcome {
	return refused(55, "review", replan, failure{"rules that the plan was reviewed under", "those in force", "looser (" + how + ")", "looser rules"})
}

var rulesCases = []admitCase{
	{"the same rules", push, policies(strictest, strictest), applies},
	{"stricter rules", push, policies(strictest, review.Policy{Exceptions: []review.Exception{exception}}), applies},
	{"moved to another environment", push, func(e *Evidence) { e.Authority.MovedFrom = "vault" },
		refused(43, "approval", replan, failure{"environment of the root before this change", "production", "vault", "cannot choose who approves it"})},
	{"sealed without stateful-types", push, policies(review.Policy{}, review.Policy{StatefulTypes: []string{"x"}}), looser("x is not a stateful type")},
	{"sealed without production", push, policies(review.Policy{}, review.Policy{Production: true}), looser("the environment is not marked as production")},
	{"sealed with an exception", push, policies(review.Policy{Exceptions: []review.Exception{exception}}, review.Policy{}), looser("an exception accepts stateful-delete at a.b")},
	{"sealed with another scope", push, policies(review.Policy{Scope: []review.Allowed{{Address: "*"}}}, review.Policy{Scope: onlyApp}), looser("scope or expect is missing or different")},
	{"sealed without expect", push, policies(review.Policy{}, review.Policy{Expect: onlyApp}), looser("scope or expect is missing or different")},
	{"sealed without an earlier scope", push, policies(review.Policy{}, review.Policy{EarlierScopes: [][]review.Allowed{onlyApp}}), looser("scope or expect is missing or different")},
}

func TestRulesInForce(t *testing.T) { runCases(t, rulesCases) }
