package config

import (
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tfseal/tfseal/pkg/review"
)

var (
	approvalModes = []string{"environment", "command", "none"}
	tools         = []string{"terraform", "tofu"}

	loginPattern      = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]*$`)
	identifierPattern = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]*$`)
)

// Parse reads a .tfseal.yml. No data gives an empty File. The error lists
// every fault with its line.
func Parse(data []byte) (*File, error) {
	var r reader
	f := &File{}
	top := r.document(data)
	if top != nil && r.readable(top) {
		r.mapping("the file", top, r.fileFields(f))
		r.checkTargets(f)
		r.checkCheckNames(f)
	}
	if err := r.err(); err != nil {
		return nil, err
	}
	return f, nil
}

// readable checks the version before anything else, since the keys of a newer
// format would only be reported as misspelt.
func (r *reader) readable(top *yaml.Node) bool {
	for i := 0; top.Kind == yaml.MappingNode && i+1 < len(top.Content); i += 2 {
		n := top.Content[i+1]
		v, ok := integer(n)
		if top.Content[i].Value == "version" && ok && v > Version {
			r.add(n.Line, "version %d is newer than this tfseal, which reads version %d; upgrade tfseal", v, Version)
			return false
		}
	}
	return true
}

// integer accepts plain decimal only, since YAML reads 0443 as octal.
func integer(n *yaml.Node) (int, bool) {
	v, err := strconv.Atoi(n.Value)
	return v, err == nil && n.ShortTag() == "!!int" && strconv.Itoa(v) == n.Value
}

func (r *reader) fileFields(f *File) fields {
	return fields{
		"version": func(_ string, n *yaml.Node) {
			if v, ok := integer(n); !ok || v != Version {
				r.add(n.Line, "version must be the number %d, without quotes, not %s", Version, quote(n.Value))
			}
		},
		"environments":   func(k string, n *yaml.Node) { f.Environments = r.environments(k, n) },
		"roots":          func(k string, n *yaml.Node) { f.Roots = list(r, k, n, r.entry) },
		"ignore":         func(k string, n *yaml.Node) { f.Ignore = list(r, k, n, r.glob) },
		"stateful-types": func(k string, n *yaml.Node) { f.StatefulTypes = list(r, k, n, r.resourceType) },
		"exceptions":     func(k string, n *yaml.Node) { f.Exceptions = list(r, k, n, r.exception) },
		"policies":       func(k string, n *yaml.Node) { f.PolicyFolders = list(r, k, n, r.policyFolder) },
		"checks":         func(k string, n *yaml.Node) { f.CheckList = r.checks(k, n) },
	}
}

func (r *reader) environments(key string, n *yaml.Node) []Environment {
	seen := map[string]int{}
	return list(r, key, n, func(_ string, n *yaml.Node) (e Environment) {
		r.mapping("an environment", n, r.environmentFields(&e), "name")
		r.once(seen, e.Name, n.Line)
		if e.Approval == "none" && len(e.Approvers) > 0 {
			r.add(n.Line, "environment %s has approvers, but with approval: none nobody is asked; remove one of the two", quote(e.Name))
		}
		return e
	})
}

func (r *reader) once(seen map[string]int, environment string, line int) {
	key := strings.ToLower(environment)
	if first, ok := seen[key]; ok && key != "" {
		r.add(line, "environment %s is already listed on line %d (names ignore case); keep one", quote(environment), first)
		return
	}
	seen[key] = line
}

func (r *reader) environmentFields(e *Environment) fields {
	return r.withJob(&e.Job, fields{
		"name":       func(k string, n *yaml.Node) { e.Name = r.text(k, n) },
		"production": func(k string, n *yaml.Node) { e.Production = r.boolean(k, n) },
		"approval":   func(k string, n *yaml.Node) { e.Approval = r.oneOf(k, n, approvalModes) },
		"approvers":  func(k string, n *yaml.Node) { e.Approvers = filledList(r, k, n, r.login) },
	})
}

func (r *reader) login(key string, n *yaml.Node) string {
	s := r.text(key, n)
	if s != "" && !loginPattern.MatchString(s) {
		r.add(n.Line, "approver %s is not a login; name each person, without @ (teams are not supported)", quote(s))
	}
	return s
}

func (r *reader) resourceType(key string, n *yaml.Node) string {
	s := r.text(key, n)
	if s != "" && !identifierPattern.MatchString(s) {
		r.add(n.Line, "%s is not a resource type; write an exact one, such as aws_db_instance", quote(s))
	}
	return s
}

func (r *reader) allowed(_ string, n *yaml.Node) (a review.Allowed) {
	before := len(r.faults)
	r.mapping("a scope item", n, r.allowedFields(&a), "address")
	if len(r.faults) == before {
		r.validate(n, review.Policy{Scope: []review.Allowed{a}})
	}
	return a
}

func (r *reader) allowedFields(a *review.Allowed) fields {
	action := func(_ string, n *yaml.Node) string { return r.oneOf("action", n, review.Actions()) }
	return fields{
		"address": func(k string, n *yaml.Node) { a.Address = r.text(k, n) },
		"actions": func(k string, n *yaml.Node) { a.Actions = filledList(r, k, n, action) },
	}
}

func (r *reader) exception(_ string, n *yaml.Node) (e review.Exception) {
	before := len(r.faults)
	r.mapping("an exception", n, r.exceptionFields(&e), "rule", "address", "reason")
	if len(r.faults) == before {
		r.validate(n, review.Policy{Exceptions: []review.Exception{e}})
	}
	return e
}

// validate reports at the node's line what the review would refuse in a policy of one item.
func (r *reader) validate(n *yaml.Node, p review.Policy) {
	if err := p.Validate(); err != nil {
		r.add(n.Line, "%s", strings.Replace(err.Error(), ", item 1:", ":", 1))
	}
}

func (r *reader) exceptionFields(e *review.Exception) fields {
	return fields{
		"rule":    func(k string, n *yaml.Node) { e.Rule = r.oneOf(k, n, review.Rules()) },
		"address": func(k string, n *yaml.Node) { e.Address = r.text(k, n) },
		"ports":   func(k string, n *yaml.Node) { e.Ports = filledList(r, k, n, r.port) },
		"reason":  func(k string, n *yaml.Node) { e.Reason = r.text(k, n) },
	}
}

func (r *reader) port(_ string, n *yaml.Node) int {
	v, ok := integer(n)
	if !ok || v < 1 || v > 65535 {
		r.add(n.Line, "port %s must be a number from 1 to 65535, without quotes", quote(n.Value))
	}
	return v
}
