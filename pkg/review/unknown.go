package review

import (
	"slices"
	"strings"
)

// accessAttributes decide who gets in, and are often computed when not set.
var accessAttributes = set(strings.Join(policyAttributes, " ") + ` ingress security_rule ` + strings.Join(computedGrants, " "))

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

func (r *reviewer) findUnknown(address string, attributes ...string) {
	r.find(unknownAccess, address, say("The access that %s allows is unknown until apply, so it cannot be assessed.", paths(attributes...)))
}

// noteUnknown postpones the finding until the configuration tells whether the
// attribute is set at all.
func (r *reviewer) noteUnknown(c change, attribute string, certain bool, before []statement) {
	r.unknowns = append(r.unknowns, unknownAttribute{c.Address, attribute, certain || c.effect.has(updates), before})
}

func (r *reviewer) judgeUnknowns() {
	users := map[string][]unknownAttribute{} // by the block that they refer to
	for _, u := range r.unknowns {
		references, isSet := r.source.references[setting{withoutKeys(u.address), u.attribute}]
		if u.certain || isSet && !r.source.isNull(references) {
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
