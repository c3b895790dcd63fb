package review

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/pkg/plan"
)

// policyAttributes hold an IAM policy on whichever AWS type has them, so a type
// that this version has never met is judged too.
var policyAttributes = []string{
	"policy", "assume_role_policy", "inline_policy", "policy_document", "access_policy", "access_policies", "resource_policy",
	"repository_policy", "delivery_destination_policy",
}

// policyPaths are the types that keep a policy somewhere else.
var policyPaths = map[string][]string{
	"aws_organizations_resource_policy":              {"content"},
	"aws_s3control_multi_region_access_point_policy": {"details.policy"},
}

// grantNothing have a policy that only filters what other policies allow, or
// that is not about access.
var grantNothing = set(`aws_vpc_endpoint aws_vpc_endpoint_policy aws_ecr_lifecycle_policy aws_iot_policy_attachment`)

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
	if !strings.HasPrefix(c.Type, "aws_") || grantNothing[c.Type] {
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
		required := attribute == "assume_role_policy" || strings.HasSuffix(c.Type, "_policy")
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
			grants = s.appendGrants(grants, before)
		}
	}
	for _, s := range before {
		if s.deny && s.isLifted(after) {
			grants = append(grants, liftedDeny(s, after))
		}
	}
	r.reportGrants(address, grants, nil)
}

func (s statement) saidBy(others []statement, principal, action, resource string) bool {
	return slices.ContainsFunc(others, func(other statement) bool { return other.includes(s, principal, action, resource) })
}

// appendGrants appends what s allows beyond the earlier statements.
func (s statement) appendGrants(grants []grant, earlier []statement) []grant {
	narrowed := slices.ContainsFunc(s.conditions, condition.narrowsWho)
	for _, principal := range s.principals.each() {
		trusted := slices.ContainsFunc(earlier, func(e statement) bool { return e.trusts(s, principal) })
		for _, action := range s.actions.each() {
			for _, resource := range s.resources.each() {
				var g grant
				switch {
				case principal == "":
					g = identityGrant(action, resource)
				case isPublic(principal) && !narrowed:
					g = grant{rule: publicPrincipal, sentence: "A policy newly allows anyone, with no condition that narrows who%s.", shown: action}
				case !trusted:
					g = grant{rule: newTrust, sentence: "A policy trusts a new principal%s.", shown: principal}
				case isWildcard(action):
					g = grant{rule: broadPermission, sentence: wildcardAction, shown: action}
				}
				if g.rule != nil && !slices.Contains(grants, g) && !s.saidBy(earlier, principal, action, resource) {
					grants = append(grants, g)
				}
			}
		}
	}
	return grants
}

// trusts reports whether s already lets in the callers that other does.
func (s statement) trusts(other statement, principal string) bool {
	s.actions, s.resources = pattern{items: []string{"*"}}, pattern{items: []string{"*"}}
	return s.includes(other, principal, "", "")
}

const wildcardAction = "It newly allows a wildcard action on a scoped resource%s."

func identityGrant(action, resource string) grant {
	switch everywhere := isEveryResource(resource); {
	case everywhere && isWildcard(action) && !onlyReads(action):
		return grant{rule: adminAccess, sentence: "It newly allows a wildcard action on every resource%s.", shown: action}
	case everywhere:
		return grant{rule: broadPermission, sentence: "It newly allows an action on every resource%s.", shown: action}
	case isWildcard(action):
		return grant{rule: broadPermission, sentence: wildcardAction, shown: action}
	}
	return grant{}
}

func isWildcard(action string) bool { return strings.ContainsAny(action, "*?") }

// onlyReads accepts wildcards such as ec2:Describe*, which many services offer
// on every resource or not at all.
func onlyReads(action string) bool {
	service, operation, _ := strings.Cut(strings.ToLower(action), ":")
	return !isWildcard(service) && slices.ContainsFunc([]string{"describe", "list", "get", "batchget"}, func(verb string) bool {
		return strings.HasPrefix(operation, verb)
	})
}

// isEveryResource accepts "*" and ARNs that name nothing but a service.
func isEveryResource(resource string) bool {
	arn := strings.SplitN(resource, ":", 4)
	return resource != "" && strings.Trim(resource, "*:/") == "" || arn[0] == "arn" && strings.HasSuffix(resource, "*") && (len(arn) < 4 || strings.Trim(arn[3], "*:/") == "")
}

// isLifted reports whether something that s denied is no longer denied.
func (s statement) isLifted(now []statement) bool {
	for _, principal := range s.principals.each() {
		for _, action := range s.actions.each() {
			for _, resource := range s.resources.each() {
				if !s.saidBy(now, principal, action, resource) {
					return true
				}
			}
		}
	}
	return false
}

// liftedDeny is red where the Deny was all that kept a public Allow private.
func liftedDeny(deny statement, now []statement) grant {
	aboutCallers := func(s statement) bool {
		return s.deny && (s.principals.not || slices.ContainsFunc(s.conditions, func(c condition) bool { return callerKeys[c.key] }))
	}
	public := func(s statement) bool {
		return !s.deny && slices.ContainsFunc(s.principals.each(), isPublic) && !slices.ContainsFunc(s.conditions, condition.narrowsWho)
	}
	if aboutCallers(deny) && !slices.ContainsFunc(now, aboutCallers) && slices.ContainsFunc(now, public) {
		return grant{rule: publicPrincipal, sentence: "A policy allows anyone, and loses the Deny that narrowed who%s."}
	}
	return grant{rule: broadPermission, sentence: "A Deny statement is removed or narrowed%s."}
}
