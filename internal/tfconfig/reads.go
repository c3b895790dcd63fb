package tfconfig

import (
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/customdecode"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// Files is what the functions that read files see.
type Files interface {
	// Note is told of a path or glob that is read, as the function was given it.
	// It may hold Unknown.
	Note(text string, at hcl.Range)
	// Content returns a file, given its absolute, slash-separated path.
	Content(name string) ([]byte, bool)
	// Glob returns the files below an absolute folder that match, relative to it.
	Glob(dir, pattern string) ([]string, bool)
}

// maxTemplateDepth ends a template that includes itself.
const maxTemplateDepth = 4

func isFileFunction(name string) bool {
	return strings.HasPrefix(name, "file") || name == "templatefile"
}

// ReadsFile reports whether a call is to file, templatefile, fileset or their like.
func ReadsFile(call *hclsyntax.FunctionCallExpr) bool {
	return len(call.Args) > 0 && isFileFunction(strings.TrimPrefix(call.Name, "core::"))
}

// fileFunction takes its arguments unevaluated, so that it learns the known
// parts of a path that is not wholly known.
func (e *Evaluator) fileFunction(name string) function.Function {
	return function.New(&function.Spec{
		VarParam: &function.Parameter{Type: customdecode.ExpressionClosureType},
		Type:     function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(values []cty.Value, _ cty.Type) (cty.Value, error) {
			var args []*customdecode.ExpressionClosure
			for _, value := range values {
				args = append(args, customdecode.ExpressionClosureFromVal(value))
			}
			if len(args) == 0 || e.Files == nil {
				return cty.DynamicVal, nil
			}
			return e.read(name, args), nil
		},
	})
}

func (e *Evaluator) read(name string, args []*customdecode.ExpressionClosure) cty.Value {
	at := args[0].Expression.Range()
	if e.reached == nil {
		e.reached = map[hcl.Range]bool{}
	}
	e.reached[at] = true
	paths := e.closureTexts(args[0])
	if name == "fileset" && len(args) == 2 {
		return e.fileset(paths, e.closureTexts(args[1]), at)
	}
	variables := cty.DynamicVal
	if len(args) == 2 {
		variables = evaluate(args[1].Expression, args[1].EvalContext)
	}
	result := cty.DynamicVal
	for _, text := range paths {
		e.Files.Note(text, at)
		if strings.Contains(text, Unknown) || name != "file" && name != "templatefile" {
			continue
		}
		content, ok := e.Files.Content(e.Abs(text))
		switch {
		case ok && name == "file":
			result = cty.StringVal(string(content))
		case ok:
			result = e.template(content, variables, at)
		}
	}
	if len(paths) > 1 {
		return cty.DynamicVal
	}
	return result
}

func (e *Evaluator) closureTexts(arg *customdecode.ExpressionClosure) []string {
	return e.texts(native(arg.Expression), arg.EvalContext)
}

func (e *Evaluator) fileset(dirs, patterns []string, at hcl.Range) cty.Value {
	globs := product(product(dirs, []string{"/"}), patterns)
	for _, glob := range globs {
		e.Files.Note(glob, at)
	}
	if len(globs) != 1 || strings.Contains(globs[0], Unknown) {
		return cty.DynamicVal
	}
	// A folder without matches may be one that a build step fills.
	names, ok := e.Files.Glob(e.Abs(dirs[0]), patterns[0])
	if !ok || len(names) == 0 {
		return cty.DynamicVal
	}
	var values []cty.Value
	for _, name := range slices.Sorted(slices.Values(names)) {
		values = append(values, cty.StringVal(name))
	}
	return cty.SetVal(values)
}

// template evaluates a template file, which may read further files. Such a read
// is noted at the place of the call.
func (e *Evaluator) template(content []byte, variables cty.Value, call hcl.Range) cty.Value {
	expr, diags := hclsyntax.ParseTemplate(content, call.Filename, call.Start)
	if diags.HasErrors() || e.depth == maxTemplateDepth {
		return cty.DynamicVal
	}
	inner := &Evaluator{Dir: e.Dir, Files: e.Files, Functions: e.Functions, depth: e.depth + 1}
	inner.Define = func(scope, _ string) *Binding { return Known(Member(variables, scope)) }
	return inner.Value(expr)
}

// Abs returns the absolute path that a function would open.
func (e *Evaluator) Abs(name string) string {
	if path.IsAbs(name) || strings.HasPrefix(name, e.Dir) {
		return path.Clean(name)
	}
	return path.Join(e.Dir, name)
}

// Member returns an object's or a map's member, or an unknown value.
func Member(value cty.Value, name string) cty.Value {
	member, diags := hcl.Index(value, cty.StringVal(name), nil)
	if diags.HasErrors() {
		return cty.DynamicVal
	}
	return member
}
