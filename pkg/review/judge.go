package review

import (
	tfjson "github.com/hashicorp/terraform-json"

	"github.com/tfseal/tfseal/pkg/plan"
)

// judgement is what the rules gather as the plan streams by.
type judgement struct {
	policy   Policy
	findings []draft
	effects  []effect // of each changed resource
	renames  renames
	// existing counts the managed resources in the state before the plan.
	existing int
	// Of those, destroyed and replaced count the ones that go.
	destroyed, replaced int
	unrecognized        int

	// Access that can be judged only with the source, which comes last.
	source    source
	unknowns  []unknownAttribute
	pending   []pendingFinding
	documents []deferredDocument
	document  plan.Document
}

// change is a resource's change with what the rules share about it.
type change struct {
	*plan.Change
	effect     effect
	attributes []*Attribute
}

// countExisting must see every change, including those that do nothing.
func (r *reviewer) countExisting(c *plan.Change) {
	if c.Section == plan.Resources && c.Mode == tfjson.ManagedResourceMode && c.Deposed == "" && c.Before.Kind() != plan.Null {
		r.existing++
	}
}

// judge applies the rules about one resource.
func (r *reviewer) judge(c change) {
	r.effects = append(r.effects, c.effect)
	if c.Mode == tfjson.DataResourceMode && !c.effect.has(replaces|forgets|imports) {
		r.judgeDataSource(c)
		return
	}
	r.count(c)
	r.judgeScope(c)
	r.judgeLifecycle(c)
	r.judgeSafeguards(c)
	r.judgeAuthoritative(c)
	if c.effect.has(creates | updates | replaces | unknownEffect) {
		before, after := c.baseline(), field{c.After, c.AfterUnknown}
		r.judgeNetwork(c, before, after)
		r.judgePolicies(c, before, after)
		r.judgeBindings(c, before, after)
		r.judgeExpiry(c, before, after)
	}
}

func (r *reviewer) count(c change) {
	switch {
	case c.Deposed != "":
	case c.effect.has(deletes):
		r.destroyed++
	case c.effect.has(replaces) && !utilities[providerOf(c.Type)]:
		r.replaced++
	}
	if c.effect.has(creates|updates|replaces|deletes) && isUnrecognized(c.Type) {
		r.unrecognized++
	}
}

// judgePlan applies the rules that need the whole plan.
func (r *reviewer) judgePlan(s *plan.Summary, out *Review) {
	r.judgeWhole(s)
	r.judgeMassDestroy()
	r.judgeDrift(out.Resources)
	r.judgeProvisioners(out.Resources)
	r.judgeUnknowns()
	r.judgePending()
	r.suggestMoves()
	out.Cost, out.Unrecognized = r.policy.Cost, r.unrecognized
	r.unknowns, r.pending, r.documents, r.renames = nil, nil, nil, renames{} // make room for the findings
}
