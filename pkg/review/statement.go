package review

import (
	"slices"
	"strings"

	"github.com/tfseal/tfseal/pkg/plan"
)

// statement is one statement of an AWS policy.
type statement struct {
	deny bool
	// principals is empty in an identity's own policy.
	principals, actions, resources pattern
	conditions                     []condition
}

// pattern is a list of wildcards or, with not, everything but them.
type pattern struct {
	items []string
	not   bool
}

type condition struct {
	operator, key string
	values        []string
}

// each returns what the pattern grants, taking "all but" as all.
func (p pattern) each() []string {
	if p.not {
		return []string{"*"}
	}
	if len(p.items) == 0 {
		return []string{""}
	}
	return p.items
}

// includes reports whether p has all that item, one of from.each(), has.
func (p pattern) includes(item string, from pattern, fold bool) bool {
	matches := func(own string) bool {
		return match(own, item) || fold && match(strings.ToLower(own), strings.ToLower(item))
	}
	switch {
	case p.not && from.not:
		return !slices.ContainsFunc(p.items, func(excluded string) bool { return !slices.Contains(from.items, excluded) })
	case p.not:
		return item != Unknown && !strings.Contains(item, "*") && !slices.ContainsFunc(p.items, matches)
	}
	return slices.ContainsFunc(p.each(), matches)
}

// includes reports whether s already says what other says about one request.
func (s statement) includes(other statement, q request) bool {
	if s.deny != other.deny || !s.actions.includes(q.action, other.actions, true) ||
		!s.resources.includes(q.resource, other.resources, false) || !s.principals.includes(q.principal, other.principals, false) {
		return false
	}
	for _, c := range s.conditions {
		if !slices.ContainsFunc(other.conditions, c.impliedBy) {
			return false
		}
	}
	return true
}

func (c condition) impliedBy(other condition) bool {
	if c.operator != other.operator || c.key != other.key {
		return false
	}
	few, many := other.values, c.values
	if strings.Contains(c.operator, "not") {
		few, many = many, few
	}
	return !slices.ContainsFunc(few, func(v string) bool { return !slices.Contains(many, v) })
}

// parsePolicy reads a policy document. It is not ok unless text is one.
func (r *reviewer) parsePolicy(text []byte) (statements []statement, ok bool) {
	list := field{Value: r.document.Parse(text).Get("Statement")}
	for v := range list.each() {
		s := statement{
			deny:      v.get("Effect").is("Deny"),
			actions:   patternOf(v.texts("Action"), v.texts("NotAction")),
			resources: patternOf(v.texts("Resource"), v.texts("NotResource")),
		}
		s.principals = patternOf(principalsOf(v.Get("Principal")), principalsOf(v.Get("NotPrincipal")))
		for operator := range v.Get("Condition").All() {
			for key := range operator.All() {
				s.conditions = append(s.conditions, newCondition(string(operator.Key()), string(key.Key()), textsOf(key)))
			}
		}
		statements = append(statements, s)
	}
	return statements, list.Exists()
}

func textsOf(v plan.Value) []string {
	var texts []string
	for item := range (field{Value: v}).each() {
		texts = append(texts, item.Text())
	}
	return texts
}

func principalsOf(v plan.Value) []string {
	if v.Kind() != plan.Object {
		return textsOf(v)
	}
	var principals []string
	for kind := range v.All() {
		principals = append(principals, textsOf(kind)...)
	}
	return principals
}

func patternOf(items, excluded []string) pattern {
	if len(excluded) > 0 {
		return pattern{excluded, true}
	}
	return pattern{items: items}
}

func newCondition(operator, key string, values []string) condition {
	return condition{strings.ToLower(operator), strings.ToLower(key), values}
}

// documentStatements reads the blocks of an aws_iam_policy_document.
func documentStatements(document field) []statement {
	identifiers := func(blocks field) (list []string) {
		for block := range blocks.each() {
			list = append(list, block.textsOrUnknown("identifiers")...)
		}
		if blocks.unknown() {
			list = append(list, Unknown)
		}
		return list
	}
	var statements []statement
	for v := range document.get("statement").each() {
		s := statement{
			deny:       v.get("effect").is("Deny"),
			principals: patternOf(identifiers(v.get("principals")), identifiers(v.get("not_principals"))),
			actions:    patternOf(v.textsOrUnknown("actions"), v.textsOrUnknown("not_actions")),
			resources:  patternOf(v.textsOrUnknown("resources"), v.textsOrUnknown("not_resources")),
		}
		for c := range v.get("condition").each() {
			s.conditions = append(s.conditions, newCondition(c.get("test").Text(), c.get("variable").Text(), c.textsOrUnknown("values")))
		}
		statements = append(statements, s)
	}
	return statements
}
