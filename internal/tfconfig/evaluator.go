package tfconfig

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// Evaluator works out expressions with HCL's own evaluator. What it cannot
// know, such as a resource's attribute, is an unknown value and never an error.
// It is not safe for concurrent use.
type Evaluator struct {
	// Dir is the absolute, slash-separated folder that relative paths start from.
	Dir string
	// Files serves the functions that read files. It may be nil.
	Files Files
	// Define says what scope.name stands for, such as local.region. The name is
	// empty for a scope that is used whole. Nil means unknown.
	Define func(scope, name string) *Binding
	// Functions, if set, gives functions beside Terraform's.
	Functions func(name string) (function.Function, bool)

	bindings map[[2]string]*Binding
	reached  map[hcl.Range]bool
	depth    int // of templates within templates
}

// Binding is what a name stands for. It is evaluated when it is first used.
type Binding struct {
	expr     hclsyntax.Expression
	in       *Evaluator
	variable *Block // if set, the value takes its type
	value    cty.Value
	partial  []string // its Texts, if its value is unknown
	// busy is set while the binding is being worked out, to end cycles.
	busy, done bool
}

// Bind makes a name stand for an expression. It returns nil for a nil one.
func (e *Evaluator) Bind(expr hclsyntax.Expression) *Binding {
	if expr == nil {
		return nil
	}
	return &Binding{expr: expr, in: e}
}

// Known makes a name stand for a value.
func Known(value cty.Value) *Binding { return &Binding{value: value, done: true} }

func (b *Binding) get() cty.Value {
	if b == nil || b.busy && !b.done {
		return cty.DynamicVal
	}
	if !b.done {
		b.busy = true
		b.value = b.in.Value(b.expr)
		if b.variable != nil {
			b.value = conform(b.value, b.variable)
		}
		b.busy, b.done = false, true
	}
	return b.value
}

func (e *Evaluator) binding(scope, name string) *Binding {
	key := [2]string{scope, name}
	b, defined := e.bindings[key]
	if !defined && e.Define != nil {
		if e.bindings == nil {
			e.bindings = map[[2]string]*Binding{}
		}
		b = e.Define(scope, name)
		e.bindings[key] = b
	}
	return b
}

// Value evaluates an expression, and tells Files of each file that it may read.
// A nil expression is null.
func (e *Evaluator) Value(expr hclsyntax.Expression) cty.Value {
	if expr == nil {
		return cty.NullVal(cty.DynamicPseudoType)
	}
	calls := Calls(expr)
	ctx := e.context(expr, calls)
	value := evaluate(expr, ctx)
	if value.IsWhollyKnown() {
		return value
	}
	// HCL does not enter a for expression over an unknown collection.
	for _, call := range calls {
		if (ReadsFile(call) || e.isOwn(call)) && !e.reached[call.Args[0].Range()] {
			evaluate(call, ctx)
		}
	}
	return value
}

// isOwn reports whether a call with arguments is to one of Functions.
func (e *Evaluator) isOwn(call *hclsyntax.FunctionCallExpr) bool {
	if e.Functions == nil || len(call.Args) == 0 {
		return false
	}
	_, own := e.Functions(call.Name)
	return own
}

// evaluate keeps the known parts of an object or tuple whose other parts fail.
func evaluate(expr hcl.Expression, ctx *hcl.EvalContext) cty.Value {
	value, diags := expr.Value(ctx)
	if diags.HasErrors() && value.IsWhollyKnown() {
		return cty.DynamicVal
	}
	return value
}

// context defines just the names and functions that expr uses.
func (e *Evaluator) context(expr hclsyntax.Expression, calls []*hclsyntax.FunctionCallExpr) *hcl.EvalContext {
	ctx := &hcl.EvalContext{Variables: map[string]cty.Value{}, Functions: map[string]function.Function{}}
	members := map[string]map[string]cty.Value{}
	for _, traversal := range expr.Variables() {
		scope, name := Reference(traversal)
		whole := e.binding(scope, "")
		if whole != nil || name == "" {
			ctx.Variables[scope] = whole.get()
			continue
		}
		if members[scope] == nil {
			members[scope] = map[string]cty.Value{}
		}
		members[scope][name] = e.binding(scope, name).get()
	}
	for scope, values := range members {
		if _, whole := ctx.Variables[scope]; !whole {
			ctx.Variables[scope] = cty.ObjectVal(values)
		}
	}
	for _, call := range calls {
		ctx.Functions[call.Name] = e.function(strings.TrimPrefix(call.Name, "core::"))
	}
	return ctx
}

// With returns an evaluator in which one more scope, such as each, is defined.
func (e *Evaluator) With(scope string, value cty.Value) *Evaluator {
	return &Evaluator{Dir: e.Dir, Files: e.Files, Functions: e.Functions, Define: func(s, name string) *Binding {
		if s == scope {
			return Known(value)
		}
		return e.binding(s, name)
	}}
}

// maxInstances bounds the work for one block. Beyond it, each and count are unknown.
const maxInstances = 256

// Instances returns an evaluator for each instance of a block with count or
// for_each. Where these are unknown it returns one, to which each and count are.
func (e *Evaluator) Instances(block *Block) []*Evaluator {
	var instances []*Evaluator
	count, each := e.Value(block.Get("count")), e.Value(block.Get("for_each"))
	switch {
	case count.IsKnown() && !count.IsNull() && count.Type() == cty.Number:
		n, _ := count.AsBigFloat().Int64()
		if n > maxInstances {
			return []*Evaluator{e}
		}
		for i := range n {
			instances = append(instances, e.With("count", cty.ObjectVal(map[string]cty.Value{"index": cty.NumberIntVal(i)})))
		}
	case each.IsKnown() && !each.IsNull() && each.CanIterateElements() && each.LengthInt() <= maxInstances:
		for key, value := range each.Elements() {
			instances = append(instances, e.With("each", cty.ObjectVal(map[string]cty.Value{"key": key, "value": value})))
		}
	default:
		return []*Evaluator{e}
	}
	return instances
}

// Place is where a module is evaluated.
type Place struct {
	// Root is the root's absolute folder, and Module the module's, relative to it.
	Root, Module string
	// Workspace is unknown if it is empty.
	Workspace string
	Files     Files
}

// Given says what a caller gives to a variable. Nil leaves it its default.
type Given func(variable string) *Binding

// Evaluator returns an evaluator for one instance of the module.
func (m *Module) Evaluator(at Place, given Given) *Evaluator {
	e := &Evaluator{Dir: at.Root, Files: at.Files}
	e.Define = func(scope, name string) *Binding {
		switch {
		case name == "":
			return nil
		case scope == "local":
			return e.Bind(m.Locals[name])
		case scope == "var":
			return m.variable(e, name, given)
		case scope == "path" && name == "module":
			return Known(cty.StringVal(at.Module))
		case scope == "path" && name == "root":
			return Known(cty.StringVal("."))
		case scope == "path" && name == "cwd":
			return Known(cty.StringVal(at.Root))
		case (scope == "terraform" || scope == "tofu") && name == "workspace" && at.Workspace != "":
			return Known(cty.StringVal(at.Workspace))
		}
		return nil
	}
	return e
}

func (m *Module) variable(e *Evaluator, name string, given Given) *Binding {
	declared := m.Variables[name]
	b := given(name)
	if b == nil {
		b = e.Bind(declared.Get("default"))
	}
	switch {
	case b == nil:
		return nil
	case b.done:
		return Known(conform(b.value, declared))
	default:
		return &Binding{expr: b.expr, in: b.in, variable: declared}
	}
}
