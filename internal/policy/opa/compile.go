package opa

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/storage/inmem"

	"github.com/tfseal/tfseal/internal/policy"
)

// program is a compiled policy.Set.
type program struct {
	compiler *ast.Compiler
	data     storage.Store
	rules    []rule
}

func compile(set policy.Set, dir string) (*program, error) {
	modules, err := parseAll(set)
	if err != nil {
		return nil, err
	}
	references := dataReferences(modules)
	if err := checkFolders(set, modules, references); err != nil {
		return nil, err
	}
	documents, err := loadData(set, references)
	if err != nil {
		return nil, err
	}
	documents["conftest"] = map[string]any{"file": map[string]any{"name": "tfplan.json", "dir": dir}}
	if err := checkDefined(references, modules, documents); err != nil {
		return nil, err
	}

	p := &program{compiler: ast.NewCompiler().WithCapabilities(pureCapabilities()), data: inmem.NewFromObject(documents)}
	byName := map[string]*ast.Module{}
	for _, module := range modules {
		byName[module.Package.Location.File] = module
		for _, r := range rulesOf(module) {
			if !slices.ContainsFunc(p.rules, func(known rule) bool { return known.String() == r.String() }) {
				p.rules = append(p.rules, r)
			}
		}
	}
	p.compiler.Compile(byName)
	if p.compiler.Failed() {
		return nil, compileError(set.Folders[0], p.compiler.Errors)
	}
	return p, nil
}

// parseAll leaves out the policies' own tests, which may call conftest's parse_config.
func parseAll(set policy.Set) ([]*ast.Module, error) {
	var modules []*ast.Module
	for _, name := range slices.Sorted(maps.Keys(set.Files)) {
		if path.Ext(name) != ".rego" {
			continue
		}
		module, err := parse(name, string(set.Files[name]))
		if err != nil {
			return nil, err
		}
		module.Rules = slices.DeleteFunc(module.Rules, func(r *ast.Rule) bool { return strings.HasPrefix(nameOf(r), "test_") })
		if !strings.HasSuffix(name, "_test.rego") || len(rulesOf(module)) > 0 {
			modules = append(modules, module)
		}
	}
	return modules, nil
}

// parse reads a file as Rego v1 or else as v0. If it is neither, the error is v1's
// unless the file has v0's rule bodies, which v1 would only report as lacking "if".
func parse(name, text string) (*ast.Module, error) {
	module, err := ast.ParseModuleWithOpts(name, text, ast.ParserOptions{RegoVersion: ast.RegoV1, ProcessAnnotation: true})
	if err == nil {
		return module, nil
	}
	module, errV0 := ast.ParseModuleWithOpts(name, text, ast.ParserOptions{RegoVersion: ast.RegoV0, ProcessAnnotation: true})
	if errV0 == nil {
		return module, nil
	}
	if strings.Contains(err.Error(), "keyword is required") {
		err = errV0
	}
	return nil, compileError(name, err)
}

func nameOf(r *ast.Rule) string { return r.Head.Ref()[0].Value.String() }

func rulesOf(module *ast.Module) []rule {
	var rules []rule
	for _, r := range module.Rules {
		if ruleName.MatchString(nameOf(r)) && len(r.Head.Args) == 0 {
			rules = append(rules, rule{pkg: module.Package.Path, name: nameOf(r), at: r.Location})
		}
	}
	return rules
}

// isImpure reports whether a builtin depends on more than its arguments.
func isImpure(b *ast.Builtin) bool {
	return b.Nondeterministic || strings.HasPrefix(b.Name, "crypto.x509.parse_and_verify_certificates")
}

func pureCapabilities() *ast.Capabilities {
	capabilities := ast.CapabilitiesForThisVersion()
	capabilities.Builtins = slices.DeleteFunc(capabilities.Builtins, isImpure)
	capabilities.AllowNet = []string{} // nil allows every host
	capabilities.Features = append(capabilities.Features, ast.CapabilitiesForThisVersion(ast.CapabilitiesRegoVersion(ast.RegoV0)).Features...)
	return capabilities
}

// compileError reports the first error, in file if it has no place of its own.
func compileError(file string, err error) error {
	first, ok := errors.AsType[*ast.Error](err)
	if all, _ := errors.AsType[ast.Errors](err); len(all) > 0 {
		first, ok = all[0], true
	}
	if !ok || first.Location == nil {
		return &policy.Error{File: file, Summary: err.Error()}
	}
	summary := first.Message
	builtin := ast.BuiltinMap[strings.TrimPrefix(summary, "undefined function ")]
	if builtin != nil && isImpure(builtin) {
		summary = fmt.Sprintf("%s is not available, since a policy must give the same result at apply; use input.timestamp for the time, and a check for anything else", builtin.Name)
	}
	return errorAt(first.Location, summary)
}
