package review

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/tfseal/tfseal/pkg/redact"
)

// The rules whose findings are made outside this package, as a Reported.
const (
	// RewrittenFile is a tracked file that planning changed. Its address is the file.
	RewrittenFile = "rewritten-file"
	// TerragruntHook is a hook or run_cmd. Its address is the file that declares it.
	TerragruntHook = "terragrunt-hook"
	// PolicyWarn is a Rego warning. Its address is the package and rule, such as main.warn_tags.
	PolicyWarn = "policy-warn"
	// PolicyDeny is a Rego denial or violation, addressed like PolicyWarn.
	PolicyDeny = "policy-deny"
	// CheckResult is a result of one of the root's checks. Its address starts with the check's name.
	CheckResult = "check-result"
	// CostThreshold is a cost increase above a check's threshold. Its address is the check's name.
	CostThreshold = "cost-threshold"
	// RemovedRoot is a root that was removed while its state has resources. Its address is the root.
	RemovedRoot = "removed-root"
)

// Reported is a finding that the plan's JSON cannot show.
type Reported struct {
	// Rule is one of the constants above.
	Rule    string `json:"rule"`
	Address string `json:"address"`
	// Message is always shown, so it must not quote an attribute's value.
	Message string `json:"message"`
	// Detail follows Message only with Values. It is for another program's text.
	Detail string `json:"detail,omitempty"`
	// Severity is for CheckResult alone, where it is orange if empty.
	Severity Severity `json:"severity,omitempty"`
}

// Cost is the estimated change to the monthly bill.
type Cost struct {
	// MonthlyCents is in hundredths of Currency, and negative for a saving.
	MonthlyCents int64  `json:"monthly_cents"`
	Currency     string `json:"currency"`
}

func (f Reported) validate() error {
	rule := ruleByID(f.Rule)
	switch {
	case rule == nil || !rule.reported:
		return fmt.Errorf("%q is not a rule for findings from outside the plan", f.Rule)
	case f.Message == "":
		return errors.New("the message is missing")
	case f.Severity == "":
		return nil
	case rule != checkResult:
		return fmt.Errorf("only %s has a severity of its own", CheckResult)
	case f.Severity != Red && f.Severity != Orange && f.Severity != Note:
		return fmt.Errorf("%q is not a severity", f.Severity)
	}
	return nil
}

// Add adds findings to a review that Plan made under p. They can raise the
// verdict and never lower it, and p's exceptions apply to them.
//
// It returns them as they are shown: with secrets hidden, and with no Detail
// unless p allows values. Append that result to Policy.Reported before sealing,
// and Plan makes the same review again, whatever order they were added in.
func (r *Review) Add(p Policy, secrets *redact.Secrets, found ...Reported) ([]Reported, error) {
	shown := make([]Reported, len(found))
	for i, f := range found {
		if err := f.validate(); err != nil {
			return nil, fmt.Errorf("add a finding to the review: %w", err)
		}
		if p.Details != Values {
			f.Detail = ""
		}
		f.Message, f.Detail = secrets.Redact(f.Message), secrets.Redact(f.Detail)
		// The other addresses are names from the repository, which exceptions must match.
		if f.Rule == CheckResult {
			f.Address = secrets.Redact(f.Address)
		}
		shown[i] = f
	}
	r.add(p, shown)
	return shown, nil
}

func (r *Review) add(p Policy, reported []Reported) {
	if len(reported) == 0 {
		return
	}
	for _, f := range reported {
		rule := ruleByID(f.Rule)
		finding := Finding{
			Rule: f.Rule, Severity: cmp.Or(f.Severity, rule.severity), Address: f.Address, Message: f.Message, Check: rule.check,
		}
		if f.Detail != "" && p.Details == Values {
			finding.Message += " " + f.Detail
		}
		if exception := p.exceptionFor(rule, f.Address, nil); exception != nil {
			finding.Accepted = exception.Reason
		}
		if finding.verdict().Rank() > r.Verdict.Rank() {
			r.Verdict = finding.verdict()
		}
		r.Findings = append(r.Findings, finding)
	}
	sortFindings(r.Findings)
}

// Denied returns the policy denials that no exception accepts. A plan that has
// any must not be applied, even with the confirmation code.
func (r *Review) Denied() []Finding {
	var denied []Finding
	for _, f := range r.Findings {
		if f.Rule == PolicyDeny && f.Accepted == "" {
			denied = append(denied, f)
		}
	}
	return denied
}
