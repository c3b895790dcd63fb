package review

import (
	"bytes"
	"iter"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/pkg/plan"
)

// policyAttributes hold an IAM policy on whichever AWS type has them, so a type
// that this version has never met is judged too.
var policyAttributes = []string{
	"policy", "assume_role_policy", "inline_policy", "policy_document", "access_policy", "access_policies", "resource_policy",
	"repository_policy", "delivery_destination_policy", "assume_role_policy_document",
}

// policyPaths are the types that keep a policy somewhere else.
var policyPaths = map[string][]string{
	"aws_organizations_resource_policy":              {"content"},
	"aws_s3control_multi_region_access_point_policy": {"details.policy"},
}

// grantNothing have a policy that only filters what other policies allow, or
// that is not about access.
var grantNothing = set(`aws_vpc_endpoint aws_vpc_endpoint_policy aws_ecr_lifecycle_policy aws_iot_policy_attachment
	aws_cloudwatch_log_data_protection_policy aws_sns_topic_data_protection_policy`)

type deferredDocument struct {
	address    string
	statements []statement
}

func (r *reviewer) judgeDataSource(c change) {
	after := field{c.After, c.AfterUnknown}
	switch c.Type {
	case "aws_iam_policy_document":
		if after.get("statement").unknown() {
			r.findUnknown(c.Address, "statement")
		}
		statements := documentStatements(after)
		for _, text := range after.texts("source_policy_documents", "override_policy_documents") {
			merged, _ := r.parsePolicy([]byte(text))
			statements = append(statements, merged...)
		}
		r.documents = append(r.documents, deferredDocument{c.Address, statements})
	case "external":
		r.find(provisioner, c.Address, say("Its program runs during apply."))
	case "google_iam_policy":
		r.reportGrants(c.Address, googleBindings(after.get("binding"), false), nil)
	}
}

func (r *reviewer) judgePolicies(c change, before, after field) {
	// Many other providers, such as those for S3-compatible storage, take AWS's format.
	isAWS := providerOf(c.Type) == "aws"
	if !isAWS && !isUnrecognized(c.Type) || grantNothing[c.Type] {
		return
	}
	attributes := policyPaths[c.Type]
	if attributes == nil {
		attributes = policiesOf(after)
	}
	for _, attribute := range attributes {
		now := after.get(attribute)
		if !now.hasUnknown() && bytes.Equal(now.Raw(), before.get(attribute).Raw()) {
			continue
		}
		old, _ := r.statementsIn(before.get(attribute))
		statements, readable := r.statementsIn(now)
		required := isAWS && (attribute == "assume_role_policy" || strings.HasSuffix(c.Type, "_policy"))
		if now.unknown() || slices.ContainsFunc(slices.Collect(now.each()), func(block field) bool { return block.anyUnknown("policy") }) {
			r.noteUnknown(c, attribute, required || !now.unknown(), old)
		} else if !readable && (strings.HasPrefix(c.Type, "aws_iam_") || bytes.Contains(now.Raw(), []byte("Statement"))) {
			r.find(unknownAccess, c.Address, say("%s is not a policy document that can be assessed.", paths(attribute)))
		}
		if readable && !now.unknown() {
			r.judgeStatements(c.Address, old, statements)
		}
	}
}

// policiesOf returns the policyAttributes that v has, known or not.
func policiesOf(v field) (names []string) {
	for _, name := range policyAttributes {
		if v.Get(name).Exists() || v.mask.Get(name).Exists() {
			names = append(names, name)
		}
	}
	return names
}

// statementsIn reads a policy, or blocks that each have one.
func (r *reviewer) statementsIn(v field) (statements []statement, readable bool) {
	readable = true
	for item := range v.each() {
		if item.Kind() == plan.Object {
			item = item.get("policy")
		}
		if present(item) {
			more, ok := r.parsePolicy(item.Bytes())
			statements, readable = append(statements, more...), readable && ok
		}
	}
	return statements, readable
}

func (r *reviewer) judgeStatements(address string, before, after []statement) {
	var grants []grant
	for _, s := range after {
		if !s.deny {
			grants = s.appendGrants(grants, before, after)
		}
	}
	for _, s := range before {
		if s.deny && s.isLifted(after) {
			grants = append(grants, grant{rule: broadPermission, sentence: "A Deny statement is removed or narrowed%s."})
		}
	}
	r.reportGrants(address, grants, nil)
}

