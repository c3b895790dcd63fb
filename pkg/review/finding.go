package review

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// message keeps our own text apart from the plan's, so that only the plan's
// are redacted, and values can be left out.
type message struct {
	// format has a %s for each part.
	format string
	parts  []part
}

type part struct {
	kind  partKind
	items []string
}

type partKind byte

const (
	factPart partKind = iota
	pathPart
	valuePart
)

func say(format string, parts ...part) message { return message{format, parts} }

// facts are what a rule is about, such as ports. They appear with any Details.
func facts(items ...string) part { return part{factPart, items} }

func paths(items ...string) part { return part{pathPart, items} }

// aside is attribute values, exactly as the plan has them. It reads " (a, b)"
// with Values and is empty otherwise.
func aside(items ...string) part { return part{valuePart, items} }

func (m message) then(next message) message {
	switch {
	case next.format == "":
		return m
	case m.format == "":
		return next
	}
	return message{m.format + " " + next.format, append(slices.Clip(m.parts), next.parts...)}
}

const maxItems = 4

func (m message) appendTo(out []byte, hide *redactor) []byte {
	rest := m.format
	for _, p := range m.parts {
		var head string
		head, rest, _ = strings.Cut(rest, "%s")
		out = append(out, head...)
		switch {
		case p.kind != valuePart:
			out = p.appendTo(out, hide)
		case hide.values && len(p.items) > 0:
			out = append(p.appendTo(append(out, " ("...), hide), ')')
		}
	}
	return append(out, rest...)
}

func (p part) appendTo(out []byte, hide *redactor) []byte {
	for i, item := range p.items {
		if i == maxItems {
			return append(out, " and "+strconv.Itoa(len(p.items)-i)+" more"...)
		}
		if i > 0 {
			out = append(out, ", "...)
		}
		switch p.kind {
		case pathPart:
			item = hide.path(item)
		case factPart, valuePart:
			item = hide.text(item)
		}
		out = append(out, item...)
	}
	return out
}

// draft is a finding that is not yet redacted.
type draft struct {
	rule     *rule
	address  string
	message  message
	accepted *Exception
	// renamedTo is the created resource that a destroyed one resembles.
	renamedTo string
}

// find records a finding. ports are those that it opens, if it is about ports.
func (r *reviewer) find(rule *rule, address string, m message, ports ...portRange) {
	accepted := r.policy.exceptionFor(rule, address, ports)
	r.findings = append(r.findings, draft{rule: rule, address: address, message: m, accepted: accepted})
}

// exceptionFor returns the first exception that accepts a finding, or nil.
func (p Policy) exceptionFor(rule *rule, address string, ports []portRange) *Exception {
	for i, e := range p.Exceptions {
		if e.Rule == rule.id && covers(e.Address, address) && onlyPorts(ports, e.Ports) {
			return &p.Exceptions[i]
		}
	}
	return nil
}

// conclude redacts and sorts the findings, and returns the verdict of the worst.
func (r *reviewer) conclude(hide *redactor) ([]Finding, Verdict) {
	findings := make([]Finding, 0, len(r.findings))
	messages := map[string]string{} // one copy of each
	var text []byte
	for _, d := range r.findings {
		text = d.message.appendTo(text[:0], hide)
		if messages[string(text)] == "" {
			message := string(text)
			messages[message] = message
		}
		f := Finding{Rule: d.rule.id, Severity: d.rule.severity, Address: hide.address(d.address), Message: messages[string(text)], Check: d.rule.check}
		if d.rule == outOfScope && r.policy.Production {
			f.Severity = Red
		}
		if d.renamedTo != "" {
			f.RenamedTo = hide.address(d.renamedTo)
			f.Check = "If this is a rename, keep the object with a moved block: from = " + f.Address + ", to = " + f.RenamedTo + ". " + f.Check
		}
		if d.accepted != nil {
			f.Accepted = d.accepted.Reason
		}
		findings = append(findings, f)
	}
	if len(findings) == 0 {
		return findings, Safe
	}
	sortFindings(findings)
	return findings, findings[0].verdict()
}

// verdict is that of a plan with this finding alone.
func (f Finding) verdict() Verdict {
	switch {
	case f.Accepted != "" || f.Severity == Note:
		return Safe
	case f.Severity == Orange:
		return Care
	}
	return DoNotApply
}

// group orders findings: red, orange, accepted, notes.
func (f Finding) group() int {
	switch {
	case f.Severity == Note:
		return 3
	case f.Accepted != "":
		return 2
	case f.Severity == Orange:
		return 1
	}
	return 0
}

// sortFindings puts the worst first, then goes by rule. Findings of one rule
// keep the plan's order. Reported ones have no such order, so they go by text.
func sortFindings(findings []Finding) {
	slices.SortStableFunc(findings, func(a, b Finding) int {
		switch {
		case a.group() != b.group():
			return cmp.Compare(a.group(), b.group())
		case a.Rule != b.Rule:
			return cmp.Compare(ruleOrder[a.Rule], ruleOrder[b.Rule])
		case !rules[ruleOrder[a.Rule]].reported:
			return 0
		}
		return cmp.Or(cmp.Compare(a.Address, b.Address), cmp.Compare(a.Message, b.Message), cmp.Compare(a.Severity, b.Severity))
	})
}

func appendNew(list []string, items ...string) []string {
	for _, item := range items {
		if item != "" && !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// distinct drops empty and repeated items, keeping the order.
func distinct(items []string) []string {
	seen := map[string]bool{"": true}
	return slices.DeleteFunc(items, func(item string) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}
