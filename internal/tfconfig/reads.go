package tfconfig

import (
	"path"
	"regexp"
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

// maxPlainTemplate is the longest template that is evaluated for its result alone.
const maxPlainTemplate = 2048

var fileCall = regexp.MustCompile(`file\w*\(`)

func isFileFunction(name string) bool {
	return strings.HasPrefix(name, "file") || name == "templatefile"
}

// ReadsFile reports whether a call is to file, templatefile, fileset or their like.
func ReadsFile(call *hclsyntax.FunctionCallExpr) bool {
	return len(call.Args) > 0 && isFileFunction(strings.TrimPrefix(call.Name, "core::"))
}

// PathCall is a call to a function whose first argument is a path.
type PathCall struct {
	// Paths holds the Texts of the first argument, and At is its place.
	Paths []string
	At    hcl.Range
	Rest  []cty.Value
}

// PathFunction makes a function that learns the known parts of a path that is
// not wholly known. For that, it takes its arguments unevaluated.
func (e *Evaluator) PathFunction(read func(PathCall) cty.Value) function.Function {
	return function.New(&function.Spec{
		Params:   []function.Parameter{{Type: customdecode.ExpressionClosureType}},
		VarParam: &function.Parameter{Type: customdecode.ExpressionClosureType},
		Type:     function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			first := customdecode.ExpressionClosureFromVal(args[0])
			call := PathCall{Paths: e.texts(native(first.Expression), first.EvalContext), At: first.Expression.Range()}
			for _, arg := range args[1:] {
				closure := customdecode.ExpressionClosureFromVal(arg)
				call.Rest = append(call.Rest, evaluate(closure.Expression, closure.EvalContext))
			}
			if e.reached == nil {
				e.reached = map[hcl.Range]bool{}
			}
			e.reached[call.At] = true
			return read(call), nil
		},
	})
}

func (e *Evaluator) read(name string, call PathCall) cty.Value {
	paths, at, second := call.Paths, call.At, cty.DynamicVal
	if len(call.Rest) > 0 {
		second = call.Rest[0]
	}
	switch {
	case e.Files == nil:
		return cty.DynamicVal
	case name == "fileset":
		return e.fileset(paths, second, at)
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
			result = e.template(content, second, at)
		}
	}
	if len(paths) > 1 {
		return cty.DynamicVal
	}
	return result
}

func (e *Evaluator) fileset(dirs []string, patternValue cty.Value, at hcl.Range) cty.Value {
	pattern, known := String(patternValue)
	if !known {
		pattern = Unknown
	}
	globs := product(dirs, []string{"/" + pattern})
	for _, glob := range globs {
		e.Files.Note(glob, at)
	}
	if len(globs) != 1 || strings.Contains(globs[0], Unknown) {
		return cty.DynamicVal
	}
	// A folder without matches may be one that a build step fills.
	names, ok := e.Files.Glob(e.Abs(dirs[0]), pattern)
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
	// Parsing is slow, and a long template gives no path unless it reads a file.
	if len(content) > maxPlainTemplate && !fileCall.Match(content) {
		return cty.DynamicVal
	}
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
