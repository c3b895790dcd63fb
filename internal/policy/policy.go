// Package policy reads a repository's Rego policies and turns their results
// into findings. The Engine that evaluates them is in package opa, so that only
// the program itself has to link it.
package policy

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tfseal/tfseal/pkg/record"
	"github.com/tfseal/tfseal/pkg/review"
)

// Deadline is how long one plan's policies may take in all.
const Deadline = 2 * time.Minute

// maxMessages is how many of one rule's messages a review shows.
const maxMessages = 20

// Set is the policies of one version of the repository, which are compiled together.
type Set struct {
	// Folders and the names of Files are relative to the repository.
	Folders []string
	// Files holds the Rego and data files as UTF-8.
	Files map[string][]byte
	// Earlier is the commit that they were read from, if it precedes the change.
	Earlier string
}

// Explain adds to an error in an earlier version why that still matters.
func (s Set) Explain(err error) error {
	if err == nil || s.Earlier == "" {
		return err
	}
	return fmt.Errorf("%w (in the version of commit %.12s, which also judges this change; merge the fix in a pull request of its own)", err, s.Earlier)
}

// Equal reports whether two sets have the same content.
func (s Set) Equal(other Set) bool {
	return slices.Equal(s.Folders, other.Folders) && maps.EqualFunc(s.Files, other.Files, bytes.Equal)
}

// Digest identifies sets by their content, in any order. It is empty if there are none.
func Digest(sets []Set) string {
	if len(sets) == 0 {
		return ""
	}
	var listings []string
	for _, set := range sets {
		listing := fmt.Appendf(nil, "%q\n", set.Folders)
		for _, name := range slices.Sorted(maps.Keys(set.Files)) {
			listing = fmt.Appendf(listing, "%s %q\n", record.Digest(set.Files[name]), name)
		}
		listings = append(listings, string(listing))
	}
	slices.Sort(listings)
	return record.Digest([]byte(strings.Join(listings, "")))
}

// Result is one message of one rule.
type Result struct {
	// Rule is the package and the rule's name, such as main.deny_public.
	Rule string
	// Deny is false for a warning.
	Deny bool
	// Message can hold any value of the plan, secret or not.
	Message string
}

// Engine evaluates sets against the JSON of a plan of the root in dir.
type Engine func(ctx context.Context, sets []Set, dir string, plan io.Reader) ([]Result, error)

// Error is a policy that cannot be compiled or evaluated.
type Error struct {
	File string
	Line int
	// Summary quotes nothing of the plan. Detail may.
	Summary, Detail string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("policies: %s: %s", e.File, e.Summary)
	}
	return fmt.Sprintf("policies: %s:%d: %s", e.File, e.Line, e.Summary)
}

// Evaluate returns the results of all sets, sorted and each once.
func (engine Engine) Evaluate(ctx context.Context, sets []Set, dir string, plan io.Reader) ([]Result, error) {
	if engine == nil {
		return nil, errors.New("policies: this program was built without a Rego engine")
	}
	tooSlow := fmt.Errorf("policies: they did not finish in %v; look for nested loops over resource_changes", Deadline)
	ctx, cancel := context.WithTimeoutCause(ctx, Deadline, tooSlow)
	defer cancel()
	results, err := engine(ctx, sets, dir, plan)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		return nil, err
	}
	slices.SortFunc(results, func(a, b Result) int {
		return cmp.Or(strings.Compare(a.Rule, b.Rule), strings.Compare(a.Message, b.Message))
	})
	return slices.Compact(results), nil
}

// Findings turns sorted results into findings, with their messages not yet
// redacted. Where a review shows no values, a rule has one finding.
func Findings(results []Result, details review.Details) []review.Reported {
	var found []review.Reported
	for len(results) > 0 {
		count := slices.IndexFunc(results, func(r Result) bool { return r.Rule != results[0].Rule })
		if count < 0 {
			count = len(results)
		}
		found = append(found, ruleFindings(results[:count], details)...)
		results = results[count:]
	}
	return found
}

func ruleFindings(results []Result, details review.Details) []review.Reported {
	finding := review.Reported{Rule: review.PolicyWarn, Address: results[0].Rule, Message: "A policy warns about this plan."}
	if results[0].Deny {
		finding.Rule, finding.Message = review.PolicyDeny, "A policy denies this plan."
	}
	if details != review.Values {
		finding.Message += " Its messages can quote values, so they are shown only with details: values."
		return []review.Reported{finding}
	}
	var found []review.Reported
	for _, r := range results[:min(len(results), maxMessages)] {
		finding.Detail = r.Message
		found = append(found, finding)
	}
	if len(results) > maxMessages {
		finding.Detail = fmt.Sprintf("The rule has %d more messages.", len(results)-maxMessages)
		found = append(found, finding)
	}
	return found
}
