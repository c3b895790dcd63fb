package gate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/pkg/record"
	"github.com/tfseal/tfseal/pkg/review"
)

var (
	otherControls = rule{record.ReasonPolicy, replan, "The plan was not judged by the policies and checks that are in force now. " + planAgain}
	denied        = rule{record.ReasonPolicy, hold, "Change the code to satisfy the policy, or first merge an exception in .tfseal.yml. The confirmation code does not override a policy."}
)

// Controls identifies the policies and checks in force. Like the other rules,
// they must not come from the plan job. An empty digest means that there are none.
type Controls struct {
	PoliciesDigest, ChecksDigest string
	// Err says why they could not be read.
	Err error
}

// Allowed checks that the plan was judged by the policies and checks in force,
// and that no policy denied it. Where a root never had any, there is nothing to check.
func Allowed(sealed record.Controls, inForce Controls) record.Checks {
	if inForce.Err != nil {
		return record.Checks{otherControls.unknown("policies and checks", "those in force", inForce.Err)}
	}
	var checks record.Checks
	for _, part := range []struct{ name, sealed, inForce string }{
		{"policies", sealed.PoliciesDigest, inForce.PoliciesDigest},
		{"checks", sealed.ChecksDigest, inForce.ChecksDigest},
	} {
		if part.sealed+part.inForce != "" {
			checks = append(checks, otherControls.same(part.name, cmp.Or(part.inForce, "none"), Fact{Value: cmp.Or(part.sealed, "none")}))
		}
	}
	if len(sealed.Denied) > 0 {
		checks = append(checks, notDenied("policy denials", sealed.Denied))
	}
	return checks
}

// Evaluation is what the policies in force say of the plan that is about to be applied.
type Evaluation struct {
	Findings []review.Reported
	Err      error
}

// StillAllowed checks a fresh evaluation: no policy denies the plan, and the
// approver was shown every rule that objects to it. It compares no messages,
// since the two jobs may know different secrets to hide in them.
func StillAllowed(sealed review.Policy, again Evaluation) record.Checks {
	var fresh review.Review
	_, err := fresh.Add(sealed, nil, again.Findings...)
	if err := cmp.Or(again.Err, err); err != nil {
		return record.Checks{denied.unknown("policy denials at apply", "none", err)}
	}
	return record.Checks{
		notDenied("policy denials at apply", Denials(&fresh)),
		otherControls.same("policy results at apply", objections(sealed.Reported), Fact{Value: objections(again.Findings)}),
	}
}

// Denials names the Rego rules that deny a reviewed plan and have no exception.
func Denials(r *review.Review) []string {
	var rules []string
	for _, f := range r.Denied() {
		rules = append(rules, f.Address)
	}
	slices.Sort(rules)
	return slices.Compact(rules)
}

func notDenied(name string, rules []string) record.Check {
	return denied.holds(len(rules) == 0, name, "none", cmp.Or(strings.Join(rules, ", "), "none"))
}

// objections names the Rego rules among findings.
func objections(findings []review.Reported) string {
	var rules []string
	for _, f := range findings {
		if f.Rule == review.PolicyDeny || f.Rule == review.PolicyWarn {
			rules = append(rules, f.Address+" ("+f.Rule+")")
		}
	}
	slices.Sort(rules)
	return cmp.Or(strings.Join(slices.Compact(rules), ", "), "none")
}
