package opa

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/loader"

	"github.com/tfseal/tfseal/internal/policy"
)

// reference is a place where a policy reads under data.
type reference struct {
	// path is the part that is the same in every evaluation.
	path ast.Ref
	at   *ast.Location
}

// key is the first name under data, or empty if the policy works it out.
func (r reference) key() string {
	if len(r.path) < 2 {
		return ""
	}
	name, _ := r.path[1].Value.(ast.String)
	return string(name)
}

func (r reference) reaches(module *ast.Module) bool {
	return r.path.HasPrefix(module.Package.Path) || module.Package.Path.HasPrefix(r.path)
}

func dataReferences(modules []*ast.Module) []reference {
	var references []reference
	note := func(term *ast.Term) bool {
		ref, ok := term.Value.(ast.Ref)
		if ok && ref.HasPrefix(ast.DefaultRootRef) {
			references = append(references, reference{ref.GroundPrefix(), term.Location})
		}
		return false
	}
	for _, module := range modules {
		for _, imported := range module.Imports {
			note(imported.Path)
		}
		for _, r := range module.Rules {
			ast.WalkTerms(r, note)
		}
	}
	return references
}

// loadData reads the data files as conftest's --data does. It leaves out those
// that no policy can read, since test fixtures often conflict with each other.
func loadData(set policy.Set, references []reference) (map[string]any, error) {
	if len(references) == 0 {
		return map[string]any{}, nil
	}
	files := fstest.MapFS{}
	for name, text := range set.Files {
		files[name] = &fstest.MapFile{Data: text}
	}
	skip := func(name string, info fs.FileInfo, depth int) bool {
		if !info.IsDir() {
			return path.Ext(name) == ".rego"
		}
		return depth == 1 && !slices.ContainsFunc(references, func(r reference) bool { return r.key() == "" || r.key() == info.Name() })
	}
	loaded, err := loader.NewFileLoader().WithFS(files).Filtered(set.Folders, skip)
	if err != nil {
		return nil, &policy.Error{File: strings.Join(set.Folders, ", "), Summary: "the data files cannot be read: " + err.Error()}
	}
	return loaded.Documents, nil
}

// checkDefined refuses a reference to data that is missing. In Rego that makes
// the rule undefined, which is a pass.
func checkDefined(references []reference, modules []*ast.Module, documents map[string]any) error {
	for _, r := range references {
		_, isDocument := documents[r.key()]
		if !isDocument && !slices.ContainsFunc(modules, r.reaches) {
			return errorAt(r.at, fmt.Sprintf("no package or data file defines %v; add the folder that conftest's --data or --policy names to policies in .tfseal.yml", r.path))
		}
	}
	return nil
}

// checkFolders refuses a folder that cannot affect the result: one that has no
// rule, and is neither a library nor data for another.
func checkFolders(set policy.Set, modules []*ast.Module, references []reference) error {
	for _, folder := range set.Folders {
		own := slices.DeleteFunc(slices.Clone(modules), func(m *ast.Module) bool { return !policy.Contains(folder, m.Package.Location.File) })
		hasRule := slices.ContainsFunc(own, func(m *ast.Module) bool { return len(rulesOf(m)) > 0 })
		servesOthers := slices.ContainsFunc(references, func(r reference) bool {
			return !policy.Contains(folder, r.at.File) && (len(own) == 0 || slices.ContainsFunc(own, r.reaches))
		})
		if !hasRule && !servesOthers {
			return noRule(folder)
		}
	}
	if !slices.ContainsFunc(modules, func(m *ast.Module) bool { return len(rulesOf(m)) > 0 }) {
		return noRule(set.Folders[0])
	}
	return nil
}

func noRule(folder string) error {
	return &policy.Error{File: folder, Summary: "the folder has no rule named deny, violation or warn, so it would pass every plan; check the rules' names"}
}
