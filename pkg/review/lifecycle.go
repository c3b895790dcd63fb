package review

import (
	"slices"
	"strconv"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/tfseal/tfseal/pkg/plan"
)

func (r *reviewer) judgeScope(c change) {
	e := c.outside(r.policy.Scope)
	for _, scope := range r.policy.EarlierScopes {
		e |= c.outside(scope)
	}
	if e != 0 {
		r.find(outOfScope, c.Address, say("This change (%s) is outside the root's scope in .tfseal.yml.", facts(e.names()...)))
		return
	}
	if e := c.outside(r.policy.Expect); e != 0 {
		r.find(outOfScope, c.Address, say("This change (%s) is not listed in the expect input.", facts(e.names()...)))
	}
}

// outside returns the effects that a declared scope does not allow. Moving an
// object into the scope does not allow changing it in the same plan.
func (c change) outside(scope []Allowed) effect {
	if len(scope) == 0 {
		return 0
	}
	e := uncovered(scope, c.Address, c.effect)
	if c.effect.has(moves) {
		e |= uncovered(scope, c.PreviousAddress, c.effect&^moves)
	}
	return e
}

func (r *reviewer) judgeLifecycle(c change) {
	kind := r.stateful(c)
	switch {
	case c.effect.has(deletes):
		r.renames.destroyed(c, len(r.findings))
		r.judgeDestroy(c, kind)
	case c.effect.has(unknownEffect) && kind != nil && slices.Contains(c.Actions, tfjson.ActionDelete):
		r.find(kind.destroy, c.Address, kind.destroyed().then(c.recovery()))
	case c.effect.has(replaces):
		r.judgeReplace(c, kind)
	case c.effect.has(updates) && kind != nil && kind.update != nil:
		r.find(kind.update, c.Address, kind.updated().then(c.changed()))
	case c.effect.has(forgets) && c.effect.has(creates):
		r.find(forgotten, c.Address, say("A new one is created. The old one keeps existing, but leaves the state.").then(c.forcedBy()))
	case c.effect.has(forgets):
		r.find(forgotten, c.Address, say("It keeps existing, but leaves the state."))
	case c.effect == creates:
		r.renames.created(c)
	}
	if c.Importing {
		r.find(imported, c.Address, say("An existing object is imported%s.", aside(field{Value: c.Before}.texts("id")...)).then(c.changed()))
	}
}

// judgeDestroy makes exactly one finding, which suggestMoves may add to.
func (r *reviewer) judgeDestroy(c change, kind *statefulKind) {
	spared := r.spared(c)
	if kind != nil && spared == "" {
		r.find(kind.destroy, c.Address, kind.destroyed().then(c.cause()).then(c.recovery()))
		return
	}
	rule, what := statelessDestroy, "It is destroyed."
	if c.firstClue(keepers) != "" {
		what = "It is removed."
	}
	disks, holdData := c.lostDisks()
	if holdData {
		rule = statefulDestroy
	}
	r.find(rule, c.Address, say(what).then(c.cause()).then(say(spared)).then(disks))
}

func (r *reviewer) judgeReplace(c change, kind *statefulKind) {
	spared := r.spared(c)
	if kind != nil && spared == "" {
		r.find(kind.replace, c.Address, kind.replaced().then(c.cause()).then(c.recovery()))
		return
	}
	rule, what := statelessReplace, "It is destroyed and then created again."
	if c.Actions.CreateBeforeDestroy() {
		what = "It is replaced, the new one being created first."
	}
	disks, holdData := c.lostDisks()
	if holdData {
		rule = statefulReplace
	}
	r.find(rule, c.Address, say(what).then(c.cause()).then(say(spared)).then(disks))
}

// Below these numbers, a plan that takes most of a root is an ordinary change
// to a small root. Replacements are the more common, so it takes more of them.
const manyDestroys, manyReplacements = 5, 20

func (r *reviewer) judgeMassDestroy() {
	lost := r.destroyed + r.replaced
	switch {
	case r.policy.Destroy:
	case r.destroyed >= manyDestroys && 2*r.destroyed > r.existing:
		r.find(massDestroy, "", say("The plan destroys "+outOf(r.destroyed, r.existing)+" existing resources."))
	case lost >= manyReplacements && 2*lost > r.existing:
		r.find(massDestroy, "", say("The plan destroys or replaces "+outOf(lost, r.existing)+" existing resources."))
	}
}

func outOf(some, all int) string {
	if some >= all {
		return "all " + strconv.Itoa(some)
	}
	return strconv.Itoa(some) + " of the " + strconv.Itoa(all)
}

