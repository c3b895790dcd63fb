package review

import (
	"slices"
	"strings"
)

// grant is access that a resource gives, with the finding that it earns if new.
type grant struct {
	rule *rule
	// sentence has one %s, for shown and to.
	sentence string
	// shown is what is granted and to is who gets it.
	shown, to string
	// limit is a condition or scope. A grant without one includes those with one.
	limit string
}

// reportGrants makes one finding for each rule among the grants that are new.
func (r *reviewer) reportGrants(address string, now, earlier []grant) {
	had := make(map[grant]bool, len(earlier))
	for _, g := range earlier {
		had[g] = true
	}
	now = slices.DeleteFunc(now, func(g grant) bool {
		unlimited := g
		unlimited.limit = ""
		return g.rule != unknownAccess && (had[g] || had[unlimited])
	})
	for _, rule := range []*rule{publicPrincipal, adminAccess, publicEndpoint, unknownAccess, broadPermission, newTrust} {
		var m message
		var said []string
		for _, g := range now {
			if g.rule == rule && !slices.Contains(said, g.sentence) {
				said = append(said, g.sentence)
				m = m.then(say(g.sentence, aside(valuesOf(now, g.sentence)...)))
			}
		}
		if said != nil {
			r.find(rule, address, m)
		}
	}
}

func valuesOf(grants []grant, sentence string) (values []string) {
	for _, g := range grants {
		if g.sentence == sentence {
			values = append(values, g.shown, g.to)
		}
	}
	return distinct(values)
}

func (r *reviewer) judgeBindings(c change, before, after field) {
	read := bindings[c.Type]
	if read == nil && strings.HasPrefix(c.Type, "google_") {
		read = googleIAM(c.Type)
	}
	if read == nil {
		return
	}
	var earlier []grant
	if before.Len() > 0 {
		earlier = read(before)
	}
	grants := read(after)
	if after.get("scope").unknown() && len(grants) == 1 && grants[0].rule == adminAccess {
		r.postponeAzureAdmin(c, grants[0])
		return
	}
	r.reportGrants(c.Address, grants, earlier)
	for _, attribute := range computedGrants {
		if after.get(attribute).unknown() {
			r.noteUnknown(c, attribute, false, nil)
		}
	}
}

// reach is how much a role controls.
type reach int

const (
	notAdmin reach = iota
	scopedAdmin
	fullAdmin
)

func adminOf(everything bool) reach {
	if everything {
		return fullAdmin
	}
	return scopedAdmin
}

// assignment grants a role, or an attached policy, to a principal.
func assignment(role, to string, reach reach) grant {
	switch {
	case reach == fullAdmin:
		return grant{rule: adminAccess, sentence: "It grants a built-in role or policy with full access%s.", shown: role, to: to}
	case reach == scopedAdmin:
		return grant{rule: broadPermission, sentence: "It grants full access within a limited scope%s.", shown: role, to: to}
	case role == Unknown:
		return grant{rule: newTrust, sentence: "It grants a role or policy that is unknown until apply%s.", to: to}
	}
	return grant{rule: newTrust, sentence: "It grants a role or policy%s.", shown: role, to: to}
}

func public(what string) grant {
	return grant{rule: publicPrincipal, sentence: "It grants access to anyone%s.", shown: what}
}

func unknownGrant(sentence string) grant { return grant{rule: unknownAccess, sentence: sentence} }

// trust reads a resource whose whole purpose is to let someone in.
func trust(attributes ...string) func(field) []grant {
	return func(v field) (grants []grant) {
		for _, who := range v.textsOrUnknown(attributes...) {
			grants = append(grants, grant{rule: newTrust, sentence: "It adds a trust relationship%s.", to: who})
		}
		return grants
	}
}

// publicWhen reads an attribute that makes a resource public with these values.
func publicWhen(attribute string, values ...string) func(field) []grant {
	return func(v field) []grant {
		for f := range v.get(attribute).each() {
			if f.is(values...) {
				return []grant{public(f.Text())}
			}
		}
		if f := v.get(attribute); f.hasUnknown() && (!f.unknown() || !accessAttributes[attribute]) {
			return []grant{unknownGrant(attribute + " is unknown until apply, and may make it public%s.")}
		}
		return nil
	}
}

// limited makes the attributes a limit on what read finds.
func limited(read func(field) []grant, attributes ...string) func(field) []grant {
	return func(v field) []grant {
		grants := read(v)
		for i := range grants {
			grants[i].limit = strings.Join(v.textsOrUnknown(attributes...), " ")
		}
		return grants
	}
}

// shared reads an attribute that lists who gets in, where everyone is public.
func shared(attribute, everyone string) func(field) []grant {
	return func(v field) []grant {
		if f := v.get(attribute); f.unknown() && accessAttributes[attribute] {
			return nil
		}
		grants := trust(attribute)(v)
		for i, g := range grants {
			if strings.EqualFold(g.to, everyone) {
				grants[i] = public(g.to)
			}
		}
		return grants
	}
}

func both(first, second func(field) []grant) func(field) []grant {
	return func(v field) []grant { return append(first(v), second(v)...) }
}

func orEmpty(list []string) []string {
	if len(list) == 0 {
		return []string{""}
	}
	return list
}
