package config

import (
	"path"
	"regexp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"
)

const placeholder = "{environment}"

var (
	placeholderPattern = regexp.MustCompile(`\$?\{[A-Za-z_-]+\}`)
	absolutePattern    = regexp.MustCompile(`^(/|~|[A-Za-z]:)`)
)

func (r *reader) entry(_ string, n *yaml.Node) Entry {
	e := Entry{line: n.Line}
	r.mapping("a root", n, r.entryFields(&e), "path")
	// Only Expand knows how deep the folders of such a glob are.
	if e.Path == "" || strings.Contains(e.Path, "**") || strings.Contains(e.Path, "{") {
		return e
	}
	r.checkInside(e.line, e.Path, e.Carry)
	r.checkInputs(e.line, e.Path, e.Inputs)
	for _, t := range e.Environments {
		r.checkInputs(t.line, e.Path, t.Inputs)
	}
	return e
}

func (r *reader) entryFields(e *Entry) fields {
	setTargets := func(n *yaml.Node, targets []Target) {
		if e.Environments != nil {
			r.add(n.Line, "a root has either environment or environments; keep one")
		}
		e.Environments = targets
	}
	return r.withInputs(&e.Inputs, fields{
		"path":              func(k string, n *yaml.Node) { e.Path = r.glob(k, n) },
		"name":              func(k string, n *yaml.Node) { e.Name = r.text(k, n) },
		"environment":       func(k string, n *yaml.Node) { setTargets(n, []Target{{Name: r.text(k, n), line: n.Line}}) },
		"environments":      func(k string, n *yaml.Node) { setTargets(n, filledList(r, k, n, r.target)) },
		"tool":              func(k string, n *yaml.Node) { e.Tool = r.oneOf(k, n, tools) },
		"terraform-version": func(k string, n *yaml.Node) { e.Version = r.text(k, n) },
		"paths":             func(k string, n *yaml.Node) { e.Paths = list(r, k, n, r.glob) },
		"carry":             func(k string, n *yaml.Node) { e.Carry = list(r, k, n, r.relative) },
		"depends-on":        func(k string, n *yaml.Node) { e.DependsOn = list(r, k, n, r.text) },
		"scope":             func(k string, n *yaml.Node) { e.Scope = filledList(r, k, n, r.allowed) },
		"exceptions":        func(k string, n *yaml.Node) { e.Exceptions = list(r, k, n, r.exception) },
		"stateful-types":    func(k string, n *yaml.Node) { e.StatefulTypes = list(r, k, n, r.resourceType) },
		"policies":          func(k string, n *yaml.Node) { e.PolicyFolders = list(r, k, n, r.policyFolder) },
		"checks":            func(k string, n *yaml.Node) { e.CheckList = r.checks(k, n) },
		"export-outputs":    func(k string, n *yaml.Node) { e.ExportOutputs = list(r, k, n, r.outputName) },
	})
}

func (r *reader) target(key string, n *yaml.Node) Target {
	t := Target{line: n.Line}
	if n.Kind == yaml.MappingNode {
		r.mapping("a root's environment", n, r.targetFields(&t), "name")
	} else {
		t.Name = r.text(key, n)
	}
	return t
}

func (r *reader) targetFields(t *Target) fields {
	return r.withInputs(&t.Inputs, fields{"name": func(k string, n *yaml.Node) { t.Name = r.text(k, n) }})
}

func (r *reader) withInputs(in *Inputs, known fields) fields {
	file := func(k string, n *yaml.Node) string { return r.template(n, r.relative(k, n)) }
	backend := func(k string, n *yaml.Node) string {
		if isSetting(n.Value) {
			return r.templateText(k, n)
		}
		return file(k, n)
	}
	known["workspace"] = func(k string, n *yaml.Node) { in.Workspace = r.templateText(k, n) }
	known["var-files"] = func(k string, n *yaml.Node) { in.VarFiles = list(r, k, n, file) }
	known["backend-config"] = func(k string, n *yaml.Node) { in.BackendConfig = list(r, k, n, backend) }
	return r.withJob(&in.Job, known)
}

