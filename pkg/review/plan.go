package review

import (
	"cmp"
	"io"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/tfseal/tfseal/pkg/plan"
	"github.com/tfseal/tfseal/pkg/redact"
)

// Plan reviews the JSON of a saved plan, in one pass. The Secrets are those it
// hid, for use on other text about the same plan. Input that is not a plan
// gives plan.ErrUnreadable.
func Plan(in io.Reader, p Policy) (*Review, *redact.Secrets, error) {
	return PlanHiding(in, &p, nil)
}

// PlanHiding is Plan for the job that made the plan. It also hides that job's
// own secrets, and records in p where they appear. Under that p, Plan makes the
// same review in a job that has other secrets.
func PlanHiding(in io.Reader, p *Policy, job *redact.Secrets) (*Review, *redact.Secrets, error) {
	if err := p.Validate(); err != nil {
		return nil, nil, err
	}
	r := newReviewer(*p)
	summary, err := plan.Read(in, r)
	if err != nil {
		return nil, nil, err
	}
	out := r.finish(summary, job)
	p.SecretPositions = r.policy.SecretPositions
	return out, r.secrets, nil
}

// reviewer gathers a review as the plan streams by. A secret may be marked
// after its copies were read, so all it holds is in clear until finish.
type reviewer struct {
	judgement
	secrets *redact.Secrets
	derived derivedPlaces
	differ  differ
	config  configuration

	review  Review
	actions map[string][]string
}

func newReviewer(p Policy) *reviewer {
	r := &reviewer{judgement: judgement{policy: p, source: newSource()}, secrets: &redact.Secrets{}, config: newConfiguration(), actions: map[string][]string{}}
	r.derived = newDerivedPlaces(p.Derived)
	r.review = Review{Schema: Schema, Details: Names, Resources: []Resource{}}
	if p.Details == Values {
		r.review.Details = Values
	}
	r.differ = differ{values: p.Details == Values, secrets: r.secrets, distinct: map[string]*Attribute{}}
	return r
}

// Change implements plan.Visitor.
func (r *reviewer) Change(c *plan.Change) {
	r.learnSecrets(c)
	e := effectOf(c)
	r.countExisting(c)
	if e == 0 && c.Section != plan.Deferred {
		return
	}
	res := r.describe(c, e)
	switch c.Section {
	case plan.Drift:
		// A refresh often turns null into empty, which nobody changed.
		if e != updates || len(res.Attributes) > 0 {
			r.review.Drift = append(r.review.Drift, res)
		}
		return
	case plan.Deferred:
		r.review.Deferred = append(r.review.Deferred, res)
		return
	case plan.Outputs:
		res.Address = "output." + c.Address
		r.review.Outputs = append(r.review.Outputs, res)
	case plan.Resources:
		r.review.Counts.add(e)
		r.review.Resources = append(r.review.Resources, res)
		r.judge(change{c, e, res.Attributes})
	}
	if e.has(unknownEffect) {
		r.find(unknownAction, res.Address, say("This version of tfseal does not know the action %s.", facts(res.Actions...)))
	}
}

func (r *reviewer) describe(c *plan.Change, e effect) Resource {
	res := Resource{
		Address: c.Address, Actions: r.actionList(c.Actions), Imported: c.Importing, Deposed: c.Deposed, Reason: string(c.Reason),
	}
	if e.has(moves) {
		res.MovedFrom = c.PreviousAddress
	}
	// A forgotten object keeps its values; listing them would read as a destroy.
	if !c.Actions.Forget() {
		res.Attributes = r.differ.diff(c)
	}
	return res
}

// actionList returns one shared slice for each list of actions.
func (r *reviewer) actionList(actions tfjson.Actions) []string {
	key := make([]byte, 0, 32)
	for _, a := range actions {
		key = append(append(key, a...), 0xff) // never part of UTF-8
	}
	list, ok := r.actions[string(key)]
	if !ok {
		list = make([]string, len(actions))
		for i, a := range actions {
			list[i] = string(a)
		}
		r.actions[string(key)] = list
	}
	return list
}

func (r *reviewer) finish(s *plan.Summary, job *redact.Secrets) *Review {
	slices.Sort(s.Invocations)
	slices.SortStableFunc(s.FailedChecks, func(a, b plan.FailedCheck) int { return cmp.Compare(a.Address, b.Address) })
	out := r.review // a copy, so that the result does not keep r alive
	out.Errored, out.Invocations = s.Errored, s.Invocations
	out.Changes = len(out.Resources)+len(out.Outputs)+len(out.Deferred)+len(out.Invocations) > 0

	r.judgePlan(s, &out)

	r.config.addSecrets(r.secrets, r.policy.SecretVariables)
	if job != nil {
		r.policy.SecretPositions = r.locate(job, &out)
	}
	r.addPositions(&out)
	hide := &redactor{secrets: r.secrets, values: out.Details == Values}
	for _, list := range out.lists() {
		for i := range list {
			hide.resource(&list[i])
		}
	}
	for _, a := range r.differ.distinct {
		hide.attribute(a)
	}
	for i, address := range out.Invocations {
		out.Invocations[i] = hide.address(address)
	}
	out.Findings, out.Verdict = r.conclude(hide)
	out.add(r.policy, r.policy.Reported)
	return &out
}
