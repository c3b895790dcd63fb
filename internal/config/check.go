package config

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Check is a command that judges a root after its plan is made.
type Check struct {
	Name string `json:"name"`
	// Run is a shell script.
	Run    string `json:"run"`
	Format Format `json:"format,omitempty"`
	// Threshold is the largest monthly increase in cost that passes, as a
	// decimal number. It is empty for no limit.
	Threshold string `json:"threshold,omitempty"`
}

// Format says how a check reports its result.
type Format string

// SARIF and Infracost are read from standard output.
const (
	ExitCode  Format = ""
	SARIF     Format = "sarif"
	Infracost Format = "infracost"
)

var (
	formats = []string{string(SARIF), string(Infracost)}

	checkNamePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$`)
	amountPattern    = regexp.MustCompile(`^(0|[1-9][0-9]*)(\.[0-9]+)?$`)
)

// Policies returns the folders of Rego policies that judge a folder in an
// environment, relative to the repository and sorted.
func (f *File) Policies(dir, environment string) []string {
	folders := slices.Clone(f.PolicyFolders)
	_, binding := f.entriesFor(dir, environment)
	for _, e := range binding {
		folders = append(folders, e.PolicyFolders...)
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// HoldsRules reports whether a file of the repository is .tfseal.yml, or lies in one of its policy folders.
func (f *File) HoldsRules(name string) bool {
	folders := slices.Clone(f.PolicyFolders)
	for _, e := range f.Roots {
		folders = append(folders, e.PolicyFolders...)
	}
	return name == FileName || slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(name, folder+"/") })
}

// Checks returns the checks of a folder in an environment, in the order in
// which they run: the file's, then the root's.
func (f *File) Checks(dir, environment string) []Check {
	checks := slices.Clone(f.CheckList)
	_, binding := f.entriesFor(dir, environment)
	for _, e := range binding {
		for _, c := range e.CheckList {
			if !slices.Contains(checks, c) {
				checks = append(checks, c)
			}
		}
	}
	return checks
}

func (r *reader) policyFolder(key string, n *yaml.Node) string {
	s := r.relative(key, n)
	switch {
	case s == "":
	case leaves(s):
		r.add(n.Line, "%s %s leaves the repository; write it from the repository's top", key, quote(s))
	case strings.ContainsAny(s, "*?[{") || path.Ext(s) == ".rego":
		r.add(n.Line, "%s takes folders, not %s; name the folder that holds the .rego files", key, quote(s))
	case path.Clean(s) == ".":
		r.add(n.Line, "%s cannot be the whole repository, since every JSON and YAML file in it would be data; move the policies into a folder", key)
	default:
		return path.Clean(s)
	}
	return ""
}

func (r *reader) checks(key string, n *yaml.Node) []Check {
	seen := map[string]int{}
	return list(r, key, n, func(_ string, n *yaml.Node) (c Check) {
		r.mapping("a check", n, r.checkFields(&c), "name", "run")
		if first := seen[c.Name]; first != 0 && c.Name != "" {
			r.add(n.Line, "check %s is already defined on line %d; give each check its own name", quote(c.Name), first)
		}
		seen[c.Name] = n.Line
		if c.Threshold != "" && c.Format != Infracost {
			r.add(n.Line, "check %s has a threshold, which needs format: infracost", quote(c.Name))
		}
		return c
	})
}

func (r *reader) checkFields(c *Check) fields {
	return fields{
		"name":      func(k string, n *yaml.Node) { c.Name = r.checkName(k, n) },
		"run":       func(k string, n *yaml.Node) { c.Run = r.text(k, n) },
		"format":    func(k string, n *yaml.Node) { c.Format = Format(r.oneOf(k, n, formats)) },
		"threshold": func(k string, n *yaml.Node) { c.Threshold = r.amount(k, n) },
	}
}

func (r *reader) checkName(key string, n *yaml.Node) string {
	s := r.text(key, n)
	if s != "" && !checkNamePattern.MatchString(s) {
		r.add(n.Line, "%s cannot name a check, since exceptions refer to it; use up to 64 letters, digits, dots, - and _", quote(s))
	}
	return s
}

func (r *reader) amount(key string, n *yaml.Node) string {
	if n.ShortTag() == "!!str" || !amountPattern.MatchString(n.Value) {
		r.add(n.Line, "%s must be a plain number such as 1500 or 99.50, without quotes, commas or a currency, not %s", key, quote(n.Value))
	}
	return n.Value
}

// checkCheckNames keeps a root's check from sharing a name, and so its
// exceptions, with one of the file's.
func (r *reader) checkCheckNames(f *File) {
	for _, e := range f.Roots {
		for _, c := range e.CheckList {
			if slices.ContainsFunc(f.CheckList, func(top Check) bool { return top.Name == c.Name }) {
				r.add(e.line, "check %s is already defined at the top of the file, and runs in every root; give this one another name", quote(c.Name))
			}
		}
	}
}