func (r *reader) outputName(key string, n *yaml.Node) string {
	s := r.text(key, n)
	if s != "" && !identifierPattern.MatchString(s) {
		r.add(n.Line, "%s is not an output's name; list each one, as its output block names it", quote(s))
	}
	return s
}

// isSetting distinguishes key=value from a file's name, as terraform init does.
func isSetting(backendConfig string) bool { return strings.Contains(backendConfig, "=") }

// template refuses a mistyped placeholder, which would give every environment
// the same workspace or state key.
func (r *reader) template(n *yaml.Node, s string) string {
	for _, found := range placeholderPattern.FindAllString(s, -1) {
		if found != placeholder {
			r.add(n.Line, "unknown placeholder %s; the only one is %s", quote(found), placeholder)
		}
	}
	return s
}

func (r *reader) templateText(key string, n *yaml.Node) string {
	return r.template(n, r.text(key, n))
}

// fill returns items with the environment's name for each placeholder.
func fill(environment string, items ...string) []string {
	var filled []string
	for _, item := range items {
		filled = append(filled, strings.ReplaceAll(item, placeholder, environment))
	}
	return filled
}

func (r *reader) relative(key string, n *yaml.Node) string {
	s := r.text(key, n)
	switch {
	case absolutePattern.MatchString(s):
		r.add(n.Line, "%s %s is absolute; write a relative path inside the repository", key, quote(s))
	case strings.Contains(s, `\`):
		r.add(n.Line, "%s %s has a backslash; separate folders with /", key, quote(s))
	default:
		return s
	}
	return ""
}

// glob reads a path or a pattern that is relative to the repository.
func (r *reader) glob(key string, n *yaml.Node) string {
	s := r.relative(key, n)
	switch {
	case s == "":
	case leaves(s):
		r.add(n.Line, "%s %s leaves the repository; write it from the repository's top", key, quote(s))
	case strings.HasPrefix(s, "!"):
		r.add(n.Line, "%s %s: a glob cannot be negated; list folders to leave out under ignore", key, quote(s))
	case !doublestar.ValidatePattern(s):
		r.add(n.Line, "%s %s is not a valid glob; close each [ and {", key, quote(s))
	default:
		return path.Clean(s)
	}
	return ""
}

func leaves(name string) bool {
	name = path.Clean(name)
	return name == ".." || strings.HasPrefix(name, "../") || path.IsAbs(name)
}

func (fs *faults) checkInputs(line int, dir string, in Inputs) {
	fs.checkInside(line, dir, in.VarFiles)
	for _, item := range in.BackendConfig {
		if !isSetting(item) {
			fs.checkInside(line, dir, []string{item})
		}
	}
}

func (fs *faults) checkInside(line int, dir string, files []string) {
	for _, file := range files {
		if path.IsAbs(file) || leaves(path.Join(dir, file)) {
			fs.add(line, "%s leaves the repository; it is relative to the root %s", quote(file), quote(dir))
		}
	}
}

// checkTargets refuses an environment that the file's own list lacks: it would
// miss that list's approvers and its mark as production.
func (r *reader) checkTargets(f *File) {
	var names []string
	listed := map[string]bool{"": true}
	for _, e := range f.Environments {
		if e.Name != "" {
			names = append(names, e.Name)
			listed[strings.ToLower(e.Name)] = true
		}
	}
	for _, e := range f.Roots {
		seen := map[string]int{}
		for _, t := range e.Environments {
			r.once(seen, t.Name, t.line)
			if len(names) > 0 && !listed[strings.ToLower(t.Name)] {
				r.add(t.line, "environment %s is not listed under environments; %s", quote(t.Name), r.hint(t.Name, names))
			}
		}
	}
}
