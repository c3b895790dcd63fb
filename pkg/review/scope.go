package review

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var actionList = regexp.MustCompile(`^([A-Za-z-]+(?:\s*,\s*[A-Za-z-]+)*)\s+(\S.*)$`)

// ParseExpect reads one item a line: "PATTERN" or "ACTION[,ACTION] PATTERN".
// Blank lines and lines that start with # are skipped.
func ParseExpect(text string) ([]Allowed, error) {
	var items []Allowed
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		item := Allowed{Address: line}
		if m := actionList.FindStringSubmatch(line); m != nil {
			item = Allowed{Address: m[2], Actions: strings.Fields(strings.ReplaceAll(m[1], ",", " "))}
		}
		if err := item.validate(); err != nil {
			return nil, fmt.Errorf("expect, line %d: %w", i+1, err)
		}
		items = append(items, item)
	}
	return items, nil
}

// Validate reports everything in p that cannot mean what its author intended.
func (p Policy) Validate() error {
	var errs []error
	note := func(list string, i int, err error) {
		if err != nil {
			errs = append(errs, fmt.Errorf("%s, item %d: %w", list, i+1, err))
		}
	}
	if p.Details != "" && p.Details != Names && p.Details != Values {
		errs = append(errs, fmt.Errorf("details is %q; use %s or %s", p.Details, Names, Values))
	}
	for i, name := range p.StatefulTypes {
		if !isIdentifier(name) {
			note("stateful types", i, fmt.Errorf("%q is not an exact resource type, such as aws_s3_bucket", name))
		}
	}
	for i, a := range p.Scope {
		note("scope", i, a.validate())
	}
	for i, a := range p.Expect {
		note("expect", i, a.validate())
	}
	for i, e := range p.Exceptions {
		note("exceptions", i, e.validate())
	}
	for i, f := range p.Reported {
		note("reported findings", i, f.validate())
	}
	return errors.Join(errs...)
}

func (a Allowed) validate() error {
	for _, action := range a.Actions {
		if !slices.Contains(actionNames, action) {
			return fmt.Errorf("%q is not an action; use %s", action, strings.Join(actionNames, ", "))
		}
	}
	return validatePattern(a.Address)
}

func validatePattern(pattern string) error {
	switch {
	case pattern == "":
		return errors.New("the address is missing; use * for every address")
	case slices.Contains(actionNames, pattern):
		return fmt.Errorf("%q is an action, not an address; write \"%s *\" for every address", pattern, pattern)
	case strings.ContainsAny(withoutKeys(pattern), " \t\r\n,"):
		return fmt.Errorf("%q is not one address pattern; give each its own item", pattern)
	}
	return nil
}

func (e Exception) validate() error {
	r := ruleByID(e.Rule)
	switch {
	case r == nil:
		return fmt.Errorf("%q is not a rule; use one of %s", e.Rule, strings.Join(Rules(), ", "))
	case r.binding:
		return fmt.Errorf("no exception can accept %s; remove it", e.Rule)
	case strings.TrimSpace(e.Reason) == "":
		return errors.New("the reason is missing; say why this is acceptable")
	case len(e.Ports) > 0 && r != openIngress:
		return fmt.Errorf("ports apply only to %s", openIngress.id)
	case slices.ContainsFunc(e.Ports, func(port int) bool { return port < 0 || port > maxPort }):
		return fmt.Errorf("a port is outside 0 to %d", maxPort)
	}
	return validatePattern(e.Address)
}

const maxPort = 65535

// uncovered returns the effects at address that no item allows.
func uncovered(items []Allowed, address string, e effect) effect {
	for _, item := range items {
		if !covers(item.Address, address) {
			continue
		}
		if len(item.Actions) == 0 {
			return 0
		}
		for _, action := range item.Actions {
			e &^= 1 << slices.Index(actionNames, action)
		}
	}
	return e
}

// covers reports whether pattern matches address, or a resource or module that
// address is an instance or a part of.
func covers(pattern, address string) bool {
	if match(pattern, address) {
		return true
	}
	for outer := range outerPaths(address) {
		if match(pattern, outer) {
			return true
		}
	}
	plain := withoutModuleKeys(address)
	return plain != address && covers(pattern, plain)
}

// match treats only * as special, since addresses are full of brackets.
func match(pattern, text string) bool {
	head, rest, wild := strings.Cut(pattern, "*")
	if !wild {
		return pattern == text
	}
	text, ok := strings.CutPrefix(text, head)
	for ok {
		head, rest, wild = strings.Cut(rest, "*")
		if !wild {
			return strings.HasSuffix(text, head)
		}
		_, text, ok = strings.Cut(text, head)
	}
	return false
}
