// Package rules is the one source of a root's rules. They come from the
// workflow's inputs and from .tfseal.yml as GitHub has it, and never from an
// artifact, a matrix or a manifest.
package rules

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/config"
	"github.com/tfseal/tfseal/internal/options"
	"github.com/tfseal/tfseal/pkg/gate"
	"github.com/tfseal/tfseal/pkg/record"
	"github.com/tfseal/tfseal/pkg/review"
)

// Files are the versions of .tfseal.yml that judge a plan.
type Files struct {
	// All bind in everything: the file now, then those before the changes in the plan.
	All []*config.File
	// Commits holds the commit of each file in All.
	Commits []string
	// Approval, if set, binds only in this: if it asks for an approval, one is needed.
	Approval *config.File
	// Default, if set, is the default branch's. It binds in how and by whom a plan is approved.
	Default *config.File
}

// For returns the strictest rules that the inputs and the files give a folder in an environment.
func (f Files) For(in *options.Values, dir, environment string) (gate.Rules, error) {
	r := gate.Rules{
		Mode: record.ByNobody, Approvers: in.Approvers, RequireCode: in.RequireCode, UnsafeAllowSelfApproval: in.AllowSelfApproval,
		Policy: f.All[0].Policy(dir, environment),
	}
	r.Policy.Expect, r.MovedFrom = in.Expect, f.movedFrom(dir, environment)
	for _, file := range f.All[1:] {
		r.Policy = stricter(r.Policy, file.Policy(dir, environment))
	}
	for _, file := range append(slices.Clone(f.All), cmp.Or(f.Default, f.All[0])) {
		e := file.Environment(environment)
		r.Mode = stricterMode(r.Mode, cmp.Or(record.Mode(e.Approval), in.Approval))
		common := narrow(r.Approvers, e.Approvers)
		if len(common) == 0 && len(e.Approvers) > 0 {
			return r, fmt.Errorf("nobody may approve %s: one list of approvers has %s, and another has %s. The approvers input, %s and its version before the change all count; give them a login in common, or change the list in a pull request of its own",
				environment, strings.Join(r.Approvers, ", "), strings.Join(e.Approvers, ", "), config.FileName)
		}
		r.Approvers = common
	}
	if r.Mode == record.ByNobody && f.Approval != nil {
		r.Mode = cmp.Or(record.Mode(f.Approval.Environment(environment).Approval), in.Approval)
	}
	return r, nil
}

// movedFrom returns the environment that a folder has left for this one, or "".
func (f Files) movedFrom(dir, environment string) string {
	for _, file := range f.All[1:] {
		before := file.EnvironmentsOf(dir)
		for _, left := range before {
			if !slices.Contains(before, strings.ToLower(environment)) && !slices.Contains(f.All[0].EnvironmentsOf(dir), left) {
				return left
			}
		}
	}
	return ""
}

// stricterMode puts an environment first, since GitHub itself guards that.
func stricterMode(a, b record.Mode) record.Mode {
	order := []record.Mode{record.ByNobody, record.ByCommand, record.ByEnvironment}
	return order[max(slices.Index(order, a), slices.Index(order, b))]
}

// narrow returns the logins that are in both lists. An empty list means anyone.
func narrow(a, b []string) []string {
	if len(a) == 0 || len(b) == 0 {
		return slices.Concat(a, b)
	}
	return slices.DeleteFunc(slices.Clone(b), func(login string) bool {
		return !slices.ContainsFunc(a, func(other string) bool { return strings.EqualFold(other, login) })
	})
}

func stricter(p, earlier review.Policy) review.Policy {
	p.Production = p.Production || earlier.Production
	p.StatefulTypes = slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.StatefulTypes, earlier.StatefulTypes))))
	p.Exceptions = slices.DeleteFunc(slices.Clone(p.Exceptions), func(e review.Exception) bool { return !contains(earlier.Exceptions, e) })
	if len(earlier.Scope) > 0 && !contains(append(slices.Clone(p.EarlierScopes), p.Scope), earlier.Scope) {
		p.EarlierScopes = append(slices.Clone(p.EarlierScopes), earlier.Scope)
	}
	return p
}

func contains[T any](items []T, want T) bool {
	return slices.ContainsFunc(items, func(item T) bool { return reflect.DeepEqual(item, want) })
}
