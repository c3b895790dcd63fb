package review_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/tfseal/tfseal/pkg/review"
)

const (
	harmlessPlan = "{type: t, create: {password: {$secret: hunter2hunter2}}}"
	redPlan      = "{type: aws_s3_bucket, delete: {}}"
)

func TestReportedFindingsOnlyRaiseTheVerdict(t *testing.T) {
	for _, c := range []struct {
		rule     string
		severity review.Severity
		want     review.Verdict
	}{
		{review.RewrittenFile, "", review.Care},
		{review.TerragruntHook, "", review.Care},
		{review.PolicyWarn, "", review.Care},
		{review.PolicyDeny, "", review.DoNotApply},
		{review.CostThreshold, "", review.Care},
		{review.RemovedRoot, "", review.Care},
		{review.CheckResult, "", review.Care},
		{review.CheckResult, review.Red, review.DoNotApply},
		{review.CheckResult, review.Note, review.Safe},
	} {
		p := review.Policy{Reported: []review.Reported{{Rule: c.rule, Address: "a.b", Message: "Found.", Severity: c.severity}}}
		r := judge(t, sketched(t, harmlessPlan), p)
		equal(t, r.Verdict, c.want)
		equal(t, len(r.Denied()) == 1, c.rule == review.PolicyDeny)
		equal(t, judge(t, sketched(t, redPlan), p).Verdict, review.DoNotApply)

		p.Exceptions = []review.Exception{{Rule: c.rule, Address: "a", Reason: "Known."}}
		r = judge(t, sketched(t, harmlessPlan), p)
		equal(t, r.Verdict, review.Safe)
		equal(t, r.Findings[0].Accepted, "Known.")
		equal(t, r.Denied(), nil)
	}
}

func TestAddedFindingsAreRedactedAndMadeAgainFromThePolicy(t *testing.T) {
	found := []review.Reported{
		{Rule: review.PolicyWarn, Address: "main.warn", Message: "A policy warns.", Detail: "size is huge, password hunter2hunter2"},
		{Rule: review.PolicyDeny, Address: "main.deny_b", Message: "A policy denies hunter2hunter2."},
		{Rule: review.PolicyDeny, Address: "main.deny_a", Message: "A policy denies."},
	}
	for _, details := range []review.Details{review.Names, review.Values} {
		p := review.Policy{Details: details, Cost: &review.Cost{MonthlyCents: -1250, Currency: "USD"}}
		r, secrets, err := review.Plan(strings.NewReader(sketched(t, harmlessPlan)), p)
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range found {
			shown, err := r.Add(p, secrets, f)
			if err != nil {
				t.Fatal(err)
			}
			p.Reported = append(p.Reported, shown...)
		}
		slices.Reverse(p.Reported)
		text := toJSON(t, r)
		equal(t, toJSON(t, judge(t, sketched(t, harmlessPlan), p)), text)
		equal(t, strings.Contains(text, "hunter2"), false)
		equal(t, strings.Contains(text, "size is huge"), details == review.Values)
		equal(t, p.Reported[2].Detail != "", details == review.Values)
		equal(t, r.Cost, p.Cost)
		checkJSON(t, reviewSchema(t), r)
	}
}

func TestMalformedReportedFindingsAreErrors(t *testing.T) {
	for words, f := range map[string]review.Reported{
		"not a rule for findings": {Rule: "destroy", Message: "x"},
		"message is missing":      {Rule: review.PolicyDeny},
		"severity of its own":     {Rule: review.PolicyDeny, Message: "x", Severity: review.Note},
		"not a severity":          {Rule: review.CheckResult, Message: "x", Severity: "pink"},
	} {
		_, added := new(review.Review).Add(review.Policy{}, nil, f)
		for _, err := range []error{added, review.Policy{Reported: []review.Reported{f}}.Validate()} {
			if err == nil || !strings.Contains(err.Error(), words) {
				t.Errorf("got %v, want %q", err, words)
			}
		}
	}
}