// request is one of the things that a statement allows or denies.
type request struct{ principal, action, resource string }

func (s statement) requests() iter.Seq[request] {
	return func(yield func(request) bool) {
		for _, principal := range s.principals.each() {
			for _, action := range s.actions.each() {
				for _, resource := range s.resources.each() {
					if !yield(request{principal, action, resource}) {
						return
					}
				}
			}
		}
	}
}

func (s statement) saidBy(others []statement, q request) bool {
	return slices.ContainsFunc(others, func(other statement) bool { return other.includes(s, q) })
}

// appendGrants appends what s, one of now, allows beyond the earlier statements.
func (s statement) appendGrants(grants []grant, earlier, now []statement) []grant {
	narrowed := slices.ContainsFunc(s.conditions, condition.narrowsWho)
	scoped := slices.ContainsFunc(s.conditions, condition.narrowsWhat)
	for q := range s.requests() {
		var g grant
		isNew := !s.saidBy(earlier, q)
		switch {
		case q.principal == "":
			g = identityGrant(q.action, q.resource, scoped || isFenced(q, s, now, condition.deniesOtherResources))
		case !narrowed && s.isOpenTo(q.principal) && !isFenced(q, s, now, condition.deniesOtherCallers):
			g = grant{rule: publicPrincipal, sentence: "A policy newly allows anyone, with no condition on who calls%s.", shown: q.action}
			if s.trustsCI(q.principal) {
				g.sentence, g.shown = anyRepository, q.principal
			}
			isNew = isNew || isFenced(q, s, earlier, condition.deniesOtherCallers)
		case !slices.ContainsFunc(earlier, func(e statement) bool { return e.trusts(s, q.principal) }):
			g = grant{rule: newTrust, sentence: "A policy trusts a new principal%s.", shown: q.principal}
		case isWildcard(q.action):
			g = grant{rule: broadPermission, sentence: wildcardAction, shown: q.action}
		}
		if g.rule != nil && isNew {
			grants = append(grants, g)
		}
	}
	return grants
}

// isOpenTo reports whether strangers can be this principal.
func (s statement) isOpenTo(principal string) bool {
	return principal == "*" || strings.HasPrefix(principal, "arn:") && matchesAnyone(principal) || openIssuers[principal] || s.trustsCI(principal)
}

func (s statement) trustsCI(principal string) bool {
	if principal == Unknown { // a provider that this plan creates, which the conditions may name
		return slices.ContainsFunc(s.conditions, func(c condition) bool { return isCIIssuer(c.key) })
	}
	return strings.Contains(principal, ":oidc-provider/") && isCIIssuer(principal)
}

// isFenced reports whether one of the statements denies the request that allow
// permits, except where it meets a condition. A Deny applies only if all its
// conditions hold, so each of them has to be such a fence.
func isFenced(q request, allow statement, statements []statement, fences func(condition) bool) bool {
	return slices.ContainsFunc(statements, func(s statement) bool {
		if !s.deny || !s.actions.includes(q.action, allow.actions, true) || !s.resources.includes(q.resource, allow.resources, false) {
			return false
		}
		if s.principals.not {
			return len(s.conditions) == 0 && !slices.ContainsFunc(s.principals.items, s.isOpenTo)
		}
		isLoose := func(c condition) bool { return !fences(c) && !c.exemptsServices() }
		return s.principals.includes(q.principal, allow.principals, false) &&
			slices.ContainsFunc(s.conditions, fences) && !slices.ContainsFunc(s.conditions, isLoose)
	})
}

// trusts reports whether s already lets in the callers that other does.
func (s statement) trusts(other statement, principal string) bool {
	s.actions, s.resources = pattern{items: []string{"*"}}, pattern{items: []string{"*"}}
	return s.includes(other, request{principal: principal})
}

// isLifted reports whether something that s denied is no longer denied.
func (s statement) isLifted(now []statement) bool {
	for q := range s.requests() {
		if !s.saidBy(now, q) {
			return true
		}
	}
	return false
}
