package review

import (
	"slices"
	"strings"
)

// accessAttributes decide who gets in, and are often computed when not set.
var accessAttributes = set(strings.Join(policyAttributes, " ") + ` ingress security_rule scope
	ec2_inbound_permission ip_rule ip_rules ip_restriction scm_ip_restriction allowed_ip_range ` + strings.Join(computedGrants, " "))

// computedGrants are the access attributes that bindings read.
var computedGrants = []string{"managed_policy_arns", "acl", "access_control_policy", "role_entity", "access", "allowed_principals"}

// unknownAttribute is an access attribute whose value apply will decide.
type unknownAttribute struct {
	address, attribute string
	// certain is false if the provider may just be filling in a default.
	certain bool
	// before is the policy that it replaces, if it is one.
	before []statement
}

const accessIsUnknown = "The access that %s allows is unknown until apply, so it cannot be assessed."

func (r *reviewer) findUnknown(address string, attributes ...string) {
	r.find(unknownAccess, address, say(accessIsUnknown, paths(attributes...)))
}

// noteUnknown postpones the finding until the configuration tells whether the
// attribute is set at all.
func (r *reviewer) noteUnknown(c change, attribute string, certain bool, before []statement) {
	r.unknowns = append(r.unknowns, unknownAttribute{c.Address, attribute, certain || c.effect.has(updates), before})
}

// pendingFinding depends on how the source sets an attribute. The source comes
// last in a plan.
type pendingFinding struct {
	address string
	// decide returns a nil rule if there is nothing to find.
	decide func(s *source, block string) (*rule, message)
}

func (r *reviewer) postpone(c change, decide func(s *source, block string) (*rule, message)) {
	r.pending = append(r.pending, pendingFinding{c.Address, decide})
}

func (r *reviewer) judgePending() {
	for _, p := range r.pending {
		if rule, m := p.decide(&r.source, withoutKeys(p.address)); rule != nil {
			r.find(rule, p.address, m)
		}
	}
}

func (r *reviewer) judgeUnknowns() {
	users := map[string][]unknownAttribute{} // by the block that they refer to
	for _, u := range r.unknowns {
		at := location{withoutKeys(u.address), u.attribute}
		references := r.source.references[at]
		if u.certain || r.source.computes(at) {
			r.findUnknown(u.address, u.attribute)
		}
		for i, block := range references {
			if !slices.Contains(references[:i], block) {
				users[block] = append(users[block], u)
			}
		}
	}
	for _, d := range r.documents {
		// A document is read again whenever something it depends on changes.
		// What its one user already had is not new.
		var before []statement
		if u := users[withoutKeys(d.address)]; len(u) == 1 {
			before = u[0].before
		}
		r.judgeStatements(d.address, before, d.statements)
	}
}
