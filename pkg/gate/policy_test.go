package gate

import (
	"testing"

	"github.com/tfseal/tfseal/pkg/record"
	"github.com/tfseal/tfseal/pkg/review"
)

func allowed(sealed record.Controls, inForce Controls) func() record.Checks {
	return func() record.Checks { return Allowed(sealed, inForce) }
}

func evaluated(sealed review.Policy, again ...review.Reported) func() record.Checks {
	return func() record.Checks { return StillAllowed(sealed, Evaluation{Findings: again}) }
}

var (
	bothControls = record.Controls{PoliciesDigest: "p", ChecksDigest: "c"}

	denial   = review.Reported{Rule: review.PolicyDeny, Address: "main.deny", Message: "No."}
	warning  = review.Reported{Rule: review.PolicyWarn, Address: "main.warn", Message: "Hm."}
	reworded = review.Reported{Rule: review.PolicyWarn, Address: "main.warn", Message: "Hm.", Detail: "More."}
	scanned  = review.Reported{Rule: review.CheckResult, Address: "scan", Message: "Bad."}
	accepted = []review.Exception{{Rule: review.PolicyDeny, Address: "main.deny", Reason: "Agreed."}}
)

var policyCases = []stageCase{
	{"the same controls", allowed(bothControls, Controls{PoliciesDigest: "p", ChecksDigest: "c"}), applies},
	{"other policies", allowed(bothControls, Controls{PoliciesDigest: "q", ChecksDigest: "c"}),
		refused(58, "policy", replan, failure{"policies", "q", "p", "in force"})},
	{"checks left out", allowed(record.Controls{}, Controls{ChecksDigest: "c"}),
		refused(58, "policy", replan, failure{"checks", "c", "none", "in force"})},
	{"policies removed", allowed(record.Controls{PoliciesDigest: "p"}, Controls{}),
		refused(58, "policy", replan, failure{"policies", "none", "p", "in force"})},
	{"unreadable controls", allowed(record.Controls{}, Controls{Err: errDown}),
		refused(58, "policy", hold, failure{"policies and checks", "those in force", down, "again"})},
	{"denied", allowed(record.Controls{PoliciesDigest: "p", Denied: []string{"main.deny"}}, Controls{PoliciesDigest: "p"}),
		refused(58, "policy", hold, failure{"policy denials", "none", "main.deny", "does not override"})},

	{"no objection", evaluated(review.Policy{}), applies},
	{"the warning that was shown", evaluated(review.Policy{Reported: []review.Reported{scanned, warning}}, reworded, warning), applies},
	{"an accepted denial", evaluated(review.Policy{Reported: []review.Reported{warning, denial}, Exceptions: accepted}, denial, warning), applies},
	{"a denial that the manifest does not list", evaluated(review.Policy{Reported: []review.Reported{denial}}, denial, denial),
		refused(58, "policy", hold, failure{"policy denials at apply", "none", "main.deny", "exception"})},
	{"a hidden warning", evaluated(review.Policy{}, warning),
		refused(58, "policy", replan, failure{"policy results at apply", "none", "main.warn (policy-warn)", "in force"})},
	{"a hidden denial with an exception", evaluated(review.Policy{Exceptions: accepted}, denial),
		refused(58, "policy", replan, failure{"policy results at apply", "none", "main.deny (policy-deny)", "in force"})},
	{"a policy that fails", func() record.Checks { return StillAllowed(review.Policy{}, Evaluation{Err: errDown}) },
		refused(58, "policy", hold, failure{"policy denials at apply", "none", down, "again"})},
}

func TestPolicies(t *testing.T) {
	for _, c := range policyCases {
		t.Run(c.name, func(t *testing.T) { expect(t, c.checks(), c.want) })
	}
	if checks := Allowed(record.Controls{}, Controls{}); len(checks) > 0 {
		t.Errorf("a root without policies or checks has the checks %v", checks)
	}
}