var causes = map[tfjson.ActionReason]string{
	tfjson.ActionReasonReplaceBecauseTainted:         "It is tainted.",
	tfjson.ActionReasonReplaceByRequest:              "The plan was made with -replace.",
	tfjson.ActionReasonReplaceByTriggers:             "replace_triggered_by forces the replacement.",
	tfjson.ActionReasonDeleteBecauseNoResourceConfig: "Its block is no longer in the configuration.",
	tfjson.ActionReasonDeleteBecauseNoModule:         "Its module is no longer in the configuration.",
	tfjson.ActionReasonDeleteBecauseWrongRepetition:  "Its block changed its use of count or for_each.",
	tfjson.ActionReasonDeleteBecauseCountIndex:       "Its index is beyond the new count.",
	tfjson.ActionReasonDeleteBecauseEachKey:          "Its key is no longer in for_each.",
	tfjson.ActionReasonDeleteBecauseNoMoveTarget:     "It was moved to an address that is not in the configuration.",
}

func (c change) cause() message {
	if c.Deposed != "" {
		return say("This is the deposed object left by an earlier replacement.")
	}
	return say(causes[c.Reason]).then(c.forcedBy())
}

func (c change) forcedBy() message {
	var forcing []string
	for _, a := range c.attributes {
		if a.ForcesReplacement {
			forcing = append(forcing, a.Path)
		}
	}
	if forcing == nil {
		for steps := range c.ReplacePaths.All() {
			forcing = append(forcing, steps.First().Text())
		}
		slices.Sort(forcing)
		forcing = slices.Compact(forcing)
	}
	if forcing == nil {
		return message{}
	}
	return say("The change to %s forces the replacement.", paths(forcing...))
}

func (c change) changed() message {
	if len(c.attributes) == 0 {
		return message{}
	}
	changed := make([]string, len(c.attributes))
	for i, a := range c.attributes {
		changed[i] = a.Path
	}
	return say("Changed: %s.", paths(changed...))
}

// judgeWhole makes the findings that are not about one resource.
func (r *reviewer) judgeWhole(s *plan.Summary) {
	if s.Errored {
		r.find(erroredPlan, "", say("Planning failed, so this list of changes is partial."))
	}
	switch {
	case r.policy.Targeted:
		r.find(incompletePlan, "", say("The plan was made with -target, so it leaves out every other change."))
	case s.Incomplete && !s.Errored && len(r.review.Deferred) == 0:
		r.find(incompletePlan, "", say("Terraform marks the plan as incomplete, as it does with -target."))
	}
	for _, d := range r.review.Deferred {
		r.find(incompletePlan, d.Address, say("Its change is deferred to a later plan and is not reviewed here."))
	}
	for _, address := range s.Invocations {
		r.find(actionInvocation, address, say("This action runs during apply."))
	}
	for _, check := range s.FailedChecks {
		r.find(failedCheck, check.Address, say("A condition does not hold%s.", aside(check.Problems...)))
	}
	for _, file := range r.policy.GuardFiles {
		r.find(guardFile, file, say("This change edits a file that controls how plans are reviewed or applied."))
	}
}

func (r *reviewer) judgeProvisioners(resources []Resource) {
	if len(r.source.provisioners) == 0 {
		return
	}
	for i, res := range resources {
		types := r.source.provisioners[withoutKeys(res.Address)]
		switch e := r.effects[i]; {
		case types == nil:
		case e.has(creates | replaces):
			r.find(provisioner, res.Address, say("It has provisioners (%s), which run when it is created or destroyed.", facts(types...)))
		case e.has(deletes) && res.Deposed == "":
			r.find(provisioner, res.Address, say("It has provisioners (%s). Those with when = destroy will run.", facts(types...)))
		}
	}
}

func (r *reviewer) judgeDrift(resources []Resource) {
	drift := make(map[string]*Resource, len(r.review.Drift))
	for i := range r.review.Drift {
		drift[r.review.Drift[i].Address] = &r.review.Drift[i]
	}
	for i, res := range resources {
		d := drift[res.Address]
		switch e := r.effects[i]; {
		case d == nil || res.Deposed != d.Deposed:
		case e.has(creates) && slices.Contains(d.Actions, string(tfjson.ActionDelete)):
			r.find(driftOverwritten, res.Address, say("It was deleted outside Terraform, and this plan creates it again."))
		case e.has(updates | replaces):
			if lost := overwritten(d.Attributes, res.Attributes); lost != nil {
				r.find(driftOverwritten, res.Address, say("This plan overwrites what was changed outside Terraform: %s.", paths(lost...)))
			}
		}
	}
}

// overwritten returns the drifted paths that the plan sets. A value that is
// merely computed again, such as an etag, is not one.
func overwritten(drifted, planned []*Attribute) []string {
	exact, inside := map[string]bool{}, map[string]bool{}
	for _, a := range planned {
		if a.After != Unknown {
			path := withoutIndexes(a.Path)
			exact[path] = true
			for outer := range outerPaths(path) {
				inside[outer] = true
			}
		}
	}
	var lost []string
	for _, a := range drifted {
		path := withoutIndexes(a.Path)
		hit := exact[path] || inside[path]
		for outer := range outerPaths(path) {
			hit = hit || exact[outer]
		}
		if hit {
			lost = append(lost, a.Path)
		}
	}
	return lost
}
