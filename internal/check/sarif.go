package check

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tfseal/tfseal/pkg/review"
)

// maxResults is how many results of one rule and severity a review shows.
const maxResults = 10

// sarifLog is the part of SARIF 2.1.0 that is read. Source excerpts are not.
type sarifLog struct {
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Rules []sarifRule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	Invocations []struct {
		Successful bool `json:"executionSuccessful"`
	} `json:"invocations"`
	// Results is nil if the tool did not get as far as analyzing.
	Results []sarifResult `json:"results"`
}

type sarifRule struct {
	ID       string `json:"id"`
	Defaults struct {
		Level string `json:"level"`
	} `json:"defaultConfiguration"`
}

type sarifResult struct {
	RuleID    string `json:"ruleId"`
	RuleIndex *int   `json:"ruleIndex"`
	Kind      string `json:"kind"`
	Level     string `json:"level"`
	Message   struct {
		Text string `json:"text"`
	} `json:"message"`
	Locations []struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine int `json:"startLine"`
			} `json:"region"`
		} `json:"physicalLocation"`
	} `json:"locations"`
	Suppressions []sarifSuppression `json:"suppressions"`
}

type sarifSuppression struct {
	Status string `json:"status"`
}

// readSARIF returns the findings of the check name in the root dir. Scanners
// fail when they find something, so an exit code counts only if nothing explains it.
func readSARIF(name, dir string, report []byte, code int) ([]review.Reported, error) {
	var log sarifLog
	err := json.Unmarshal(report, &log, jsontext.AllowInvalidUTF8(true))
	if err != nil || log.Version != "2.1.0" || len(log.Runs) == 0 {
		return nil, fmt.Errorf("it exited with %d, and its standard output is not SARIF 2.1.0", code)
	}
	var found []review.Reported
	for _, run := range log.Runs {
		if !run.succeeded() {
			return nil, errors.New("its report says that the analysis failed")
		}
		for _, result := range run.Results {
			if result.counts() {
				found = append(found, run.finding(name, dir, result))
			}
		}
	}
	if code != 0 && len(found) == 0 {
		return nil, fmt.Errorf("it exited with %d, and its report has no finding", code)
	}
	return shorten(found), nil
}

func (run sarifRun) succeeded() bool {
	for _, invocation := range run.Invocations {
		if !invocation.Successful {
			return false
		}
	}
	return run.Results != nil
}

func (r sarifResult) counts() bool {
	accepted := func(s sarifSuppression) bool { return s.Status == "" || s.Status == "accepted" }
	return r.Kind != "pass" && r.Kind != "notApplicable" && !slices.ContainsFunc(r.Suppressions, accepted)
}

func (run sarifRun) finding(name, dir string, r sarifResult) review.Reported {
	rule := run.rule(r)
	level := cmp.Or(r.Level, rule.Defaults.Level, "warning")
	if r.Kind == "informational" {
		level = "note"
	}
	f := review.Reported{Rule: review.CheckResult, Address: name + "." + cmp.Or(rule.ID, "unnamed"), Detail: r.Message.Text}
	switch level {
	case "note", "none":
		f.Severity, f.Message = review.Note, "The check has a note"
	case "warning":
		f.Severity, f.Message = review.Orange, "The check has a warning"
	default:
		f.Severity, f.Message = review.Red, "The check found an error"
	}
	if place := r.place(dir); place != "" {
		f.Message += " at " + place
	}
	f.Message += "."
	return f
}

func (run sarifRun) rule(r sarifResult) sarifRule {
	rules := run.Tool.Driver.Rules
	i := slices.IndexFunc(rules, func(rule sarifRule) bool { return rule.ID == r.RuleID })
	if r.RuleID == "" && r.RuleIndex != nil {
		i = *r.RuleIndex
	}
	if i < 0 || i >= len(rules) {
		return sarifRule{ID: r.RuleID}
	}
	return rules[i]
}

// place is the result's file and line. A remote module's file has an address,
// which is given without its credentials and query.
func (r sarifResult) place(dir string) string {
	if len(r.Locations) == 0 {
		return ""
	}
	at := r.Locations[0].Physical
	uri, err := url.Parse(at.Artifact.URI)
	if err != nil || uri.Path == "" {
		return ""
	}
	file := uri.Host + uri.Path
	if uri.Host == "" && !path.IsAbs(file) {
		file = path.Join(dir, file)
	}
	if at.Region.StartLine > 0 {
		return fmt.Sprintf("%s:%d", file, at.Region.StartLine)
	}
	return file
}

// shorten keeps a few findings of each rule and severity, and counts the rest.
// Exceptions go by rule, so the verdict is that of the whole report.
func shorten(found []review.Reported) []review.Reported {
	var kept, kinds []review.Reported
	counts := map[review.Reported]int{}
	for _, f := range found {
		kind := review.Reported{Rule: f.Rule, Address: f.Address, Severity: f.Severity}
		counts[kind]++
		if counts[kind] <= maxResults {
			kept = append(kept, f)
		}
		if counts[kind] == maxResults+1 {
			kinds = append(kinds, kind)
		}
	}
	for _, kind := range kinds {
		rest := kind
		rest.Message = fmt.Sprintf("The check has %d more results of this rule.", counts[kind]-maxResults)
		kept = append(kept, rest)
	}
	return kept
}
